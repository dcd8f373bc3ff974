// The workloads of a namespace: which pods each would make, and what a restart would do.
import { rolloutOf, type WorkloadObject } from '../../cluster/pods/rollout.ts';
import type { Client } from '../../kube/client.ts';
import { unlessRefused } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import type { Labels } from '../../lib/selectors.ts';
import type { Rollout } from '../../plan/model/observed.ts';
import { WORKLOAD_KINDS, type WorkloadRef } from '../../settings/settings.ts';

export interface KnownWorkload extends WorkloadRef, Rollout {
  podLabels: Labels;
  isScaledToZero: boolean;
  /** Why its controller cannot create a pod. */
  failure?: string;
}

type Listed = WorkloadObject & {
  spec: { template: { metadata?: { labels?: Labels } } };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
};

function describe(kind: WorkloadRef['kind'], object: Listed): KnownWorkload {
  const { metadata, spec, status } = object;
  return {
    kind,
    name: metadata.name,
    ...rolloutOf(kind, object),
    podLabels: spec.template.metadata?.labels ?? {},
    isScaledToZero: spec.replicas === 0,
    failure: status?.conditions?.find((each) => each.type === 'ReplicaFailure' && each.status === 'True')?.message,
  };
}

/** A kind that may not be listed is left out. */
export async function listWorkloads(client: Client, namespace: string): Promise<KnownWorkload[]> {
  const byKind = WORKLOAD_KINDS.map((kind) => {
    const listing = { group: 'apis/apps/v1', resource: `${kind}s`, namespace };
    return listAll(client, listing, (object: Listed) => [describe(kind, object)]).catch(unlessRefused);
  });
  return (await Promise.all(byKind)).flatMap((workloads) => workloads ?? []);
}
