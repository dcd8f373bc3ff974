// Follows the routes of many entries at once. It only reads, and asks each server once for each name.
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { Endpoint } from '../pods/endpoints.ts';
import { probeWithin, type Answer } from '../pods/probe.ts';
import type { PodViewer } from '../pods/viewer.ts';
import { judgeRoute, type Answers } from './judge.ts';
import { callsApiServer, resolve, type Destination } from './resolve.ts';
import type { Route, TargetEntry } from './route.ts';
import { labelReader, selfBlocking } from './self-blocking.ts';
import { readServices, serviceName } from './services.ts';

export interface FollowOptions {
  client: Client;
  /** Without one, no pod is asked. */
  viewer?: PodViewer;
  /** Connect to the hosts of URLs and ExternalNames, too. */
  probesUrls: boolean;
  /** Read the labels of namespaces and pods, which tell whether a webhook exempts its own. */
  readsLabels: boolean;
  /** An expiry within this time is a warning. */
  expiresWithin: number;
  now: () => number;
  onAnswer?: (answered: number, asked: number) => void;
}

type Resolved = [TargetEntry, Destination];

const podKey = ({ host }: TargetEntry, { namespace, name, address, ports }: Endpoint): string =>
  [host, namespace, name, address, ports].join(' ');
const hostKey = ({ host, port }: TargetEntry, externalHost: string): string => [host, externalHost, port].join(' ');

async function askServers(resolved: Resolved[], options: FollowOptions): Promise<(entry: TargetEntry) => Answers> {
  const { client, viewer, probesUrls, onAnswer } = options;
  const pods = new Map(
    resolved.flatMap(([entry, { endpoints }]) =>
      endpoints.map((endpoint) => [podKey(entry, endpoint), { endpoint, host: entry.host }] as const),
    ),
  );
  const hosts = new Map(
    resolved.flatMap(([entry, { externalHost }]) =>
      probesUrls && externalHost !== undefined
        ? [[hostKey(entry, externalHost), { entry, externalHost }] as const]
        : [],
    ),
  );
  let answered = 0;
  const count = (): void => onAnswer?.(++answered, pods.size + hosts.size);
  const [sighting, ...ofHosts] = await Promise.all([
    viewer?.look([...pods.values()], count),
    ...[...hosts.values()].map(({ entry, externalHost }) =>
      probeWithin(client, externalHost, entry.port, entry.host).finally(count),
    ),
  ]);
  const byKey = (keys: Iterable<string>, answers: Answer[] = []): Map<string, Answer | undefined> =>
    new Map([...keys].map((key, index) => [key, answers[index]]));
  const [byPod, byHost] = [byKey(pods.keys(), sighting?.answers), byKey(hosts.keys(), ofHosts)];
  return (entry) => ({
    ofEndpoint: (endpoint) => byPod.get(podKey(entry, endpoint)),
    ofHost: (host) => byHost.get(hostKey(entry, host)),
  });
}

/** In the order of the entries. */
export async function followRoutes<E extends TargetEntry>(entries: E[], options: FollowOptions): Promise<Route<E>[]> {
  const { client, readsLabels, expiresWithin, now } = options;
  const leaving = entries.filter((entry) => !callsApiServer(entry));
  const refs = leaving.flatMap(({ service, urlLeadsTo }) => service ?? urlLeadsTo ?? []);
  const readings = await readServices(client, refs);
  const destinations = new Map(leaving.map((entry) => [entry, resolve(entry, readings)]));
  const answersFor = await askServers([...destinations], options);
  const labelsAt = readsLabels ? labelReader(client) : () => Promise.resolve(undefined);
  const moment = { now: now(), expiresWithin };

  async function follow(entry: E): Promise<Route<E>> {
    const destination = destinations.get(entry);
    if (!destination) return { entry, problems: [], servers: [] };
    const route = judgeRoute(entry, destination, answersFor(entry), moment);
    const service = entry.service && readings.get(serviceName(entry.service))?.service;
    if (!service || service instanceof ApiError) return route;
    const blocking = await selfBlocking(entry, service, destination.endpoints[0]?.name, labelsAt);
    return { ...route, problems: [...route.problems, ...blocking] };
  }
  return Promise.all(entries.map(follow));
}
