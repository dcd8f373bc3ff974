// Observes the release's pods, the workloads that may be restarted, and the routes that lead to them.
import { isIP } from 'node:net';
import type { Endpoint } from '../cluster/pods/endpoints.ts';
import { probeWithin } from '../cluster/pods/probe.ts';
import { listEndpoints } from '../cluster/pods/services.ts';
import { Survey } from '../cluster/pods/survey.ts';
import { PodViewer } from '../cluster/pods/viewer.ts';
import { readWorkload } from '../cluster/pods/workloads.ts';
import { traceRoutes } from '../cluster/route/trace.ts';
import { ApiError } from '../kube/errors.ts';
import { isSame, type Chain } from '../pki/certificate.ts';
import { isUnder } from '../pki/chain.ts';
import type { ServiceRef } from '../plan/model/entry.ts';
import {
  certificateIn,
  type Observed,
  type Pod,
  type Pods,
  type UnreadWorkload,
  type Workload,
} from '../plan/model/observed.ts';
import type { Answer } from '../plan/model/route.ts';
import { trustedCas } from '../plan/model/record.ts';
import { awaitsRegistration } from '../plan/optional/registration.ts';
import { stalePods } from '../plan/pods/stale.ts';
import { waitsForWebhook, type RunRequest } from '../plan/situation.ts';
import { ownedTargets } from '../plan/targets/ownership.ts';
import { entriesOfTargets } from '../plan/targets/routes.ts';
import { serviceHost } from '../settings/names.ts';
import { perCertificate, type Settings } from '../settings/settings.ts';
import type { Release } from './release.ts';

/** The main Service first, then the additional ones and any that a target still calls. */
function servicesInUse(observed: Observed, settings: Settings): [ServiceRef, ...ServiceRef[]] {
  const { namespace, additionalServices } = settings;
  const called = ownedTargets(observed, settings)
    .flatMap(({ entries }) => entries.flatMap(({ service }) => service ?? []))
    .filter((service) => service.namespace === namespace);
  const refOf = (name: string): ServiceRef =>
    called.find((service) => service.name === name) ?? { namespace, name, port: 443 };
  const main = refOf(settings.service);
  const others = new Map(
    [...additionalServices.map(refOf), ...called].map((each) => [`${each.name}:${each.port}`, each]),
  );
  others.delete(`${main.name}:${main.port}`);
  return [main, ...others.values()];
}

/** Kept beside each release, for as long as it is. */
const viewers = new WeakMap<Release, PodViewer>();

function viewerOf(release: Release): PodViewer {
  const { client, settings, deadline, log } = release;
  const { isByHand = false } = settings.role;
  const options = {
    // `watch` has no deadline. Like the Jobs, it keeps to the rights that the chart grants.
    mayForward: isByHand && deadline.remaining !== Infinity,
    isOutside: isByHand && !client.transport.isInCluster,
    log,
  };
  const viewer = viewers.get(release) ?? new PodViewer(client, options);
  viewers.set(release, viewer);
  return viewer;
}

export const newSurvey = (release: Release): Survey => new Survey(release.client, viewerOf(release));

/** It is a serving Secret's, or under one of the release's CAs. */
export function isOfRelease(chain: Chain, observed: Observed, settings: Settings): boolean {
  const inBundles = ownedTargets(observed, settings).flatMap(({ entries }) => entries.flatMap(({ cas }) => cas));
  return (
    observed.certificates.some(({ serving }) => isSame(chain[0], serving?.chain?.[0])) ||
    [...trustedCas(observed.record), ...inBundles].some((ca) => isUnder(chain, ca))
  );
}

async function probePods(
  settings: Settings,
  survey: Survey,
  observed: Observed,
  endpoints: Endpoint[],
): Promise<Pick<Pods, 'pods' | 'unlisted'>> {
  const questions = endpoints.map((endpoint) => ({
    endpoint,
    host: serviceHost({ ...settings, service: endpoint.service }),
    isExpected: (chain: Chain) => isOfRelease(chain, observed, settings),
  }));
  if (settings.probePods) await survey.ask(questions);
  const pods = questions.map((question): Pod => {
    const { name, address, service, ready, terminating } = question.endpoint;
    const { chain, error, fault } = survey.answerTo(question) ?? { error: 'probing is switched off' };
    return { name, address, service, ready, terminating, chain, error, fault };
  });
  return survey.doubt ? { pods, unlisted: survey.doubt } : { pods };
}

