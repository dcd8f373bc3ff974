import { createInterface } from 'node:readline/promises';
import { StoppedError } from '../../errors.ts';
import { deleteSecrets, findOurSecrets } from '../../reconcile/remove.ts';
import { findReleases } from '../../releases/find.ts';
import type { FoundRelease } from '../../releases/found.ts';
import { runnerName } from '../../releases/runners.ts';
import { DRY_RUN_FLAG, OUTPUT_FLAG, RELEASE_FLAGS } from '../../settings/flags.ts';
import { objectName } from '../../settings/reader.ts';
import { EXIT, type Command, type Invocation } from '../command.ts';
import { openRelease, withFailureEvent } from '../releases.ts';

function whyStillNeeded({ namespace, secret, runners: [runner], forbidden }: FoundRelease): string | undefined {
  if (!runner && forbidden.length === 0) return undefined;
  const start = runner
    ? `${runnerName(runner)} shows that the release is still installed.`
    : 'The release may still be installed.';
  const undo = `webhook-certs reconcile -n ${namespace} --secret ${secret}`;
  return `${start} Without its Secrets no new pod can start. "${undo}" undoes this, with a new CA.`;
}

/** Only a person at a terminal is asked. */
async function isConfirmed({ flags, stop }: Invocation, question: string): Promise<boolean> {
  if (flags.isOn('yes') || !process.stdin.isTTY) return true;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D end the question with an error, and mean no.
  const answer = await prompt.question(`${question} [y/N] `, { signal: stop }).catch(() => '');
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}

export const cleanup: Command = {
  name: 'cleanup',
  summary: 'Delete the Secrets that webhook-certs made',
  flags: {
    ...RELEASE_FLAGS,
    secret: { ...RELEASE_FLAGS.secret, describe: 'The serving Secret (required)' },
    ...DRY_RUN_FLAG,
    ...OUTPUT_FLAG,
    yes: {
      describe: 'On a terminal, do not ask although the release is still installed. Elsewhere it never asks',
      type: 'boolean',
      default: false,
    },
  },
  shows: ['service'],
  examples: [['--secret my-tls --service mine', 'After an uninstall']],
  async run(invocation) {
    const { flags, log, print, stop } = invocation;
    flags.required('secret', objectName);
    const [found] = await findReleases(invocation);
    const release = await openRelease(invocation, found);
    const secrets = await findOurSecrets(release);
    const names = secrets.map(({ metadata }) => metadata.name);

    const dryRun = flags.isOn('dry-run');
    const risk = names.length > 0 ? whyStillNeeded(found) : undefined;
    if (risk) log.warn(risk);
    if (risk && !dryRun && !(await isConfirmed(invocation, `Delete ${names.join(', ')}?`)))
      throw new Error('Nothing was deleted.');
    if (stop.aborted) throw new StoppedError();
    const deleted = dryRun ? names : await withFailureEvent(invocation, release, deleteSecrets(release, secrets));

    print({ dryRun, deleted }, () => `${dryRun ? 'Would delete' : 'Deleted'} ${deleted.join(', ') || 'nothing'}.`);
    return EXIT.ok;
  },
};
