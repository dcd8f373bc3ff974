import { unregisterAll } from '../../run/remove.ts';
import { reportFindings } from '../../run/report.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { findReleases } from '../../settings/release/find.ts';
import type { Command } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { recordAndRethrow } from '../job-failure.ts';
import { openToWrite } from '../open-release.ts';
import { resultOfRun } from '../output.ts';
import { printEach } from '../releases.ts';

export const unregister: Command = {
  name: 'unregister',
  summary: 'Delete the webhook configurations that --register-from created, and its ConfigMap',
  flags: { ...RELEASE_FLAGS, ...DRY_RUN_FLAG, ...OUTPUT_FLAG, ...YES_FLAG },
  shows: ['service', 'register-from'],
  examples: [['--secret my-tls --dry-run', 'See what would be deleted']],
  async run(invocation) {
    const { flags } = invocation;
    flags.required('secret', objectName);
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openToWrite(invocation, found);
      const dryRun = flags.isOn('dry-run');
      const run = await unregisterAll(release, dryRun).catch(recordAndRethrow(invocation, release));
      if (!dryRun) await reportFindings(release, run.findings);
      return resultOfRun(invocation, run);
    });
  },
};
