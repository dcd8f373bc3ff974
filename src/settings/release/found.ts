// What was found of a release in the cluster, and which of those a command line means. No I/O.
import type { FlagValues } from '../reader.ts';
import { hasValue, keepsSecret, type Runner, type RunnerKind } from './runners.ts';

/** What shares a CA, and goes by its first Secret. A chart with two includes has two of these. */
export interface FoundRelease {
  namespace: string;
  name: string;
  secret: string;
  /** The objects that keep it, the best first. A Job looks for none, and flags may describe a release that has none. */
  runners: Runner[];
  /** The kinds of runner that we may not list. */
  forbidden: RunnerKind[];
  /** With no runner, what Helm's record and manifests say of it. It is inherited, as a runner's flags are. */
  formerFlags?: FlagValues;
  /** Set when flags describe it and nothing of it exists. It says what the namespace has instead. */
  whyMissing?: string;
  /** The runners of the namespace's other releases. */
  neighbours?: Runner[];
}

export interface Wanted {
  name?: string;
  secret?: string;
  service?: string;
}

export function groupReleases(runners: Runner[], forbidden: RunnerKind[]): FoundRelease[] {
  const releases = new Map<string, FoundRelease>();
  for (const runner of runners) {
    const { namespace, releaseNames, values } = runner;
    const { secret } = values;
    if (typeof secret !== 'string') continue;
    const key = [namespace, runner.release, secret].join(' ');
    const release = releases.get(key) ?? { namespace, name: releaseNames[0] ?? '', secret, runners: [], forbidden };
    release.runners.push(runner);
    releases.set(key, release);
  }
  const order = ({ namespace, name, secret }: FoundRelease): string => [namespace, name, secret].join(' ');
  const byNamespace = Map.groupBy(runners, ({ namespace }) => namespace);
  for (const release of releases.values())
    release.neighbours = byNamespace.get(release.namespace)?.filter((runner) => !release.runners.includes(runner));
  return [...releases.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

const isNamed = ({ runners }: FoundRelease, name: string): boolean =>
  runners.some(({ releaseNames }) => releaseNames.includes(name));

export function choose(releases: FoundRelease[], { name, secret, service }: Wanted): FoundRelease[] {
  // The name that `list` shows goes first: another release may have it as a mere label.
  const byShownName = releases.filter((each) => each.name === name);
  const named = byShownName.length > 0 ? byShownName : releases.filter((each) => !name || isNamed(each, name));
  const chosen = named.filter((each) => !secret || each.runners.some((runner) => keepsSecret(runner, secret)));
  if (!service) return chosen;
  const forService = chosen.filter(({ runners }) => runners.some((each) => hasValue(each, 'service', service)));
  // With a name, --service may be meant to override the release's.
  return name && forService.length === 0 ? chosen : forService;
}

/** By the Secret alone, since the Service may be what is wrong. The Service only tells two releases apart. */
export function keepersOf(runners: Runner[], secret: string, service: string): Runner[] {
  const keepers = runners.filter((runner) => keepsSecret(runner, secret));
  const forService = keepers.filter((runner) => hasValue(runner, 'service', service));
  return forService.length > 0 ? forService : keepers;
}
