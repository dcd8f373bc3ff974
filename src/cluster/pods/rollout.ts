// What a change to a workload's pod template would do, by the rules of its controller. No I/O.
import type { KubeObject } from '../../kube/objects.ts';
import type { Rollout } from '../../plan/model/observed.ts';
import type { WorkloadRef } from '../../settings/settings.ts';
import { writeTimes } from '../managed-fields.ts';

type Amount = number | string;

interface Strategy {
  type?: string;
  rollingUpdate?: { maxUnavailable?: Amount; maxSurge?: Amount; partition?: number };
}

type Count =
  | 'observedGeneration'
  | 'replicas'
  | 'readyReplicas'
  | 'updatedReplicas'
  | 'desiredNumberScheduled'
  | 'numberReady'
  | 'updatedNumberScheduled';

export interface WorkloadObject extends KubeObject {
  metadata: KubeObject['metadata'] & { generation?: number };
  spec: {
    replicas?: number;
    paused?: boolean;
    ordinals?: { start?: number };
    strategy?: Strategy;
    updateStrategy?: Strategy;
    template: { metadata?: { annotations?: Record<string, string> } };
  };
  status?: Partial<Record<Count, number>>;
}

function resolve(amount: Amount, total: number, round: (value: number) => number): number {
  return typeof amount === 'number' ? amount : round((parseInt(amount, 10) * total) / 100);
}

/** With no surge, a controller takes down at least one pod, or it could not move. */
function canEmpty(unavailable: number, surge: number, ready = 0): boolean {
  return Math.max(unavailable, surge > 0 ? 0 : 1) >= Math.max(ready, 1);
}

function ofDeployment({ spec: { replicas = 1, strategy = {}, paused }, status = {} }: WorkloadObject): Rollout {
  if (paused) return { frozen: { why: 'is paused' } };
  if (strategy.type === 'Recreate') return { gapFix: 'give it the strategy RollingUpdate' };
  const { maxUnavailable = '25%', maxSurge = '25%' } = strategy.rollingUpdate ?? {};
  const [unavailable, surge] = [resolve(maxUnavailable, replicas, Math.floor), resolve(maxSurge, replicas, Math.ceil)];
  const hasGap = canEmpty(unavailable, surge, status.readyReplicas);
  return hasGap ? { gapFix: 'give it more ready replicas than maxUnavailable, or only a maxSurge' } : {};
}

function ofStatefulSet({ spec: { replicas = 1, updateStrategy, ordinals }, status = {} }: WorkloadObject): Rollout {
  const { maxUnavailable = 1, partition = 0 } = updateStrategy?.rollingUpdate ?? {};
  const hasGap = canEmpty(resolve(maxUnavailable, replicas, Math.ceil), 0, status.readyReplicas);
  const belowOrdinal = (ordinals?.start ?? 0) + partition;
  return {
    ...(partition > 0 && { frozen: { why: `has the partition ${partition}`, belowOrdinal } }),
    ...(hasGap && { gapFix: 'give it more ready replicas than it updates at once' }),
  };
}

function ofDaemonSet({ spec: { updateStrategy }, status = {} }: WorkloadObject): Rollout {
  const { maxUnavailable = 1, maxSurge = 0 } = updateStrategy?.rollingUpdate ?? {};
  const nodes = Math.max(status.desiredNumberScheduled ?? 0, 1);
  const [unavailable, surge] = [resolve(maxUnavailable, nodes, Math.ceil), resolve(maxSurge, nodes, Math.ceil)];
  const hasGap = canEmpty(unavailable, surge, status.numberReady);
  return hasGap ? { gapFix: 'give it maxSurge: 1 and maxUnavailable: 0' } : {};
}

const BY_KIND = { deployment: ofDeployment, statefulset: ofStatefulSet, daemonset: ofDaemonSet };

/** Its controller has yet to see the template, or has pods of an older one left. */
function isUnderWay({ metadata: { generation = 0 }, status = {} }: WorkloadObject): boolean {
  const { observedGeneration = generation, replicas, desiredNumberScheduled } = status;
  const updated = status.updatedReplicas ?? status.updatedNumberScheduled ?? 0;
  return observedGeneration < generation || updated < (replicas ?? desiredNumberScheduled ?? 0);
}

export function rolloutOf(kind: WorkloadRef['kind'], object: WorkloadObject): Rollout {
  if (object.spec.updateStrategy?.type === 'OnDelete') return { frozen: { why: 'has the update strategy OnDelete' } };
  // Each step of a rollout is a write to the status. Only a Deployment has a condition that tells the time.
  const writes = writeTimes(object.metadata);
  return { ...BY_KIND[kind](object), ...(isUnderWay(object) && { movedAt: Math.max(0, ...writes) }) };
}
