import { InputError } from '../../lib/errors.ts';
import { rotationRequest } from '../../run/rotate.ts';
import { findReleases } from '../../settings/release/find.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { RELEASE_ARGUMENT, type Command } from '../command.ts';
import { YES_FLAG } from '../confirm.ts';
import { openToWrite } from '../open-release.ts';
import { printEach } from '../releases.ts';
import { runOrPreview } from '../run-or-preview.ts';
import { resultOfRun } from '../output.ts';

export const rotate: Command = {
  name: 'rotate',
  summary: 'Replace the serving certificate now, or with --ca the CA as well',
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
      const request = await rotationRequest(release, flags.isOn('ca') ? 'ca' : 'certificate');
      return resultOfRun(invocation, await runOrPreview(invocation, release, request));
    });
  },
};
