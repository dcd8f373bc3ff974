import { InputError } from '../../lib/errors.ts';
import { rotationRequest } from '../../run/rotate.ts';
import type { RunResult } from '../../run/run.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { findReleases } from '../../settings/release/find.ts';
import type { Settings } from '../../settings/settings.ts';
import { RELEASE_ARGUMENT, type Command } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';
import { resultOfRun } from '../output.ts';
import { printEach } from '../releases.ts';
import { runOrPreview } from '../run-or-preview.ts';

/** The run ends once no request can be refused, which may be before the pods have the new certificate. */
function whatIsToCome({ steps, findings }: RunResult, { namespace, secret }: Settings): string | undefined {
  const isIssued = steps.some(({ action }) => action === 'Issue');
  if (!isIssued || !findings.some(({ reason }) => reason === 'StalePod')) return undefined;
  return (
    'The Secret has the new certificate, but not every pod serves it yet. The kubelet takes up to 90 s to deliver it, ' +
    'and then each server must reload or be restarted. Until then the old one stays trusted. ' +
    `To follow that: webhook-certs status -n ${namespace} --secret ${secret}`
  );
}

export const rotate: Command = {
  name: 'rotate',
  summary: 'Replace the serving certificates now, or with --ca the CA as well',
  argument: RELEASE_ARGUMENT,
  flags: {
    ...RELEASE_FLAGS,
    ...DRY_RUN_FLAG,
    ...OUTPUT_FLAG,
    ...YES_FLAG,
    ca: { describe: 'Replace the CA, in the safe order', type: 'boolean', default: false },
  },
  shows: ['leaked', 'nudge'],
  examples: [
    ['my-release -n my-namespace', 'A new certificate'],
    ['my-release --ca --leaked', 'After a key has leaked'],
  ],
  async run(invocation) {
    const { flags } = invocation;
    if (flags.isOn('leaked') && !flags.isOn('ca')) {
      throw new InputError('--leaked needs --ca: a leaked key stays good for as long as its CA is trusted.');
    }
    const releases = await findReleases(invocation);
    return printEach(invocation, releases, async (found) => {
      const release = await openToWrite(invocation, found);
      if (found.whyMissing) throw new InputError(`There is nothing to rotate. ${found.whyMissing}`);
      const request = await rotationRequest(release, flags.isOn('ca') ? 'ca' : 'certificate', flags.optional('secret'));
      const run = await runOrPreview(invocation, release, request);
      return resultOfRun(invocation, run, whatIsToCome(run, release.settings));
    });
  },
};
