// From a command line to a client of the API server.
import { Client } from '../kube/client.ts';
import type { Access } from '../kube/config/access.ts';
import { loadAccess } from '../kube/config/kubeconfig.ts';
import { Deadline } from '../kube/deadline.ts';
import { InputError } from '../lib/errors.ts';
import { formatDuration, HOUR, SECOND } from '../lib/time.ts';
import { readTimeout } from '../settings/parse.ts';
import { dnsLabel, type FlagReader } from '../settings/reader.ts';
import type { Connection, Invocation } from './command.ts';

const ATTEMPTS = 6;

function impersonating(access: Access, flags: FlagReader): Access {
  const [impersonateUser, groups] = [flags.optional('as'), flags.all('as-group')];
  const impersonateGroups = groups.length > 0 ? groups : access.user.impersonateGroups;
  if (impersonateUser) return { ...access, user: { ...access.user, impersonateUser, impersonateGroups } };
  if (groups.length > 0) throw new InputError('--as-group needs a user: add --as.');
  return access;
}

/** Checks the kubeconfig and the flags that it takes. It sends no request. */
export function openCluster(
  { flags, log, clock }: Pick<Invocation, 'flags' | 'log' | 'clock'>,
  staysRunning = false,
): Connection {
  const requestTimeout = flags.duration('request-timeout', SECOND, HOUR);
  const timeout = readTimeout(flags);
  const namespace = flags.optional('namespace', dnsLabel);
  const access = impersonating(loadAccess(flags.optional('kubeconfig'), flags.optional('context')), flags);
  clock.onSkew = (ahead) => {
    const difference = `${formatDuration(Math.abs(ahead))} ${ahead > 0 ? 'ahead of' : 'behind'}`;
    const message = `This machine's clock is ${difference} the API server's. Going by the API server's; set the wrong one right.`;
    log.warn(message, { reason: 'ClockSkew' });
  };
  const deadline = new Deadline(staysRunning ? Infinity : timeout);
  const client = new Client(access, { requestTimeout, attempts: ATTEMPTS, deadline, clock });
  return { client, namespace: namespace ?? access.namespace ?? 'default' };
}
