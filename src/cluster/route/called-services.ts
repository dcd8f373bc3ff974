// Reads the Services that entries call, and their EndpointSlices. One that cannot be read is a result, not an error.
import { ApiError } from '../../kube/errors.ts';
import type { ServiceRef } from '../../plan/model/entry.ts';
import type { EndpointSlice, Service } from '../pods/endpoints.ts';
import { serviceName, type ServiceReader } from '../pods/services.ts';

export interface ServiceReading {
  /** Undefined when it does not exist. */
  service: Service | ApiError | undefined;
  slices: EndpointSlice[] | ApiError;
}

/** What cannot be read is unknown, and does not stop the rest. */
export function asResult(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  throw error;
}

/** An entry may hold any text there, but no Service has such a name, and it would spoil a selector or a path. */
export const canExist = ({ namespace, name }: ServiceRef): boolean =>
  [namespace, name].every((part) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(part));

/** By `serviceName`. One that cannot exist is left out. */
export async function readServices(reader: ServiceReader, refs: ServiceRef[]): Promise<Map<string, ServiceReading>> {
  const possible = refs.filter(canExist);
  const readings = possible.map(async (ref): Promise<[string, ServiceReading]> => {
    const [slices, service] = await Promise.all([
      reader.slices(ref, possible).catch(asResult),
      reader.service(ref).catch(asResult),
    ]);
    return [serviceName(ref), { service, slices }];
  });
  return new Map(await Promise.all(readings));
}
