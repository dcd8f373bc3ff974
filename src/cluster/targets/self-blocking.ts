// Whether a webhook that is down would refuse the very writes that could bring it back.
import { selects, type Labels } from '../../lib/selectors.ts';
import type { AdmissionScope } from './kinds.ts';

/** A kind of request to the API server, for an object in a namespace. */
interface Write {
  group: string;
  resource: string;
  subresource?: string;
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

/** The scheduler's request has none of the pod's labels. */
const POD_BINDING: Write = { ...podCreation({}), subresource: 'binding' };

function intercepts({ rules = [] }: AdmissionScope, { group, resource, subresource, operations }: Write): boolean {
  const lists = (list: string[] | undefined, wanted: string[]): boolean => wanted.some((item) => list?.includes(item));
  const endings = ['/*', subresource ? `/${subresource}` : ''];
  const resources = [resource, '*'].flatMap((name) => endings.map((ending) => name + ending));
  return rules.some(
    (rule) =>
      rule.scope !== 'Cluster' &&
      lists(rule.operations, ['*', ...operations]) &&
      lists(rule.apiGroups, ['*', group]) &&
      lists(rule.resources, resources),
  );
}

/** It "may", since matchConditions are not evaluated. */
function maySee(scope: AdmissionScope, write: Write, ofNamespace: Labels): boolean {
  return (
    intercepts(scope, write) &&
    selects(scope.namespaceSelector, ofNamespace) &&
    selects(scope.objectSelector, write.labels)
  );
}

function mayBlock(scope: AdmissionScope, write: Write, ofNamespace: Labels): boolean {
  return scope.failurePolicy !== 'Ignore' && maySee(scope, write, ofNamespace);
}

/** Whether it is asked when a node or a controller renews its Lease, in a namespace with these labels. */
export function maySeeLeases(scope: AdmissionScope, ofNamespace: Labels): boolean {
  const renewal = { group: 'coordination.k8s.io', resource: 'leases', operations: ['UPDATE'], labels: {} };
  return maySee(scope, renewal, ofNamespace);
}

/** Whether it keeps out new pods with these labels, in a namespace with those. */
export function mayBlockPods(scope: AdmissionScope, ofPods: Labels, ofNamespace: Labels): boolean {
  return [podCreation(ofPods), POD_BINDING].some((write) => mayBlock(scope, write, ofNamespace));
}

/** Whether it refuses any of the writes by which a workload replaces pods with these labels. */
export function mayBlockRollout(scope: AdmissionScope, ofPods: Labels, ofNamespace: Labels): boolean {
  const ofWorkloads = ['deployments', 'replicasets', 'statefulsets', 'daemonsets'].map((resource) => ({
    group: 'apps',
    resource,
    operations: ['CREATE', 'UPDATE'],
    labels: ofPods,
  }));
  return mayBlockPods(scope, ofPods, ofNamespace) || ofWorkloads.some((write) => mayBlock(scope, write, ofNamespace));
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
