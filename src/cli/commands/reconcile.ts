import { readRenewal } from '../../inspect/status/report.ts';
import { DAY } from '../../lib/time.ts';
import { deleteSpent } from '../../run/helm/spent.ts';
import type { Release } from '../../run/release.ts';
import { RECONCILE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { findReleases } from '../../settings/release/find.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { checkNoRival } from '../../settings/release/missing.ts';
import { EXIT, RELEASE_ARGUMENT, type Command } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';
import { resultOfRun } from '../output.ts';
import { printEach } from '../releases.ts';
import { runOrPreview } from '../run-or-preview.ts';

/** A run by hand renews once, and must not leave the impression that all is well from then on. */
async function warnOfRenewal(release: Release, found: FoundRelease): Promise<void> {
  const { findings } = await readRenewal(release, found);
  for (const { reason, message } of findings) release.log.warn(message, { reason });
}

export const reconcile: Command = {
  name: 'reconcile',
  summary: 'Create or renew the certificates, and put the caBundle into every target',
  argument: RELEASE_ARGUMENT,
  flags: { ...RECONCILE_FLAGS, ...YES_FLAG },
  shows: ['nudge', 'distrust'],
  examples: [
    ['my-release -n my-namespace', 'Repair whatever is wrong'],
    ['my-release --dry-run', 'See what that would do'],
  ],
  async run(invocation) {
    const { flags } = invocation;
    const linger = flags.duration('linger', 0, DAY);
    const spent = {
      job: flags.optional('delete-job', objectName),
      policy: flags.optional('delete-policy', objectName),
    };
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openToWrite(invocation, found);
      checkNoRival(release.settings, found);
      await warnOfRenewal(release, found);
      const result = resultOfRun(invocation, await runOrPreview(invocation, release, { linger }));
      if (result.code === EXIT.ok && !flags.isOn('dry-run')) await deleteSpent(release, spent);
      return result;
    });
  },
};
