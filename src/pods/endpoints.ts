import type { Client } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import { namespaced, withQuery, type KubeObject, type List, type Metadata } from '../kube/objects.ts';
import { unique } from '../lists.ts';
import type { Pod, ServiceRef } from '../model/observed.ts';

interface EndpointSlice extends KubeObject {
  ports?: { name?: string; port?: number }[] | null;
  endpoints?:
    | {
        addresses: string[];
        conditions?: { ready?: boolean; terminating?: boolean };
        targetRef?: { kind?: string; name?: string };
      }[]
    | null;
}

export interface Service {
  spec: { clusterIP?: string; ports?: { name?: string; port: number }[] };
}

/** `ports` holds the webhook's port, or all that it could be. */
export type Endpoint = Pod & {
  ports: number[];
  /** When its EndpointSlice last changed, or 0 if that does not say. */
  changedAt: number;
};

const SERVICE_LABEL = 'kubernetes.io/service-name';
const CHANGED_AT = 'endpoints.kubernetes.io/last-change-trigger-time';

const changeTime = ({ annotations }: Metadata): number => Date.parse(annotations?.[CHANGED_AT] ?? '') || 0;

export function readService(client: Client, { namespace, name }: ServiceRef): Promise<Service | undefined> {
  return client.get(namespaced(namespace, 'services', name));
}

/** Only the Service knows which of several ports is the webhook's, so only then is it read. */
async function podPorts(
  client: Client,
  ports: NonNullable<EndpointSlice['ports']>,
  service: ServiceRef,
): Promise<number[]> {
  const numbers = (list: typeof ports): number[] => list.flatMap(({ port }) => port ?? []);
  if (ports.length <= 1) return numbers(ports);
  try {
    const servicePort = (await readService(client, service))?.spec.ports?.find(({ port }) => port === service.port);
    return numbers(servicePort ? ports.filter(({ name }) => name === servicePort.name) : ports);
  } catch (error) {
    // The Role does not name a Service that the release is moving away from.
    if (hasStatus(error, 403)) return numbers(ports);
    throw error;
  }
}

/** The pods behind the Services, ready or not. Undefined when no such Service has been given endpoints. */
export async function listEndpoints(
  client: Client,
  namespace: string,
  services: ServiceRef[],
): Promise<Endpoint[] | undefined> {
  const labelSelector = `${SERVICE_LABEL} in (${unique(services.map(({ name }) => name)).join(',')})`;
  const path = withQuery(namespaced(namespace, 'endpointslices', undefined, 'apis/discovery.k8s.io/v1'), {
    labelSelector,
  });
  const slices = (await client.get<List<EndpointSlice>>(path))?.items ?? [];
  const found = new Map<string, Endpoint>();
  for (const service of services) {
    for (const { metadata, ports, endpoints } of slices) {
      if (metadata.labels?.[SERVICE_LABEL] !== service.name || !endpoints?.length) continue;
      const candidates = await podPorts(client, ports ?? [], service);
      for (const endpoint of endpoints.map((each) => toEndpoint(each, service.name, candidates))) {
        // A dual-stack pod is listed once for each family.
        const key = `${service.name} ${endpoint.name ?? endpoint.address} ${candidates.join()}`;
        if (!found.has(key)) found.set(key, { ...endpoint, changedAt: changeTime(metadata) });
      }
    }
  }
  return slices.length > 0 ? [...found.values()] : undefined;
}

function toEndpoint(
  { addresses, conditions, targetRef }: NonNullable<EndpointSlice['endpoints']>[number],
  service: string,
  ports: number[],
): Omit<Endpoint, 'changedAt'> {
  const name = targetRef?.kind === 'Pod' ? targetRef.name : undefined;
  return {
    name,
    address: addresses[0] ?? '',
    ports,
    service,
    ready: conditions?.ready ?? true,
    terminating: conditions?.terminating ?? false,
  };
}
