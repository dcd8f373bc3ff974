import { checkRelease, recordRefusal, type Check } from '../../inspect/check/check.ts';
import { unique } from '../../lib/lists.ts';
import { table } from '../../lib/table.ts';
import { oneLine } from '../../lib/terminal-safe.ts';
import { OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { findReleases } from '../../settings/release/find.ts';
import { ALL_NAMESPACES_FLAG, EXIT, RELEASE_ARGUMENT, type Command } from '../command.ts';
import { openToRead } from '../open-release.ts';
import { printEach } from '../releases.ts';

function checkText({ results }: Check): string {
  if (results.length === 0) return 'Nothing calls this release, so there is nothing to check.';
  const rows = results.map(({ target, entry = '-', server = '-', ok, message }) => {
    const result = [ok && 'ok', message].filter(Boolean).join(', but ');
    return [target, entry, server, result];
  });
  const fixes = unique(results.flatMap(({ fix }) => fix ?? [])).map(oneLine);
  return [table([['TARGET', 'ENTRY', 'SERVER', 'RESULT'], ...rows]), ...fixes].join('\n\n');
}

export const check: Command = {
  name: 'check',
  summary: "Follow the API server's route to each pod, and verify what it serves against each live caBundle",
  argument: RELEASE_ARGUMENT,
  flags: { ...RELEASE_FLAGS, ...ALL_NAMESPACES_FLAG, ...OUTPUT_FLAG },
  examples: [['my-release -n my-namespace', 'Exit with 1 unless every pod is trusted']],
  async run(invocation) {
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openToRead(invocation, found);
      if (found.whyMissing) release.log.error(found.whyMissing, { reason: 'NoSuchRelease' });
      const checked = await checkRelease(release, { isInstalled: found.runners.length > 0 });
      await recordRefusal(release, checked.results);
      const healthy = !found.whyMissing && checked.results.every(({ ok }) => ok);
      return { code: healthy ? EXIT.ok : EXIT.failed, data: { healthy, ...checked }, text: checkText(checked) };
    });
  },
};
