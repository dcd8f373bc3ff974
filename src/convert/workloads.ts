// The pods that use a Certificate, and what ours can learn from them.
import { selects, type Labels } from '../selectors.ts';
import type { Input } from './input.ts';
import { textsIn, type Manifest } from './manifests.ts';
import { asLabels } from './selectors.ts';
import { asList, asMap, asText, dig, isEmpty, type ValueMap } from './yaml/value.ts';

export interface Workload {
  manifest: Manifest;
  labels: Labels;
  spec: ValueMap;
}

/** Whatever runs pods in the namespace for good. */
export function workloadsIn(input: Input, namespace: string): Workload[] {
  return input.manifests.flatMap((manifest) => {
    const pod = manifest.kind === 'Pod' ? manifest.content : dig(manifest.content, 'spec', 'template');
    const isPassing = manifest.kind === 'Job' || 'helm.sh/hook' in manifest.annotations;
    if (isPassing || !dig(pod, 'spec', 'containers') || !input.mayBeIn(manifest, namespace)) return [];
    return [{ manifest, labels: asLabels(dig(pod, 'metadata', 'labels')), spec: asMap(dig(pod, 'spec')) }];
  });
}

export function mounts({ spec }: Workload, secret: string): boolean {
  return textsIn(spec.volumes).some(([field, text]) => text === secret && /\.secret\.(secretName|name)$/.test(field));
}

export function isBehind({ labels }: Workload, service: Manifest | undefined): boolean {
  const matchLabels = asLabels(dig(service?.content, 'spec', 'selector'));
  return !isEmpty(matchLabels) && selects({ matchLabels }, labels);
}

/**
 * Values that let our pods run wherever these do. Rules about other pods are left out, as they are about the
 * webhook's replicas; so is the priority class, which may not exist yet when the pre hook runs.
 */
export function placementOf({ spec }: Workload): ValueMap {
  const isWindows = dig(spec.nodeSelector, 'kubernetes.io/os') === 'windows';
  const nodeAffinity = dig(spec.affinity, 'nodeAffinity');
  return {
    imagePullSecrets: asList(spec.imagePullSecrets).filter((secret) => asText(dig(secret, 'name'))),
    tolerations: spec.tolerations,
    ...(!isWindows && { nodeSelector: spec.nodeSelector, affinity: isEmpty(nodeAffinity) ? null : { nodeAffinity } }),
  };
}
