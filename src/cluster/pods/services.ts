// Reads Services and their EndpointSlices for one observation, each once.
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { ServiceRef } from '../../plan/model/entry.ts';
import {
  distinctEndpoints,
  endpointsOf,
  listSlices,
  readService,
  tcpPortOf,
  type Endpoint,
  type EndpointSlice,
  type Service,
  type ServicePort,
} from './endpoints.ts';

type SlicesByService = Map<string, EndpointSlice[]>;

const MOST_REQUESTS = 8;

export const serviceName = ({ namespace, name }: Omit<ServiceRef, 'port'>): string => `${namespace}/${name}`;

export class ServiceReader {
  readonly #client: Client;
  readonly #inTurn = takingTurns(MOST_REQUESTS, SECOND);
  readonly #services = new Map<string, Promise<Service | undefined>>();
  /** For each Service, the listing that covers it. */
  readonly #listings = new Map<string, Promise<SlicesByService>>();

  constructor(client: Client) {
    this.#client = client;
  }

  service(ref: ServiceRef): Promise<Service | undefined> {
    const reading = this.#services.get(serviceName(ref)) ?? this.#inTurn(() => readService(this.#client, ref));
    this.#services.set(serviceName(ref), reading);
    return reading;
  }

  /** Those of `ref`. If that takes a request, it also covers the `others` of its namespace. */
  async slices(ref: ServiceRef, others: ServiceRef[]): Promise<EndpointSlice[]> {
    const listing = this.#listings.get(serviceName(ref)) ?? this.#list(ref.namespace, [ref, ...others]);
    return (await listing).get(ref.name) ?? [];
  }

  #list(namespace: string, refs: ServiceRef[]): Promise<SlicesByService> {
    const unlisted = refs.filter((ref) => ref.namespace === namespace && !this.#listings.has(serviceName(ref)));
    const names = unlisted.map(({ name }) => name);
    const listing = this.#inTurn(() => listSlices(this.#client, namespace, names));
    for (const ref of unlisted) this.#listings.set(serviceName(ref), listing);
    return listing;
  }
}

async function readPort(reader: ServiceReader, service: ServiceRef): Promise<ServicePort | undefined> {
  try {
    return tcpPortOf(await reader.service(service), service.port);
  } catch (error) {
    // The Role does not name a Service that the release is moving away from.
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** The pods behind the Services, in as few requests as can be. Undefined when none has been given endpoints. */
export async function listEndpoints(reader: ServiceReader, services: ServiceRef[]): Promise<Endpoint[] | undefined> {
  const found: Endpoint[] = [];
  let hasSlices = false;
  for (const service of services) {
    const slices = await reader.slices(service, services);
    hasSlices ||= slices.length > 0;
    const withAllPorts = endpointsOf(slices);
    // Only the Service knows which of several ports is the webhook's, so only then is it read.
    const hasSeveral = withAllPorts.some(({ ports }) => ports.length > 1);
    found.push(...(hasSeveral ? endpointsOf(slices, await readPort(reader, service)) : withAllPorts));
  }
  return hasSlices ? distinctEndpoints(found) : undefined;
}
