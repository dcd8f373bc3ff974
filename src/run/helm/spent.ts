// The chart's objects that have done their work, and that Helm cannot delete at the right moment.
import { FILL_API_PATHS } from '../../cluster/fill-policy.ts';
import { hasStatus } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import type { Release } from '../release.ts';

export interface Spent {
  /** The last release Job, which Helm can only create anew. */
  job?: string;
  /** The copy of the fill policy that was in effect while Helm applied the release. */
  policy?: string;
}

async function deletePolicy({ client, log }: Release, name: string): Promise<void> {
  try {
    for (const path of FILL_API_PATHS)
      for (const resource of ['mutatingadmissionpolicybindings', 'mutatingadmissionpolicies'])
        await client.delete(`${path}/${resource}/${name}`);
  } catch (error) {
    // An account of the user's may lack the right, and a copy that stays does no harm.
    if (!hasStatus(error, 403)) throw error;
    log.warn(`Delete MutatingAdmissionPolicy ${name} and its binding yourself. ${error.message}`, {
      reason: 'Forbidden',
    });
  }
}

export async function deleteSpent(release: Release, { job, policy }: Spent): Promise<void> {
  if (job) await release.client.delete(namespaced(release.settings.namespace, 'jobs', job, 'apis/batch/v1'));
  if (policy) await deletePolicy(release, policy);
}
