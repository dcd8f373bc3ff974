// Warns of an entry that calls a port which its Service lacks. No certificate mends that, and no hook fails for it.
import { TimeoutError } from '../kube/deadline.ts';
import type { Observed } from '../plan/model/observed.ts';
import type { Finding } from '../plan/steps.ts';
import { resolve } from '../cluster/route/resolve.ts';
import { findingOf } from '../cluster/route/route.ts';
import { readServices } from '../cluster/route/services.ts';
import { targetName } from '../settings/names.ts';
import type { Release } from './release.ts';
import { entriesOfTargets } from './routes.ts';

/** Only the first: it becomes an Event, and 200 CRDs may have the same fault. */
async function firstWrongPort({ client, settings }: Release, observed: Observed): Promise<Finding[]> {
  const entries = entriesOfTargets(observed, settings).filter(({ service }) => service);
  const services = entries.flatMap(({ service }) => service ?? []);
  const readings = await readServices(client, services);
  for (const entry of entries) {
    const problem = resolve(entry, readings).problems.find(({ reason }) => reason === 'PortMissing');
    if (!problem) continue;
    const { message, fix = '' } = findingOf(problem);
    const subject = `Calls of ${entry.name} in ${targetName(entry.target)} fail.`;
    return [{ level: 'warning', reason: 'PortMissing', message: `${subject} ${message} ${fix}` }];
  }
  return [];
}

/** It looks only once the run has nothing left to wait for. */
export async function wrongPortFindings(release: Release, observed: Observed, planned: Finding[]): Promise<Finding[]> {
  const isWaiting = planned.some(({ waitUntil = 0 }) => waitUntil > release.now());
  if (!release.settings.role.followsHelm || isWaiting) return [];
  try {
    return await firstWrongPort(release, observed);
  } catch (error) {
    if (error instanceof TimeoutError) return [];
    throw error;
  }
}
