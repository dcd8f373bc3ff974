// Tries what a broken route might have been meant to be. Only a change that is seen to work becomes a command.
import { endpointsOf, tcpPortOf, type Endpoint, type Service } from '../../cluster/pods/endpoints.ts';
import type { Survey } from '../../cluster/pods/survey.ts';
import { traceRoutes } from '../../cluster/route/trace.ts';
import { unlessRefused } from '../../kube/errors.ts';
import { covers } from '../../lib/addresses.ts';
import { unique } from '../../lib/lists.ts';
import { selects, type Labels } from '../../lib/selectors.ts';
import { isTrusted, judgeRoute } from '../../plan/judge/route.ts';
import { verdictOf } from '../../plan/judge/verdict.ts';
import type { ServiceRef, TargetEntry } from '../../plan/model/entry.ts';
import type { PodFacts, Route } from '../../plan/model/route.ts';
import { serviceHost } from '../../settings/names.ts';

const MOST_TRIED = 20;
const LIKELY_PORT = /webhook|admission|https/;

/** A change is offered only where there is no doubt which. */
const theOnly = <T>(items: T[]): T | undefined => (items.length === 1 ? items[0] : undefined);

async function routesBy(survey: Survey, entry: TargetEntry, refs: ServiceRef[], now: number): Promise<Route[]> {
  const changed = refs.slice(0, MOST_TRIED).map((service) => {
    const host = serviceHost({ service: service.name, namespace: service.namespace });
    return { ...entry, service, host, port: service.port, isIdle: false, unavailable: undefined };
  });
  const traces = await traceRoutes(survey, changed, { probesPods: true });
  return traces.map((trace) => judgeRoute(trace, { now, expiresWithin: 0 }));
}

/** Another Service counts only if the entry's own caBundle vouches for all its pods. */
export async function tryServices(
  survey: Survey,
  entry: TargetEntry,
  refs: ServiceRef[],
  now: number,
): Promise<ServiceRef | undefined> {
  if (entry.skipsVerification) return undefined;
  const routes = await routesBy(survey, entry, refs, now);
  const working = routes.filter(
    (route) => verdictOf(route) !== 'error' && route.servers.length > 0 && route.servers.every(isTrusted),
  );
  return theOnly(working)?.entry.service;
}

const isForEntry = (names: readonly string[] | undefined, { host, skipsVerification }: TargetEntry): boolean =>
  names !== undefined && (skipsVerification || covers(names, host));

/** Another port of the same Service, at which every pod shows a certificate for it. */
export async function tryServicePorts(
  survey: Survey,
  entry: TargetEntry,
  ref: ServiceRef,
  service: Service,
): Promise<ServiceRef | undefined> {
  const others = (service.spec.ports ?? []).filter(({ port }) => port !== ref.port && tcpPortOf(service, port));
  const routes = await routesBy(
    survey,
    entry,
    others.map(({ port }) => ({ ...ref, port })),
    0,
  );
  const serving = routes.filter(
    ({ servers }) => servers.length > 0 && servers.every(({ chain }) => isForEntry(chain?.[0].names, entry)),
  );
  return theOnly(serving)?.entry.service;
}

async function allServe(survey: Survey, entry: TargetEntry, endpoints: Endpoint[]): Promise<boolean[]> {
  const questions = endpoints.map((endpoint) => ({ endpoint, host: entry.host }));
  await survey.ask(questions);
  return questions.map((question) => isForEntry(survey.answerTo(question)?.chain?.[0].names, entry));
}

/** A port of the ready pods, at which each shows a certificate for the entry. */
export async function tryTargetPorts(
  survey: Survey,
  entry: TargetEntry,
  ref: ServiceRef,
  pods: PodFacts[],
): Promise<number | undefined> {
  const slices = (await survey.services.slices(ref, []).catch(unlessRefused)) ?? [];
  const endpoints = endpointsOf(slices).filter(({ ready }) => ready);
  if (endpoints.length === 0) return undefined;
  const known = pods.flatMap(({ ports }) => ports);
  const numbers = unique(known.map(({ number }) => number)).slice(0, MOST_TRIED);
  const tried = await Promise.all(
    numbers.map((port) =>
      allServe(
        survey,
        entry,
        endpoints.map((endpoint) => ({ ...endpoint, ports: [port] })),
      ),
    ),
  );
  const serving = numbers.filter((_, index) => tried[index]?.every(Boolean));
  // A port for metrics may have the same certificate.
  const isLikely = (port: number): boolean =>
    known.some(({ name = '', number }) => number === port && LIKELY_PORT.test(name));
  return theOnly(serving) ?? theOnly(serving.filter(isLikely));
}

/** For a selector that matches no pod: its keys, with the values of the pods that show a certificate for the entry. */
export async function trySelectors(
  survey: Survey,
  entry: TargetEntry,
  ref: ServiceRef,
  service: Service,
): Promise<Labels | undefined> {
  const keys = Object.keys(service.spec.selector ?? {});
  const { targetPort = ref.port } = tcpPortOf(service, ref.port) ?? {};
  const pods = await survey.facts.ofAllPods(ref.namespace);
  const candidates = pods.flatMap((pod) => {
    const port =
      typeof targetPort === 'number' ? targetPort : pod.ports.find(({ name }) => name === targetPort)?.number;
    const isNear = pod.isReady && keys.some((key) => Object.hasOwn(pod.labels, key));
    return isNear && port !== undefined ? [{ pod, port }] : [];
  });
  if (entry.skipsVerification || candidates.length > MOST_TRIED) return undefined;
  const state = {
    namespace: ref.namespace,
    service: ref.name,
    ready: true,
    serving: true,
    terminating: false,
    changedAt: 0,
  };
  const endpoints = candidates.map(({ pod: { name, address = '' }, port }) => ({
    ...state,
    name,
    address,
    ports: [port],
  }));
  const serves = await allServe(survey, entry, endpoints);
  const own = candidates.filter((_, index) => serves[index]).map(({ pod }) => pod);
  const shared = Object.entries(own[0]?.labels ?? {}).filter(
    ([key, value]) => keys.includes(key) && own.every(({ labels }) => labels[key] === value),
  );
  const matchLabels = Object.fromEntries(shared);
  const takesInOthers = pods.some((pod) => !own.includes(pod) && selects({ matchLabels }, pod.labels));
  return shared.length === 0 || takesInOthers ? undefined : matchLabels;
}
