// The routes of a release's entries: those of its targets, and by hand also any other that calls its Service.
import type { Client } from '../kube/client.ts';
import type { Entry, Observed, PresentTarget } from '../plan/model/observed.ts';
import { trustedCas } from '../plan/model/trust.ts';
import { isSame } from '../pki/certificate.ts';
import { hasLeft, ourEntries } from '../plan/targets/ownership.ts';
import { findEntries, type EntryListing } from '../cluster/route/entries.ts';
import { followRoutes } from '../cluster/route/follow.ts';
import { worstOf, type Problem, type Verdict } from '../cluster/route/problems.ts';
import { verdictOf, type Route, type TargetEntry } from '../cluster/route/route.ts';
import { serviceHost, servicesOf, targetName } from '../settings/names.ts';
import type { Settings, TargetRef } from '../settings/settings.ts';
import { injectorOf } from '../cluster/targets/injectors.ts';
import { KINDS } from '../cluster/targets/kinds.ts';
import { isOfRelease, viewerOf } from './observe-pods.ts';
import type { Release } from './release.ts';

export interface ReleaseEntry extends TargetEntry {
  /** Set when it calls the release's Service and is not among its targets: what to do about that. */
  howToAdd?: string;
  isInjected?: boolean;
}

/** A target from which no route starts, and why. */
export interface BrokenTarget {
  target: TargetRef;
  level: Problem['level'];
  cause: string;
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

function howToAdd({ kind, name }: TargetRef): string {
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
  const hosts = servicesOf(settings).map((service) => serviceHost({ ...settings, service }));
  const targetNames = targets.map(({ ref }) => targetName(ref));
  const entries = listing.entries
    .filter(({ host, target }) => hosts.includes(host) && !targetNames.includes(targetName(target)))
    .map((entry) => ({ ...entry, howToAdd: howToAdd(entry.target) }));
  const causes = [...listing.unread.values()].map(({ cause }) => cause).sort();
  const unread = `Whether other objects call Service ${settings.service} is unknown: ${causes.join(', ')}.`;
  return { entries, unread: causes.length > 0 ? [unread] : [] };
}

function toReleaseEntry(entry: Entry, { ref }: PresentTarget, { namespace, service }: Settings): ReleaseEntry {
  return { ...entry, target: ref, urlLeadsTo: entry.service ? undefined : { namespace, name: service, port: 443 } };
}

/** The entries of the release's targets that call it. */
export function entriesOfTargets(observed: Observed, settings: Settings): ReleaseEntry[] {
  return observed.targets
    .filter((target) => target.state === 'present')
    .filter((target) => !hasLeft(target, settings, observed))
    .flatMap((target) =>
      ourEntries(target, settings, observed).map((entry) => toReleaseEntry(entry, target, settings)),
    );
}

function findBrokenTargets(observed: Observed, settings: Settings): BrokenTarget[] {
  return observed.targets
    .filter((each) => !hasLeft(each, settings, observed))
    .flatMap((each): BrokenTarget[] => {
      const target = each.ref;
      if (each.state === 'failed') return [{ target, level: 'unknown', cause: each.message }];
      if (each.state === 'absent') return [{ target, level: 'error', cause: 'it does not exist' }];
      if (ourEntries(each, settings, observed).length > 0) return [];
      return [{ target, level: 'error', cause: `none of its entries points at ${serviceHost(settings)}` }];
    });
}

/** Another port of the Service may lead to a server with someone else's certificate. */
function isOfOtherServer({ entry, servers }: Route<ReleaseEntry>, observed: Observed, settings: Settings): boolean {
  const chains = servers.flatMap(({ chain }) => (chain ? [chain] : []));
  const trustsUs = entry.cas.some((ca) => trustedCas(observed.trust).some((ours) => isSame(ca, ours)));
  const isServedByOthers = chains.length > 0 && !chains.some((chain) => isOfRelease(chain, observed, settings));
  return entry.howToAdd !== undefined && isServedByOthers && !trustsUs;
}

export async function followRelease(release: Release, observed: Observed): Promise<ReleaseRoutes> {
  const { client, settings, now } = release;
  const { validity, renewBefore } = settings.certificate;
  const others = await findOtherCallers(release, observed);
  const followed = await followRoutes([...entriesOfTargets(observed, settings), ...others.entries], {
    client,
    viewer: settings.probePods ? viewerOf(release) : undefined,
    probesUrls: true,
    readsLabels: settings.role.isByHand === true,
    expiresWithin: Math.min(renewBefore, validity / 3),
    now,
  });
  const routes = followed.filter((route) => !isOfOtherServer(route, observed, settings));
  const brokenTargets = findBrokenTargets(observed, settings);
  const verdict = worstOf([...routes.map(verdictOf), ...brokenTargets.map(({ level }) => level)]);
  return { verdict, routes, brokenTargets, unread: others.unread };
}
