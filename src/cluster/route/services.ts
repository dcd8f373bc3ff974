// Reads the Services that entries call, and their EndpointSlices, each once.
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { ServiceRef } from '../../plan/model/observed.ts';
import { listSlices, readService, type EndpointSlice, type Service } from '../pods/endpoints.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';

export interface ServiceReading {
  /** Undefined when it does not exist. */
  service: Service | ApiError | undefined;
  slices: EndpointSlice[] | ApiError;
}

const MOST_REQUESTS = 8;

export const serviceName = ({ namespace, name }: Omit<ServiceRef, 'port'>): string => `${namespace}/${name}`;

/** What cannot be read is unknown, and does not stop the rest. */
export function asResult(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  throw error;
}

/** An entry may hold any text there, but no Service has such a name, and it would spoil a selector or a path. */
const canExist = ({ namespace, name }: ServiceRef): boolean =>
  [namespace, name].every((part) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(part));

/** By `serviceName`. One that cannot exist is left out. */
export async function readServices(client: Client, refs: ServiceRef[]): Promise<Map<string, ServiceReading>> {
  const inTurn = takingTurns(MOST_REQUESTS, SECOND);
  const distinct = new Map(refs.filter(canExist).map((ref) => [serviceName(ref), ref]));
  const readings = [...Map.groupBy(distinct.values(), ({ namespace }) => namespace)].flatMap(([namespace, group]) => {
    const names = group.map(({ name }) => name);
    const listing = inTurn(() => listSlices(client, namespace, names)).catch(asResult);
    return group.map(async (ref): Promise<[string, ServiceReading]> => {
      const [service, listed] = await Promise.all([inTurn(() => readService(client, ref)).catch(asResult), listing]);
      return [
        serviceName(ref),
        { service, slices: listed instanceof ApiError ? listed : (listed.get(ref.name) ?? []) },
      ];
    });
  });
  return new Map(await Promise.all(readings));
}
