// The API server's route from an entry to its servers, and what was found on it:
//
//   entry ─► Service ─► its port ─► ready endpoints ─► each pod ─► handshake ─► chain against this entry's caBundle
import { hostAndPort } from '../../lib/addresses.ts';
import { someOf } from '../../lib/lists.ts';
import type { Entry, ServiceRef } from '../../plan/model/observed.ts';
import type { Chain } from '../../pki/certificate.ts';
import type { TargetRef } from '../../settings/settings.ts';
import { rankOf, worstOf, type Problem, type Verdict } from './problems.ts';

/** Where a route starts. */
export interface TargetEntry extends Entry {
  target: TargetRef;
  /** The Service to which its URL is meant to lead. Its pods are asked too, and stand in if the URL is out of reach. */
  urlLeadsTo?: ServiceRef;
}

/** A pod, an address that no pod stands behind, or the host of a URL. */
export interface Server {
  name: string;
  isPod: boolean;
  /** What it was seen to serve. */
  chain?: Chain;
  problem?: Problem;
  /** When the entry stops trusting what it serves. */
  expires?: number;
}

export interface Route<E extends TargetEntry = TargetEntry> {
  entry: E;
  /** Those that are not any one server's. */
  problems: Problem[];
  servers: Server[];
}

/** A problem, told once for all the servers that have it. */
export interface RouteFinding extends Omit<Problem, 'cause'> {
  message: string;
}

export function destinationName({ service, host, port }: Entry): string {
  return service ? `${service.namespace}/${service.name}:${port}` : hostAndPort(host, port);
}

function subjectOf(servers: Server[], total: number): string {
  const names = someOf(servers.map(({ name }) => name));
  const kind = servers.every(({ isPod }) => isPod) ? 'Pod' : 'Server';
  const share = servers.length < total ? ` (${servers.length} of ${total})` : '';
  return `${kind}${servers.length > 1 ? 's' : ''} ${names}${share}`;
}

export function findingOf({ cause, ...rest }: Problem): RouteFinding {
  return { ...rest, message: `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.` };
}

/** The worst first. */
export function findingsOf({ problems, servers }: Route): RouteFinding[] {
  const alike = Map.groupBy(servers, ({ problem }) => `${problem?.level ?? ''} ${problem?.reason ?? ''}`);
  const ofServers = [...alike.values()].flatMap((group) => {
    if (!group[0]?.problem) return [];
    const { cause, ...rest } = group[0].problem;
    return [{ ...rest, message: `${subjectOf(group, servers.length)}: ${cause}.` }];
  });
  return [...problems.map(findingOf), ...ofServers].sort((a, b) => rankOf(a.level) - rankOf(b.level));
}

export function verdictOf(route: Route): Verdict {
  return worstOf(findingsOf(route).map(({ level }) => level));
}

/** When the first server stops being trusted. With none seen, when the last CA of the bundle ends. */
export function expiryOf({ entry, servers }: Route): number | undefined {
  const ofServers = servers.flatMap(({ expires }) => expires ?? []);
  if (ofServers.length > 0) return Math.min(...ofServers);
  return entry.cas.length > 0 ? Math.max(...entry.cas.map(({ notAfter }) => notAfter)) : undefined;
}
