// The label and annotations by which Helm knows an object for one of its releases'. No I/O.
import type { Metadata } from '../kube/objects.ts';

export interface HelmRelease {
  name: string;
  namespace: string;
}

export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';
const HELM_RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const MANAGED_BY = 'app.kubernetes.io/managed-by';
/** With "keep", Helm does not delete an object that leaves its manifest. */
export const RESOURCE_POLICY = 'helm.sh/resource-policy';

export function helmReleaseOf({ annotations = {} }: Metadata): HelmRelease | undefined {
  const { [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace = '' } = annotations;
  return name ? { name, namespace } : undefined;
}

/** Helm takes an object that it has not made only if it has all of these. It checks that before any hook runs. */
export function marksOfRelease({ name, namespace }: HelmRelease): Required<Pick<Metadata, 'labels' | 'annotations'>> {
  return {
    labels: { [MANAGED_BY]: 'Helm' },
    annotations: { [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace },
  };
}
