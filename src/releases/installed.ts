// Groups what was found in the cluster into releases, and picks those that a command line means. No I/O.
import { unique } from '../lists.ts';
import { hasValue, type Source } from './find.ts';

/** One certificate of a release. A chart with two includes, or two converted Certificates, has two of these. */
export interface Installed {
  namespace: string;
  name: string;
  secret: string;
  /** The best first. */
  sources: [Source, ...Source[]];
}

export interface Wanted {
  name?: string;
  secret?: string;
  service?: string;
}

const MOST_NAMED = 20;

export function groupReleases(sources: Source[]): Installed[] {
  const releases = new Map<string, Installed>();
  for (const source of sources) {
    const { namespace, releaseNames, values } = source;
    if (typeof values.secret !== 'string') continue;
    const key = [namespace, source.release, values.secret].join(' ');
    const known = releases.get(key);
    if (known) known.sources.push(source);
    else releases.set(key, { namespace, name: releaseNames[0] ?? '', secret: values.secret, sources: [source] });
  }
  const order = ({ namespace, name, secret }: Installed): string => [namespace, name, secret].join(' ');
  return [...releases.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

export const isNamed = ({ sources }: Installed, name: string): boolean =>
  sources.some(({ releaseNames }) => releaseNames.includes(name));

export function choose(releases: Installed[], { name, secret, service }: Wanted): Installed[] {
  // The name that `list` shows goes first: another release may have it as a mere label.
  const byShownName = releases.filter((each) => each.name === name);
  const named = byShownName.length > 0 ? byShownName : releases.filter((each) => !name || isNamed(each, name));
  const chosen = named.filter((each) => !secret || each.secret === secret);
  const forService = chosen.filter(
    ({ sources }) => service && sources.some((each) => hasValue(each, 'service', service)),
  );
  // With a name, --service may be meant to override the release's.
  return !service || (name && forService.length === 0) ? chosen : forService;
}

export function nameSome(names: string[]): string {
  const all = unique(names);
  return all.slice(0, MOST_NAMED).join(', ') + (all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : '');
}

export const withSecret = ({ name, secret }: Installed): string => `${name} (Secret ${secret})`;
