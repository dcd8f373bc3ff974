// From a Service to the addresses behind it.
import type { Client } from '../../kube/client.ts';
import { namespaced, withQuery, type KubeObject, type List } from '../../kube/objects.ts';
import { unique } from '../../lib/lists.ts';
import type { ServiceRef } from '../../plan/model/entry.ts';
import type { Pod } from '../../plan/model/observed.ts';
import type { Answer } from '../../plan/model/route.ts';

export interface EndpointSlice extends KubeObject {
  addressType: string;
  ports?: { name?: string; port?: number }[] | null;
  endpoints?:
    | {
        addresses: string[];
        conditions?: { ready?: boolean; serving?: boolean; terminating?: boolean };
        targetRef?: { kind?: string; name?: string; namespace?: string };
      }[]
    | null;
}

export interface ServicePort {
  name?: string;
  port: number;
  protocol?: string;
  targetPort?: number | string;
}

export interface Service {
  spec: {
    clusterIP?: string;
    externalName?: string;
    type?: string;
    ipFamilies?: string[];
    internalTrafficPolicy?: string;
    selector?: Record<string, string>;
    ports?: ServicePort[];
  };
}

export interface Endpoint extends Omit<Pod, keyof Answer> {
  namespace: string;
  /** The webhook's port, or all that it could be. */
  ports: number[];
  /** It passes its readiness probe, even if it is terminating. */
  serving: boolean;
  /** When its EndpointSlice last changed, or 0 if that does not say. */
  changedAt: number;
}

const SERVICE_LABEL = 'kubernetes.io/service-name';
const CHANGED_AT = 'endpoints.kubernetes.io/last-change-trigger-time';

export function readService(
  client: Client,
  { namespace, name }: Omit<ServiceRef, 'port'>,
): Promise<Service | undefined> {
  return client.get(namespaced(namespace, 'services', name));
}

/** One number can be a port for both TCP and UDP. */
export function tcpPortOf(service: Service | undefined, number: number): ServicePort | undefined {
  return service?.spec.ports?.find(({ port, protocol = 'TCP' }) => port === number && protocol === 'TCP');
}

/** The EndpointSlices of these Services of one namespace, by the Service's name. */
export async function listSlices(
  client: Client,
  namespace: string,
  services: string[],
): Promise<Map<string, EndpointSlice[]>> {
  const labelSelector = `${SERVICE_LABEL} in (${unique(services).join(',')})`;
  const path = namespaced(namespace, 'endpointslices', undefined, 'apis/discovery.k8s.io/v1');
  const slices = (await client.get<List<EndpointSlice>>(withQuery(path, { labelSelector })))?.items ?? [];
  return Map.groupBy(slices, ({ metadata }) => metadata.labels?.[SERVICE_LABEL] ?? '');
}

function endpointsOfSlice({ metadata, ports, endpoints }: EndpointSlice, servicePort?: ServicePort): Endpoint[] {
  const matching = (ports ?? []).filter(({ name = '' }) => !servicePort || name === (servicePort.name ?? ''));
  const ofSlice = {
    ports: matching.flatMap(({ port }) => port ?? []),
    service: metadata.labels?.[SERVICE_LABEL] ?? '',
    changedAt: Date.parse(metadata.annotations?.[CHANGED_AT] ?? '') || 0,
  };
  return (endpoints ?? []).map(({ addresses, conditions, targetRef }) => {
    const { ready = true, serving = ready, terminating = false } = conditions ?? {};
    const name = targetRef?.kind === 'Pod' ? targetRef.name : undefined;
    const namespace = targetRef?.namespace ?? metadata.namespace ?? '';
    return { ...ofSlice, name, namespace, address: addresses[0] ?? '', ready, serving, terminating };
  });
}

/** A dual-stack pod is listed once for each family. */
export function distinctEndpoints(endpoints: Endpoint[]): Endpoint[] {
  const alike = Map.groupBy(endpoints, ({ service, name, address, ports }) => [service, name ?? address, ports].join());
  return [...alike.values()].flatMap((each) => each.slice(0, 1));
}

/** The endpoints of one Service, ready or not. Without `servicePort`, each has all of its ports. */
export function endpointsOf(slices: EndpointSlice[], servicePort?: ServicePort): Endpoint[] {
  return distinctEndpoints(slices.flatMap((slice) => endpointsOfSlice(slice, servicePort)));
}