/** What a Service serves that is out of our reach: the same as its pods, once kube-proxy has had time to learn of them. */
function serviceByItsPods({ now }: Release, settings: Settings, pods: Pod[], endpoints: Endpoint[]): Answer {
  const isBehindIt = ({ service, ready }: Pod): boolean => ready && service === settings.service;
  // The time is cut to whole seconds, and comes from a node's clock.
  const age = now() - Math.max(...endpoints.filter(isBehindIt).map(({ changedAt }) => changedAt));
  if (Math.abs(age) < settings.settle) return { error: 'its pods have only just changed' };
  const { chain, error } = pods.find(isBehindIt) ?? {};
  return { chain, error };
}

/** Probes the Service by its address, which needs no cluster DNS, and shows that kube-proxy has caught up. */
async function probeService(
  release: Release,
  survey: Survey,
  ref: ServiceRef,
  isCalled: boolean,
  byItsPods: () => Answer,
): Promise<Answer> {
  const { client } = release;
  const { clusterIP = '', ports = [] } = (await survey.services.service(ref))?.spec ?? {};
  const port = ports.find((each) => each.port === ref.port)?.port ?? (isCalled ? undefined : ports[0]?.port);
  if (!isIP(clusterIP)) return { error: 'it has no cluster IP' };
  if (!port) return { error: `it has no port ${ref.port}` };
  return viewerOf(release).isByForwardOnly
    ? byItsPods()
    : probeWithin(client, clusterIP, port, serviceHost({ ...ref, service: ref.name }));
}

/** One that cannot be read is only reported: the certificate is renewed without it. */
async function readWorkloads(
  { client }: Release,
  settings: Settings,
): Promise<Pick<Pods, 'workloads' | 'unreadWorkloads'>> {
  const workloads: Workload[] = [];
  const unreadWorkloads: UnreadWorkload[] = [];
  for (const ref of settings.restart) {
    try {
      const workload = await readWorkload(client, settings.namespace, ref);
      const why = `Namespace ${settings.namespace} does not have it. Correct reload.restart (--restart).`;
      if (workload) workloads.push(workload);
      else unreadWorkloads.push({ ...ref, reason: 'Missing', why });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      unreadWorkloads.push({ ...ref, reason: error.status === 403 ? 'Forbidden' : 'Unreachable', why: error.message });
    }
  }
  return { workloads, unreadWorkloads };
}

/** `settings` are those of one certificate. */
async function observeServers(
  release: Release,
  settings: Settings,
  survey: Survey,
  observed: Observed,
  request: RunRequest,
): Promise<Pods> {
  if (!settings.service)
    return {
      pods: [],
      unlisted: `Secret ${settings.secret} has no Service`,
      ...(await readWorkloads(release, settings)),
    };
  const services = servicesInUse(observed, settings);
  let endpoints: Endpoint[] | undefined;
  try {
    endpoints = await listEndpoints(survey.services, services);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { pods: [], workloads: [], unlisted: error.message };
  }
  if (!endpoints) return { pods: [], workloads: [], unlisted: `Service ${settings.service} has no EndpointSlices` };
  const seen = await probePods(settings, survey, observed, endpoints);
  const { pods } = seen;
  const byItsPods = (): Answer => serviceByItsPods(release, settings, pods, endpoints);
  const isAwaited = waitsForWebhook({ settings, request }) || observed.targets.some(awaitsRegistration);
  const isCalled = ownedTargets(observed, settings).some(({ entries }) =>
    entries.some(({ service }) => service === services[0]),
  );
  const mayAnswer = isAwaited && settings.probePods && pods.some(({ ready }) => ready);
  return {
    ...seen,
    throughService: mayAnswer ? await probeService(release, survey, services[0], isCalled, byItsPods) : undefined,
    ...(stalePods(seen, certificateIn(observed, settings).serving?.chain).length > 0
      ? await readWorkloads(release, settings)
      : { workloads: [] }),
  };
}

/** Those of each certificate. A caller that goes on to follow routes passes the `survey`, so that both rest on the same answers. */
export async function observePods(
  release: Release,
  observed: Observed,
  request: RunRequest = {},
  survey = newSurvey(release),
): Promise<Pods[]> {
  const all: Pods[] = [];
  for (const settings of perCertificate(release.settings)) {
    const pods = await observeServers(release, settings, survey, observed, request);
    const entries = settings.role.followsHelm
      ? entriesOfTargets(observed, settings).filter(({ service }) => service)
      : undefined;
    all.push({ ...pods, traces: entries && (await traceRoutes(survey, entries)) });
  }
  return all;
}
