import { deleteOurSecrets } from '../../reconcile/remove.ts';
import { findReleases } from '../../releases/find.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { EXIT, type Command } from '../command.ts';
import { openRelease, withFailureEvent } from '../releases.ts';

export const cleanup: Command = {
  name: 'cleanup',
  summary: 'Delete the Secrets that webhook-certs made',
  flags: { ...RELEASE_FLAGS, ...DRY_RUN_FLAG, ...OUTPUT_FLAG },
  shows: ['service'],
  examples: [['-n my-namespace --secret my-tls --service my-webhook', 'After an uninstall']],
  async run(invocation) {
    const { flags, print } = invocation;
    flags.required('secret', objectName);
    const [found] = await findReleases(invocation);
    const release = await openRelease(invocation, found);

    const dryRun = flags.isOn('dry-run');
    const deleted = await withFailureEvent(invocation, release, deleteOurSecrets(release, dryRun));
    print({ dryRun, deleted }, () => `${dryRun ? 'Would delete' : 'Deleted'} ${deleted.join(', ') || 'nothing'}.`);
    return EXIT.ok;
  },
};
