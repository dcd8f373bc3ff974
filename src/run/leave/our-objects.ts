// The objects that our chart made for a release, found by their labels, since Helm forgets them in a failed rollback.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import { OUR_COMPONENTS } from '../../settings/release/runners.ts';

export interface HelmRelease {
  name: string;
  namespace: string;
}

interface Resource {
  group: string;
  resource: string;
  isClusterWide?: true;
  /** The patch that stops it from running the program. */
  pause?: object;
}

const inGroup = (group: string, resources: string[], isClusterWide?: true): Resource[] =>
  resources.map((resource) => ({ group, resource, isClusterWide }));

const ADMISSION = 'apis/admissionregistration.k8s.io';
const RBAC = 'apis/rbac.authorization.k8s.io/v1';
const FILL = ['mutatingadmissionpolicybindings', 'mutatingadmissionpolicies'];

/** In the order of deletion. The runners go last, since they hold the settings for a run that was interrupted. */
const RESOURCES: Resource[] = [
  ...inGroup(`${ADMISSION}/v1`, [...FILL, 'validatingadmissionpolicybindings', 'validatingadmissionpolicies'], true),
  ...inGroup(`${ADMISSION}/v1beta1`, FILL, true),
  ...inGroup(RBAC, ['clusterrolebindings', 'clusterroles'], true),
  ...inGroup(RBAC, ['rolebindings', 'roles']),
  ...inGroup('apis/monitoring.coreos.com/v1', ['podmonitors', 'prometheusrules']),
  ...inGroup('apis/networking.k8s.io/v1', ['networkpolicies']),
  ...inGroup('api/v1', ['serviceaccounts']),
  { group: 'apis/batch/v1', resource: 'jobs', pause: { spec: { suspend: true } } },
  { group: 'apis/apps/v1', resource: 'deployments', pause: { spec: { replicas: 0 } } },
  { group: 'apis/batch/v1', resource: 'cronjobs', pause: { spec: { suspend: true } } },
];

export interface OurObject {
  /** For people. */
  name: string;
  path: string;
  pause?: object;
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

const selectorOf = ({ instances }: Whereabouts): string =>
  `${OUR_COMPONENTS},app.kubernetes.io/instance in (${instances.join(',')})`;

interface Bound extends KubeObject {
  subjects?: { namespace?: string }[];
  spec?: { paramRef?: { namespace?: string } };
}

/** A release of the same name in another namespace has the same labels. Helm does not mark a hook, but its binding tells. */
function isOfThisRelease({ metadata, subjects = [], spec }: Bound, { helm, namespace }: Whereabouts): boolean {
  const marked = metadata.annotations?.['meta.helm.sh/release-namespace'];
  if (marked) return marked === helm.namespace;
  return [metadata, ...subjects, spec?.paramRef].some((each) => each?.namespace === namespace);
}

async function listLabelled(
  client: Client,
  { group, resource, isClusterWide }: (typeof RESOURCES)[number],
  where: Whereabouts,
): Promise<Bound[] | undefined> {
  const list = (namespace?: string): Promise<Bound[] | undefined> =>
    listAll(client, { group, resource, namespace, labelSelector: selectorOf(where) }, (each: Bound) => [each]);
  if (isClusterWide) return list();
  // Roles for other clusters' kubeconfigs may be in any namespace.
  const anywhere = group === RBAC ? await list() : undefined;
  return anywhere ?? list(where.namespace);
}

/** `forbidden` has the resources that we may not list. */
export async function findOurObjects(
  client: Client,
  where: Whereabouts,
): Promise<{ objects: OurObject[]; forbidden: string[] }> {
  const objects = new Map<string, OurObject>();
  const forbidden: string[] = [];
  const bound = new Set<string>();
  for (const kind of RESOURCES) {
    const { group, resource, pause } = kind;
    const listed = await listLabelled(client, kind, where);
    if (!listed) forbidden.push(resource);
    for (const object of listed?.filter(isOfOurChart) ?? []) {
      const { name, namespace, uid = name } = object.metadata;
      // A binding speaks only for its own namespace, since anyone can make one of any name in theirs.
      const place = `${namespace ?? ''}/${name}`;
      if (!isOfThisRelease(object, where) && !bound.has(place)) continue;
      if (resource.endsWith('bindings')) bound.add(place);
      const path = namespace ? namespaced(namespace, resource, name, group) : `/${group}/${resource}/${name}`;
      objects.set(uid, { name: `${resource}/${name}`, path, pause });
    }
  }
  return { objects: [...objects.values()], forbidden };
}

const POD_INTERVAL = 300;

/** Returns once no pod of ours can write any more. */
export async function pauseAll(client: Client, objects: OurObject[], where: Whereabouts): Promise<void> {
  // The CronJob first, or it could start a Job behind our back.
  for (const { path, pause } of objects.toReversed()) if (pause) await client.patch(path, 'merge', pause);
  const listing = { group: 'api/v1', resource: 'pods', namespace: where.namespace, labelSelector: selectorOf(where) };
  const running = (
    pod: KubeObject & { spec: { containers: { name: string }[] }; status?: { phase?: string } },
  ): string[] => {
    const isOurs = pod.spec.containers.some(({ name }) => name === 'webhook-certs');
    return isOurs && !['Succeeded', 'Failed'].includes(pod.status?.phase ?? '') ? [pod.metadata.name] : [];
  };
  await client.options.deadline.during({ what: 'the pods of webhook-certs to end' }, async () => {
    while ((await listAll(client, listing, running))?.length) await sleep(POD_INTERVAL);
  });
}
