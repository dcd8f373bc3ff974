// Follows the routes of many entries at once. It only reads, and asks each server once for each name.
import { ApiError } from '../../kube/errors.ts';
import { callsApiServer, type TargetEntry } from '../../plan/model/entry.ts';
import type { Answer, Trace } from '../../plan/model/route.ts';
import { probeWithin } from '../pods/probe.ts';
import { serviceName } from '../pods/services.ts';
import type { Survey } from '../pods/survey.ts';
import { resolve, type Destination } from './resolve.ts';
import { labelReader, selfBlocking } from './own-pods.ts';
import { readServices } from './called-services.ts';

/** How far to go beyond the Services and their EndpointSlices. */
export interface TraceOptions {
  probesPods?: boolean;
  /** Connect to the hosts of URLs and ExternalNames. */
  probesUrls?: boolean;
  /** Read the labels of namespaces and pods, which tell whether a webhook exempts its own. */
  readsLabels?: boolean;
  onAnswer?: (answered: number, asked: number) => void;
}

type Resolved = [TargetEntry, Destination];

const hostKey = ({ host, port }: TargetEntry, externalHost: string): string => [host, externalHost, port].join(' ');

/** Returns what the external hosts answered, by `hostKey`. The survey keeps what the pods did. */
async function askServers(survey: Survey, resolved: Resolved[], options: TraceOptions): Promise<Map<string, Answer>> {
  const { probesPods, probesUrls, onAnswer } = options;
  const questions = resolved.flatMap(([{ host }, { endpoints }]) => endpoints.map((endpoint) => ({ endpoint, host })));
  const pods = probesPods ? survey.unasked(questions) : [];
  const hosts = new Map(
    resolved.flatMap(([entry, { externalHost }]) =>
      probesUrls && externalHost !== undefined
        ? [[hostKey(entry, externalHost), { entry, externalHost }] as const]
        : [],
    ),
  );
  let answered = 0;
  const count = (): void => onAnswer?.(++answered, pods.length + hosts.size);
  const ofHosts = [...hosts].map(async ([key, { entry, externalHost }]): Promise<[string, Answer]> => {
    const answer = await probeWithin(survey.client, externalHost, entry.port, entry.host).finally(count);
    return [key, answer];
  });
  const [answers] = await Promise.all([Promise.all(ofHosts), survey.ask(pods, count)]);
  return new Map(answers);
}

/** In the order of the entries. */
export async function traceRoutes<E extends TargetEntry>(
  survey: Survey,
  entries: E[],
  options: TraceOptions = {},
): Promise<Trace<E>[]> {
  const leaving = entries.filter((entry) => !callsApiServer(entry));
  const refs = leaving.flatMap(({ service, urlLeadsTo }) => service ?? urlLeadsTo ?? []);
  const readings = await readServices(survey.services, refs);
  const destinations = new Map(leaving.map((entry) => [entry, resolve(entry, readings)]));
  const ofHosts = await askServers(survey, [...destinations], options);
  const labelsAt = options.readsLabels ? labelReader(survey.client) : () => Promise.resolve(undefined);

  async function trace(entry: E): Promise<Trace<E>> {
    const destination = destinations.get(entry);
    if (!destination) return { entry, obstacles: [], pods: [] };
    const { obstacles, endpoints, externalHost: host } = destination;
    const pods = endpoints.map((endpoint) => ({
      ...endpoint,
      answer: survey.answerTo({ endpoint, host: entry.host }),
    }));
    const external = host === undefined ? undefined : { host, answer: ofHosts.get(hostKey(entry, host)) };
    const seen = { entry, obstacles, pods, external };
    const service = entry.service && readings.get(serviceName(entry.service))?.service;
    if (!service || service instanceof ApiError) return seen;
    return { ...seen, selfBlocking: await selfBlocking(entry, service, endpoints[0]?.name, labelsAt) };
  }
  return Promise.all(entries.map(trace));
}
