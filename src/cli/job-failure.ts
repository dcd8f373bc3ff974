// A failure is recorded in an Event: a Job's even when its flags are what is wrong, a person's once the work has begun.
import { failureSiteOf, recordFailure, type FailureSite } from '../run/failure.ts';
import type { Release } from '../run/release.ts';
import { isJob } from '../settings/role.ts';
import type { Connection, Invocation } from './command.ts';
import { openCluster } from './connect.ts';

function connectSomehow(invocation: Invocation): Connection {
  try {
    return invocation.connect();
  } catch {
    const { flags } = invocation;
    const { kubeconfig, context, namespace } = flags.given;
    return openCluster({ ...invocation, flags: flags.with({ kubeconfig, context, namespace }) });
  }
}

function siteOf(invocation: Invocation): FailureSite | undefined {
  try {
    const { client, namespace } = connectSomehow(invocation);
    return { client, secret: { namespace, name: invocation.flags.required('secret') }, isJob: true };
  } catch {
    return undefined;
  }
}

/** Returns the error to report, which may be a clearer one. */
export async function recordJobFailure(invocation: Invocation, error: unknown): Promise<unknown> {
  const { flags, clock, log } = invocation;
  const site = isJob(flags) && !flags.isOn('dry-run') ? siteOf(invocation) : undefined;
  return site ? await recordFailure(error, site, clock.now(), log) : error;
}

/** For the `catch` of work that changes the cluster. A Job's failure passes, and is recorded where the program ends. */
export function recordAndRethrow({ flags }: Invocation, release: Release): (error: unknown) => Promise<never> {
  return async (error) => {
    if (!release.settings.role.isByHand || flags.isOn('dry-run')) throw error;
    throw await recordFailure(error, failureSiteOf(release), release.now(), release.log);
  };
}
