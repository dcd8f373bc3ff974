import type { Client } from '../../kube/client.ts';
import { mark, namespaced } from '../../kube/objects.ts';
import type { Workload } from '../../plan/model/observed.ts';
import type { WorkloadRef } from '../../settings/settings.ts';
import { rolloutOf, type WorkloadObject } from './rollout.ts';

// No manifest sets these annotations, so neither Helm nor Argo CD takes them for drift.
const RESTARTED_FOR = mark('restarted-for');
const RESTARTED_AT = mark('restarted-at');
const NUDGED_AT = mark('nudged-at');

const pathOf = (namespace: string, { kind, name }: WorkloadRef): string =>
  namespaced(namespace, `${kind}s`, name, 'apis/apps/v1');

export async function readWorkload(client: Client, namespace: string, ref: WorkloadRef): Promise<Workload | undefined> {
  const object = await client.get<WorkloadObject>(pathOf(namespace, ref));
  if (!object) return undefined;
  const { [RESTARTED_FOR]: fingerprint, [RESTARTED_AT]: at = '' } = object.spec.template.metadata?.annotations ?? {};
  const restarted = fingerprint ? { fingerprint, at: Date.parse(at) || 0 } : undefined;
  return { ...ref, ...rolloutOf(ref.kind, object), resourceVersion: object.metadata.resourceVersion, restarted };
}

export async function restartWorkload(
  client: Client,
  namespace: string,
  workload: Workload,
  fingerprint: string,
  now: number,
): Promise<void> {
  const annotations = { [RESTARTED_FOR]: fingerprint, [RESTARTED_AT]: new Date(now).toISOString() };
  const { resourceVersion } = workload;
  await client.patch(pathOf(namespace, workload), 'merge', {
    metadata: { resourceVersion },
    spec: { template: { metadata: { annotations } } },
  });
}

/** Any change to a pod makes the kubelet refresh its volumes. */
export async function nudgePod(client: Client, namespace: string, name: string, now: number): Promise<void> {
  await client.patch(namespaced(namespace, 'pods', name), 'merge', {
    metadata: { annotations: { [NUDGED_AT]: new Date(now).toISOString() } },
  });
}
