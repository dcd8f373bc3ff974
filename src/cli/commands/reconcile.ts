import { preview } from '../../reconcile/converge.ts';
import { runToEnd } from '../../reconcile/run.ts';
import { checkNoRival } from '../../releases/missing.ts';
import { deleteJob } from '../../releases/runners.ts';
import { RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { DAY } from '../../time.ts';
import { DRY_RUN_FLAG, EXIT, OUTPUT_FLAG, type Command } from '../command.ts';
import { withReleases, type Opened } from '../open.ts';
import { printRun } from '../output.ts';

/** A run by hand renews once, and must not leave the impression that all is well from then on. */
async function warnOfRenewal({ found, log, now }: Opened): Promise<void> {
  if (!found) return;
  const { judgeRenewal } = await import('../../releases/renewal.ts');
  for (const { reason, message } of (await judgeRenewal(found, undefined, now())).findings)
    log.warn(message, { reason });
}

export const reconcile: Command = {
  name: 'reconcile',
  summary: 'Create or renew the certificates, and put the caBundle into every target',
  writes: true,
  takesRelease: true,
  flags: {
    ...RELEASE_FLAGS,
    ...DRY_RUN_FLAG,
    ...OUTPUT_FLAG,
    linger: { describe: 'Keep watching the targets for this long', type: 'string', default: '0s' },
    'delete-job': { describe: 'On success delete this Job, so that Helm runs it anew', type: 'string' },
  },
  run(invocation) {
    const { flags, stop } = invocation;
    const linger = flags.duration('linger', 0, DAY);
    const job = flags.optional('delete-job', objectName);
    return withReleases(invocation, async (release, each) => {
      if (release.instead) checkNoRival(release.settings, release.instead);
      await warnOfRenewal(release);
      if (flags.isOn('dry-run')) return printRun(each, (await preview(release)).plan);
      const code = printRun(each, await runToEnd(release, linger, stop));
      if (job && code === EXIT.ok) await deleteJob(release.client, release.settings.namespace, job);
      return code;
    });
  },
};
