import { InputError, StoppedError } from '../../lib/errors.ts';
import type { Need } from '../../run/mandate/reach.ts';
import { deleteSecrets, findOurSecrets } from '../../run/remove.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { findReleases } from '../../settings/release/find.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { runnerName } from '../../settings/release/runners.ts';
import { EXIT, type Command } from '../command.ts';
import { confirm, YES_FLAG } from '../confirm.ts';
import { recordAndRethrow } from '../job-failure.ts';
import { openToWrite } from '../open-release.ts';

function whyStillNeeded({ namespace, secret, runners: [runner], forbidden }: FoundRelease): string | undefined {
  if (!runner && forbidden.length === 0) return undefined;
  const start = runner
    ? `${runnerName(runner)} shows that the release is still installed.`
    : 'The release may still be installed.';
  const undo = `webhook-certs reconcile -n ${namespace} --secret ${secret}`;
  return `${start} Without its Secrets no new pod can start. "${undo}" undoes this, with a new CA.`;
}

const isSecretWrite = ({ resource, verbs }: Need): boolean =>
  resource.resource === 'secrets' && verbs.includes('update');

export const cleanup: Command = {
  name: 'cleanup',
  summary: 'Delete the Secrets that webhook-certs made',
  flags: {
    ...RELEASE_FLAGS,
    secret: { ...RELEASE_FLAGS.secret, describe: 'The serving Secret (required)' },
    ...DRY_RUN_FLAG,
    ...OUTPUT_FLAG,
    ...YES_FLAG,
  },
  shows: ['service'],
  examples: [['--secret my-tls --service mine', 'After an uninstall']],
  async run(invocation) {
    const { flags, log, print, stop } = invocation;
    flags.required('secret', objectName);
    const [found] = await findReleases(invocation);
    const release = await openToWrite(invocation, found, isSecretWrite);
    const secrets = await findOurSecrets(release);
    const names = secrets.map(({ metadata }) => metadata.name);

    const dryRun = flags.isOn('dry-run');
    const risk = names.length > 0 ? whyStillNeeded(found) : undefined;
    if (risk) log.warn(risk);
    if (risk && !dryRun && !(await confirm(invocation, `Delete ${names.join(', ')}?`)))
      throw new InputError(
        `Nothing was deleted. Uninstall the release first, or add --yes to delete ${names.join(', ')}.`,
      );
    if (stop.aborted) throw new StoppedError();
    const deleted = dryRun ? names : await deleteSecrets(release, secrets).catch(recordAndRethrow(invocation, release));

    print({ dryRun, deleted }, () => `${dryRun ? 'Would delete' : 'Deleted'} ${deleted.join(', ') || 'nothing'}.`);
    return EXIT.ok;
  },
};
