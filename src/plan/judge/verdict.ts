// Sums up a route for a report: its findings as sentences, its verdict and its expiry.
import { someOf } from '../../lib/lists.ts';
import { rankOf, worstOf, type Finding, type Verdict } from '../model/finding.ts';
import type { Route, Server } from '../model/route.ts';

function subjectOf(servers: Server[], total: number): string {
  const names = someOf(servers.map(({ name }) => name));
  const kind = servers.every(({ isPod }) => isPod) ? 'Pod' : 'Server';
  const share = servers.length < total ? ` (${servers.length} of ${total})` : '';
  return `${kind}${servers.length > 1 ? 's' : ''} ${names}${share}`;
}

export function asSentence({ message, ...rest }: Finding): Finding {
  return { ...rest, message: `${message.charAt(0).toUpperCase()}${message.slice(1)}.` };
}

/** The worst first. Each is told once for all the servers that have it. */
export function findingsOf({ findings, servers }: Route): Finding[] {
  const alike = Map.groupBy(servers, ({ finding }) => `${finding?.level ?? ''} ${finding?.reason ?? ''}`);
  const ofServers = [...alike.values()].flatMap((group) => {
    if (!group[0]?.finding) return [];
    const { message, ...rest } = group[0].finding;
    return [{ ...rest, message: `${subjectOf(group, servers.length)}: ${message}.` }];
  });
  return [...findings.map(asSentence), ...ofServers].sort((a, b) => rankOf(a.level) - rankOf(b.level));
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
