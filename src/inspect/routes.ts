// The routes of a release's entries: those of its targets, and by hand also any other that calls its Service.
import type { Survey } from '../cluster/pods/survey.ts';
import { findEntries, type EntryListing } from '../cluster/route/entries.ts';
import { traceRoutes } from '../cluster/route/trace.ts';
import { injectorOf } from '../cluster/targets/injectors.ts';
import { KINDS } from '../cluster/targets/kinds.ts';
import type { Client } from '../kube/client.ts';
import { isSame } from '../pki/certificate.ts';
import { judgeRoute } from '../plan/judge/route.ts';
import { verdictOf } from '../plan/judge/verdict.ts';
import type { TargetEntry } from '../plan/model/entry.ts';
import { worstOf, type Level, type Verdict } from '../plan/model/finding.ts';
import type { Observed } from '../plan/model/observed.ts';
import type { Route } from '../plan/model/route.ts';
import { trustedCas } from '../plan/model/record.ts';
import { hasLeft, ourEntries } from '../plan/targets/ownership.ts';
import { entriesOfTargets } from '../plan/targets/routes.ts';
import { isOfRelease } from '../run/observe-pods.ts';
import type { Release } from '../run/release.ts';
import { serviceHost, servicesOf, targetName } from '../settings/names.ts';
import { perCertificate, type Settings, type TargetRef } from '../settings/settings.ts';

export interface ReleaseEntry extends TargetEntry {
  /** Set when it calls the release's Service and is not among its targets: what to do about that. */
  howToAdd?: string;
  isInjected?: boolean;
}

/** A target from which no route starts, and why. */
export interface BrokenTarget {
  target: TargetRef;
  level: Level;
  message: string;
}

export interface ReleaseRoutes {
  verdict: Verdict;
  routes: Route<ReleaseEntry>[];
  brokenTargets: BrokenTarget[];
  /** A sentence, if other objects that call the Service could not be looked for. */
  unread: string[];
}

/** With `--all-namespaces`, one listing serves every release. */
const listings = new WeakMap<Client, Promise<EntryListing<ReleaseEntry>>>();

function listServiceEntries(client: Client): Promise<EntryListing<ReleaseEntry>> {
  const listing =
    listings.get(client) ??
    findEntries(client, (entry, { annotations = {} }): ReleaseEntry[] =>
      entry.service ? [{ ...entry, isInjected: injectorOf(annotations) !== undefined }] : [],
    );
  listings.set(client, listing);
  return listing;
}

export function howToAdd({ kind, name }: TargetRef): string {
  const { value } = KINDS[kind];
  return `It calls this release, and is not among its targets. Add it to ${value}, as in --set '${value}[0]=${name}'.`;
}

/** The Jobs may read only the targets that they are told of. */
async function findOtherCallers(
  { client, settings }: Release,
  { targets }: Observed,
): Promise<{ entries: ReleaseEntry[]; unread: string[] }> {
  if (!settings.role.isByHand) return { entries: [], unread: [] };
  const listing = await listServiceEntries(client);
  const hosts = perCertificate(settings)
    .flatMap(servicesOf)
    .map((service) => serviceHost({ ...settings, service }));
  const targetNames = targets.map(({ ref }) => targetName(ref));
  const entries = listing.entries
    .filter(({ host, target }) => hosts.includes(host) && !targetNames.includes(targetName(target)))
    .map((entry) => ({ ...entry, howToAdd: howToAdd(entry.target) }));
  const causes = [...listing.unread.values()].map(({ message }) => message).sort();
  const unread = `Whether other objects call Service ${settings.service} is unknown: ${causes.join(', ')}.`;
  return { entries, unread: causes.length > 0 ? [unread] : [] };
}

function findBrokenTargets(observed: Observed, settings: Settings): BrokenTarget[] {
  return observed.targets
    .filter((each) => !hasLeft(each, settings, observed))
    .flatMap((each): BrokenTarget[] => {
      const target = each.ref;
      if (each.state === 'failed') return [{ target, level: 'unknown', message: each.message }];
      if (each.state === 'absent') return [{ target, level: 'error', message: 'it does not exist' }];
      if (ourEntries(each, settings, observed).length > 0) return [];
      return [{ target, level: 'error', message: `none of its entries points at ${serviceHost(settings)}` }];
    });
}

/** Another port of the Service may lead to a server with someone else's certificate. */
function isOfOtherServer({ entry, servers }: Route<ReleaseEntry>, observed: Observed, settings: Settings): boolean {
  const chains = servers.flatMap(({ chain }) => (chain ? [chain] : []));
  const trustsUs = entry.cas.some((ca) => trustedCas(observed.record).some((ours) => isSame(ca, ours)));
  const isServedByOthers = chains.length > 0 && !chains.some((chain) => isOfRelease(chain, observed, settings));
  return entry.howToAdd !== undefined && isServedByOthers && !trustsUs;
}

export async function followRelease(release: Release, observed: Observed, survey: Survey): Promise<ReleaseRoutes> {
  const { settings, now } = release;
  const windows = perCertificate(settings).map(({ certificate }) => certificate.renewBefore);
  const others = await findOtherCallers(release, observed);
  const traces = await traceRoutes<ReleaseEntry>(survey, [...entriesOfTargets(observed, settings), ...others.entries], {
    probesPods: settings.probePods,
    probesUrls: true,
    probesAddresses: true,
    readsPods: settings.role.isByHand,
    asksControlPlane: settings.role.isByHand,
  });
  const moment = { now: now(), expiresWithin: Math.min(...windows) };
  const followed = traces.map((trace) => judgeRoute(trace, moment));
  const routes = followed.filter((route) => !isOfOtherServer(route, observed, settings));
  const brokenTargets = findBrokenTargets(observed, settings);
  const verdict = worstOf([...routes.map(verdictOf), ...brokenTargets.map(({ level }) => level)]);
  return { verdict, routes, brokenTargets, unread: others.unread };
}
