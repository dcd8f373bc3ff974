// Whether a webhook that is down would refuse the very writes that could bring it back.
import { selects, type Labels } from '../../lib/selectors.ts';
import type { AdmissionScope } from './kinds.ts';

/** A kind of request to the API server, for an object in a namespace. */
interface Write {
  group: string;
  resource: string;
  operations: string[];
  labels: Labels;
}

/** The labels that are known of our Jobs' namespace, of the Jobs and of their pods. */
export interface JobLabels {
  namespace?: Labels;
  jobs?: Labels;
  pods?: Labels;
}

/** The API server gives every namespace this label. */
export const namespaceLabels = (name: string, others: Labels = {}): Labels => ({
  ...others,
  'kubernetes.io/metadata.name': name,
});

const podCreation = (labels: Labels): Write => ({ group: '', resource: 'pods', operations: ['CREATE'], labels });

function intercepts({ rules = [] }: AdmissionScope, { group, resource, operations }: Write): boolean {
  const lists = (list: string[] | undefined, ...wanted: string[]): boolean =>
    ['*', ...wanted].some((item) => list?.includes(item));
  return rules.some(
    (rule) =>
      rule.scope !== 'Cluster' &&
      lists(rule.operations, ...operations) &&
      lists(rule.apiGroups, group) &&
      lists(rule.resources, resource, `${resource}/*`, '*/*'),
  );
}

/** It "may", since matchConditions are not evaluated. */
function mayBlock(scope: AdmissionScope, write: Write, ofNamespace: Labels): boolean {
  return (
    scope.failurePolicy !== 'Ignore' &&
    intercepts(scope, write) &&
    selects(scope.namespaceSelector, ofNamespace) &&
    selects(scope.objectSelector, write.labels)
  );
}

/** Whether it keeps out new pods with these labels, in a namespace with those. */
export function mayBlockPods(scope: AdmissionScope, ofPods: Labels, ofNamespace: Labels): boolean {
  return mayBlock(scope, podCreation(ofPods), ofNamespace);
}

/** Whether it keeps our Jobs from starting, or from writing their Secrets. */
export function mayBlockJobs(scope: AdmissionScope, namespace: string, labels: JobLabels = {}): boolean {
  const writes: Write[] = [
    { group: 'batch', resource: 'jobs', operations: ['CREATE'], labels: labels.jobs ?? {} },
    podCreation(labels.pods ?? {}),
    { group: '', resource: 'secrets', operations: ['CREATE', 'UPDATE'], labels: {} },
  ];
  return writes.some((write) => mayBlock(scope, write, namespaceLabels(namespace, labels.namespace)));
}
