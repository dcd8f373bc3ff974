// The objects that our chart made for a release, found by their labels, since Helm forgets them in a failed rollback.
import { helmReleaseOf, type HelmRelease } from '../../cluster/helm-marks.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import { OUR_COMPONENTS, releaseNamesOf } from '../../settings/release/runners.ts';

interface Resource {
  group: string;
  resource: string;
  isClusterWide?: true;
}

const inGroup = (group: string, resources: string[], isClusterWide?: true): Resource[] =>
  resources.map((resource) => ({ group, resource, isClusterWide }));

const ADMISSION = 'apis/admissionregistration.k8s.io';
const RBAC = 'apis/rbac.authorization.k8s.io/v1';
const FILL = ['mutatingadmissionpolicybindings', 'mutatingadmissionpolicies'];

const RUNNERS = [...inGroup('apis/batch/v1', ['jobs', 'cronjobs']), ...inGroup('apis/apps/v1', ['deployments'])];

/** Each binding comes before what it binds, since only the binding may show whose that is. */
const RESOURCES: Resource[] = [
  ...inGroup('api/v1', ['serviceaccounts']),
  ...inGroup(RBAC, ['rolebindings', 'roles']),
  ...inGroup(RBAC, ['clusterrolebindings', 'clusterroles'], true),
  ...inGroup(`${ADMISSION}/v1`, [...FILL, 'validatingadmissionpolicybindings', 'validatingadmissionpolicies'], true),
  ...inGroup(`${ADMISSION}/v1beta1`, FILL, true),
  ...inGroup('apis/monitoring.coreos.com/v1', ['podmonitors', 'prometheusrules']),
  ...inGroup('apis/networking.k8s.io/v1', ['networkpolicies']),
  ...RUNNERS,
];

export interface OurObject {
  /** For people. */
  name: string;
  resource: string;
  path: string;
  isRunner: boolean;
}

/** Where a release's objects are. `instances` are the values of their label app.kubernetes.io/instance. */
export interface Whereabouts {
  helm: HelmRelease;
  namespace: string;
  instances: string[];
}

export function isOfOurChart({ metadata: { labels } }: KubeObject): boolean {
  const isRunnersPart = ['certificates', 'watch'].includes(labels?.['app.kubernetes.io/component'] ?? '');
  return isRunnersPart && /^webhook-certs-\d/.test(labels?.['helm.sh/chart'] ?? '');
}

interface Bound extends KubeObject {
  subjects?: { namespace?: string }[];
  spec?: { paramRef?: { namespace?: string } };
}

function isNamed({ metadata }: KubeObject, { helm, instances }: Whereabouts): boolean {
  const marked = helmReleaseOf(metadata);
  return marked ? marked.name === helm.name : releaseNamesOf(metadata).some((name) => instances.includes(name));
}

/** A release of the same name in another namespace has the same labels. Helm does not mark a hook, but its binding tells. */
function isOfThisNamespace({ metadata, subjects = [], spec }: Bound, { helm, namespace }: Whereabouts): boolean {
  const marked = helmReleaseOf(metadata);
  if (marked) return marked.namespace === helm.namespace;
  return [metadata, ...subjects, spec?.paramRef].some((each) => each?.namespace === namespace);
}

async function listLabelled(
  client: Client,
  { group, resource, isClusterWide }: Resource,
  where: Whereabouts,
): Promise<Bound[] | undefined> {
  const keep = (each: Bound): Bound[] => (isOfOurChart(each) && isNamed(each, where) ? [each] : []);
  const list = (namespace?: string): Promise<Bound[] | undefined> =>
    listAll(client, { group, resource, namespace, labelSelector: OUR_COMPONENTS }, keep);
  if (isClusterWide) return list();
  // Roles for other clusters' kubeconfigs may be in any namespace.
  const anywhere = group === RBAC ? await list() : undefined;
  return anywhere ?? list(where.namespace);
}

/** In the order of deletion, in which a binding outlasts what it binds. `forbidden` has the resources that we may not list. */
export async function findOurObjects(
  client: Client,
  where: Whereabouts,
): Promise<{ objects: OurObject[]; forbidden: string[] }> {
  const objects = new Map<string, OurObject>();
  const forbidden: string[] = [];
  const bound = new Set<string>();
  for (const kind of RESOURCES) {
    const { group, resource } = kind;
    const listed = await listLabelled(client, kind, where);
    if (!listed) forbidden.push(resource);
    for (const object of listed ?? []) {
      const { name, namespace, uid = name, deletionTimestamp } = object.metadata;
      // A binding speaks only for its own namespace, since anyone can make one of any name in theirs.
      const place = `${namespace ?? ''}/${name}`;
      if (deletionTimestamp || (!isOfThisNamespace(object, where) && !bound.has(place))) continue;
      if (resource.endsWith('bindings')) bound.add(place);
      const path = namespace ? namespaced(namespace, resource, name, group) : `/${group}/${resource}/${name}`;
      objects.set(uid, { name: `${resource}/${name}`, resource, path, isRunner: RUNNERS.includes(kind) });
    }
  }
  return { objects: [...objects.values()].reverse(), forbidden };
}
