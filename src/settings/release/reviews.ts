// Asks the API server what a runner's account may do.
import type { Client } from '../../kube/client.ts';
import type { Right } from '../../kube/rights.ts';
import type { Runner } from './runners.ts';

export const MOST_REVIEWS = 8;

/** A review is only a question: nothing is stored. */
export async function isAllowed(client: Client, { namespace, account }: Runner, right: Right): Promise<boolean> {
  const spec = {
    user: `system:serviceaccount:${namespace}:${account}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'],
    resourceAttributes: right,
  };
  const review = await client.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  return (review as { status: { allowed: boolean } }).status.allowed;
}
