import { KINDS } from '../cluster/targets/kinds.ts';
import { unique } from '../lib/lists.ts';
import type { Settings, TargetRef } from './settings.ts';

/** Names a target for people; it is also unique, and so serves as a key. */
export function targetName({ kind, name, cluster }: TargetRef): string {
  return `${KINDS[kind].kind}/${name}${cluster ? ` in cluster ${cluster}` : ''}`;
}

/** The name that the API server verifies when it calls a Service. */
export function serviceHost({ service, namespace }: Pick<Settings, 'service' | 'namespace'>): string {
  return `${service}.${namespace}.svc`;
}

/** The names that the API server is about to dial, as far as the settings tell. */
export function dialledNames(settings: Settings): string[] {
  return settings.urlHosts.length > 0 || !settings.service ? settings.urlHosts : [serviceHost(settings)];
}

/** Every name that a certificate of ours carries. */
export function certificateNames(settings: Settings): string[] {
  const { namespace, clusterDomain, urlHosts, extraNames } = settings;
  const namesOf = (service: string): string[] => {
    const host = serviceHost({ service, namespace });
    return [service, `${service}.${namespace}`, host, `${host}.${clusterDomain}`];
  };
  return unique([...servicesOf(settings).flatMap(namesOf), ...urlHosts, ...extraNames]);
}

export const servicesOf = ({ service, additionalServices }: Settings): string[] =>
  unique([service, ...additionalServices]).filter((name) => name !== '');

/** A TLS client of Go refuses a certificate message over 64 KiB, and the rest of a chain needs room too. */
export const MOST_NAME_BYTES = 50_000;

/** Whether one certificate can hold these names. Each takes its length and up to 3 bytes more. */
export function namesFit(names: readonly string[]): boolean {
  return names.reduce((sum, name) => sum + name.length + 3, 0) <= MOST_NAME_BYTES;
}
