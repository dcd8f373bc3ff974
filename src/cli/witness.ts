// Where a command's failure is recorded, found without relying on its flags being right.
import { Client } from '../kube/client.ts';
import type { Clock } from '../kube/clock.ts';
import { Deadline } from '../kube/deadline.ts';
import { loadAccess } from '../kube/kubeconfig.ts';
import type { Witness } from '../reconcile/failure.ts';
import { readArguments } from '../settings/arguments.ts';
import { RELEASE_FLAGS } from '../settings/flags.ts';
import { SECOND } from '../time.ts';
import { DRY_RUN_FLAG } from './command.ts';

/** For a Job whose flags were refused. A person at a terminal has seen the message, and expects no request. */
export function witnessOfJob(args: string[], clock: Clock): Witness | undefined {
  const { values } = readArguments(args, { ...RELEASE_FLAGS, ...DRY_RUN_FLAG });
  const text = (flag: string): string | undefined => [values[flag]].flat().find((each) => typeof each === 'string');
  const name = text('secret');
  if (!name || (text('phase') ?? 'manual') === 'manual' || 'dry-run' in values) return undefined;
  try {
    const access = loadAccess(text('kubeconfig'), text('context'));
    const client = new Client(access, {
      requestTimeout: 10 * SECOND,
      attempts: 1,
      deadline: new Deadline(Infinity),
      clock,
    });
    return { client, secret: { namespace: text('namespace') ?? access.namespace ?? 'default', name }, isJob: true };
  } catch {
    return undefined;
  }
}
