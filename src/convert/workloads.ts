// The pods that use a Certificate, and what ours can learn from them.
import { unique } from '../lib/lists.ts';
import { selects, type Labels } from '../lib/selectors.ts';
import { asList, asMap, asText, dig, isEmpty, type Value, type ValueMap } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { Input } from './input.ts';
import { valuesIn, type Manifest } from './manifests.ts';
import { asLabels } from './selectors.ts';

/** The pods that one object runs. */
export interface PodGroup {
  manifest: Manifest;
  labels: Labels;
  spec: ValueMap;
}

/** A volume that is a Secret, or one Secret of a projected volume. */
export interface SecretVolume {
  name: string;
  secret: string;
  isOptional: boolean;
  /** None stands for all keys. */
  items: { key: string; path: string }[];
}

export function podsIn(input: Input, namespace: string): PodGroup[] {
  return input.manifests.flatMap((manifest) => {
    const { kind, content } = manifest;
    const pod = kind === 'Pod' ? content : dig(dig(content, 'spec', 'jobTemplate') ?? content, 'spec', 'template');
    if (!dig(pod, 'spec', 'containers') || !input.mayBeIn(manifest, namespace)) return [];
    return [{ manifest, labels: asLabels(dig(pod, 'metadata', 'labels')), spec: asMap(dig(pod, 'spec')) }];
  });
}

/** Whatever runs pods in the namespace for good. */
export function workloadsIn(input: Input, namespace: string): PodGroup[] {
  return podsIn(input, namespace).filter(
    ({ manifest }) => !['Job', 'CronJob'].includes(manifest.kind) && !('helm.sh/hook' in manifest.annotations),
  );
}

export function secretVolumesOf({ spec }: PodGroup): SecretVolume[] {
  return asList(spec.volumes).flatMap((volume) => {
    const sources = [volume, ...asList(dig(volume, 'projected', 'sources'))].map((each) => asMap(dig(each, 'secret')));
    return sources
      .filter((source) => !isEmpty(source))
      .map(({ secretName, name, optional, items }) => ({
        name: asText(dig(volume, 'name')),
        secret: asText(secretName ?? name),
        isOptional: optional === true,
        items: asList(items).map((item) => ({ key: asText(dig(item, 'key')), path: asText(dig(item, 'path')) })),
      }));
  });
}

export function mounts(pods: PodGroup, secret: string): boolean {
  return secretVolumesOf(pods).some((volume) => volume.secret === secret);
}

const wordsOf = (value: Value | undefined): string[] => asText(value).split(/[\s="']/);

/** Its variables come from the Secret, or its program is told the name, to read the Secret from the API. */
function namesInContainer({ spec }: PodGroup, secret: string): boolean {
  const containers = [...asList(spec.containers), ...asList(spec.initContainers)];
  const settings = containers.flatMap((each) =>
    ['command', 'args', 'env', 'envFrom'].map((key) => dig(each, key) ?? []),
  );
  return valuesIn(settings).some(([, value]) => wordsOf(value).includes(secret));
}

export const usesSecret = (pods: PodGroup, secret: string): boolean =>
  mounts(pods, secret) || namesInContainer(pods, secret);

/** A Certificate, an ExternalSecret or the like, a Job such as certgen's, or a Service that asks OpenShift for one. */
function mayMake({ kind, name, content }: Manifest, secret: string): boolean {
  if (kind.endsWith('Secret') && name === secret) return true;
  if (kind === 'Secret' || !/Secret|^(Certificate|Job|Service)$/.test(kind)) return false;
  const maker = kind === 'Service' ? dig(content, 'metadata', 'annotations') : content.spec;
  return valuesIn(maker).some(([field, value]) => !field.includes('volumes[') && wordsOf(value).includes(secret));
}

/** The Secrets without which the pods cannot start, and which nothing in the input makes. */
export function missingSecrets(pods: PodGroup, input: Input): string[] {
  const beside = input.manifests.filter((each) => input.mayBeIn(each, input.namespaceOf(pods.manifest)));
  const required = secretVolumesOf(pods).flatMap(({ secret, isOptional }) => (isOptional ? [] : [secret]));
  return unique(required).filter((secret) => !beside.some((manifest) => mayMake(manifest, secret)));
}

/** The pods behind the Service that is called. */
export function serversOf({ service }: InjectedCall, input: Input): PodGroup[] {
  if (!service) return [];
  const manifest = input.find('Service', service.namespace, service.name);
  return workloadsIn(input, service.namespace).filter((pods) => isBehind(pods, manifest));
}

export function isBehind({ labels }: PodGroup, service: Manifest | undefined): boolean {
  const matchLabels = asLabels(dig(service?.content, 'spec', 'selector'));
  return !isEmpty(matchLabels) && selects({ matchLabels }, labels);
}

/**
 * Values that let our pods run wherever these do. Rules about other pods are left out, as they are about the
 * webhook's replicas; so is the priority class, which may not exist yet when the pre hook runs.
 */
export function placementOf({ spec }: PodGroup): ValueMap {
  const isWindows = dig(spec.nodeSelector, 'kubernetes.io/os') === 'windows';
  const nodeAffinity = dig(spec.affinity, 'nodeAffinity');
  return {
    imagePullSecrets: asList(spec.imagePullSecrets).filter((secret) => asText(dig(secret, 'name'))),
    tolerations: spec.tolerations,
    ...(!isWindows && { nodeSelector: spec.nodeSelector, affinity: isEmpty(nodeAffinity) ? null : { nodeAffinity } }),
  };
}
