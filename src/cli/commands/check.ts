import type { Verdict } from '../../plan/targets/verdicts.ts';
import { checkRelease, recordRefusal } from '../../reconcile/check.ts';
import { findReleases } from '../../releases/find.ts';
import { OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { ALL_NAMESPACES_FLAG, EXIT, RELEASE_ARGUMENT, type Command } from '../command.ts';
import { openRelease, printEach } from '../releases.ts';
import { table } from '../text.ts';

function checkText(results: Verdict[]): string {
  const rows = results.map(({ target, entry = '-', server = '-', message = 'ok' }) => [target, entry, server, message]);
  return table([['TARGET', 'ENTRY', 'SERVER', 'RESULT'], ...rows]);
}

export const check: Command = {
  name: 'check',
  summary: 'Verify what each pod serves against each live caBundle',
  argument: RELEASE_ARGUMENT,
  flags: { ...RELEASE_FLAGS, ...ALL_NAMESPACES_FLAG, ...OUTPUT_FLAG },
  examples: [['my-release -n my-namespace', 'Exit with 1 unless every pod is trusted']],
  async run(invocation) {
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openRelease(invocation, found);
      if (found.whyMissing) release.log.error(found.whyMissing, { reason: 'NoSuchRelease' });
      const results = await checkRelease(release);
      await recordRefusal(release, results);
      const healthy = !found.whyMissing && results.every(({ ok }) => ok);
      return { code: healthy ? EXIT.ok : EXIT.failed, data: { healthy, results }, text: checkText(results) };
    });
  },
};
