// Follows the routes of many entries at once. It only reads.
import { ApiError } from '../../kube/errors.ts';
import { unique } from '../../lib/lists.ts';
import { callsApiServer, type TargetEntry } from '../../plan/model/entry.ts';
import type { CalledPod, Trace } from '../../plan/model/route.ts';
import { serviceName } from '../pods/services.ts';
import type { Survey } from '../pods/survey.ts';
import { askServers, type AskOptions } from './ask.ts';
import { readServices } from './called-services.ts';
import { selfBlocking } from './own-pods.ts';
import { resolve } from './resolve.ts';

/** How far to go beyond the Services and their EndpointSlices. */
export interface TraceOptions extends AskOptions {
  /** Read pods and namespaces, which tell whose pods they are, and whether a webhook exempts its own. */
  readsPods?: boolean;
  /** Have the API server dial each pod that has answered us. */
  asksControlPlane?: boolean;
}

function lookCloser(survey: Survey, pods: CalledPod[], options: TraceOptions): Promise<CalledPod[]> {
  const differ = unique(pods.map(({ answer }) => answer?.chain?.[0].fingerprint ?? answer?.fault)).length > 1;
  const closer = async (pod: CalledPod): Promise<CalledPod> => {
    const { namespace, name, ports, answer } = pod;
    if (name === undefined) return pod;
    const port = options.asksControlPlane && answer?.chain && ports.length === 1 ? ports[0] : undefined;
    const [reach, facts] = await Promise.all([
      port === undefined ? undefined : survey.controlPlane.reach(pod, port, answer?.waited),
      options.readsPods && differ ? survey.facts.ofPod(namespace, name) : undefined,
    ]);
    return { ...pod, reach, facts };
  };
  return Promise.all(pods.map(closer));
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
  const answers = await askServers(survey, [...destinations], options);

  async function trace(entry: E): Promise<Trace<E>> {
    const destination = destinations.get(entry);
    if (!destination) return { entry, obstacles: [], pods: [] };
    const { obstacles, endpoints, externalHost: host } = destination;
    const asked = endpoints.map((endpoint) => ({ ...endpoint, answer: answers.ofEndpoint(entry, endpoint) }));
    // Calls to a URL take another way than the API server's to the pods.
    const pods = await lookCloser(survey, asked, entry.service ? options : { ...options, asksControlPlane: false });
    const external = host === undefined ? undefined : { host, answer: answers.ofHost(entry, host) };
    const seen = { entry, obstacles, pods, external };
    const service = entry.service && readings.get(serviceName(entry.service))?.service;
    if (!service || service instanceof ApiError) return seen;
    const facts = options.readsPods ? survey.facts : undefined;
    return { ...seen, selfBlocking: await selfBlocking(entry, service, endpoints[0]?.name, facts) };
  }
  return Promise.all(entries.map(trace));
}
