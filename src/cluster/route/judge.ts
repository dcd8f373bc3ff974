// From what each server answered to the problems of a route. No I/O.
import { podName } from '../../plan/model/observed.ts';
import type { Endpoint } from '../pods/endpoints.ts';
import type { Answer, Fault } from '../pods/probe.ts';
import { isAboutTrust, type Problem } from './problems.ts';
import type { Destination } from './resolve.ts';
import type { Route, Server, TargetEntry } from './route.ts';
import { bundleExpiry, bundleProblem, judgeChain, type Moment } from './trust.ts';

/** What the servers of a destination answered. Undefined for one that was not to be asked. */
export interface Answers {
  ofEndpoint(endpoint: Endpoint): Answer | undefined;
  ofHost(host: string): Answer | undefined;
}

const FAULTS: Record<Fault, Pick<Problem, 'reason' | 'fix'>> = {
  closed: {
    reason: 'PortClosed',
    fix: 'Call the port on which the server listens. In a Service, that is the targetPort.',
  },
  localhostOnly: { reason: 'PortClosed', fix: 'Have the server listen on all addresses, such as 0.0.0.0.' },
  notTls: {
    reason: 'NotTls',
    fix: 'Switch TLS on in the server, or call its TLS port. In a Service, that is the targetPort.',
  },
  noHandshake: {
    reason: 'NotAnswering',
    fix: "Read the server's log. It must have loaded a certificate, and speak TLS 1.3, or 1.2 with ECDHE.",
  },
};

const cannotSee = (answer: Answer | undefined): string =>
  `cannot see what it serves (${answer?.error ?? 'probing is switched off'})`;

function faultProblem(answer: Answer = {}): Problem | undefined {
  const { fault, error = '' } = answer;
  if (!fault) return undefined;
  const causes = {
    closed: `its port is closed, so a caller ${cannotSee(answer)}`,
    noHandshake: `the TLS handshake fails: ${error}`,
    localhostOnly: error,
    notTls: error,
  };
  return { level: 'error', cause: causes[fault], ...FAULTS[fault] };
}

function unseenPod(answer: Answer | undefined): Problem {
  const fix = answer?.isForbidden
    ? 'Ask for that right, or run this inside the cluster.'
    : "Run this in the pods' network, or where port-forward works.";
  return { level: 'unknown', reason: 'PodUnseen', cause: cannotSee(answer), fix };
}

function unseenHost(answer: Answer | undefined): Problem {
  const [cause, fix] = answer
    ? [cannotSee(answer), 'Run this from a machine that reaches it as the API server does.']
    : ['it is outside the cluster, and was not asked what it serves', 'Run audit with --probe-urls to connect to it.'];
  return { level: 'unknown', reason: 'UrlUnseen', cause, fix };
}

/** Where other pods are trusted, the certificate and the bundle are right, and this pod has not loaded it. */
function asStale(server: Server, { namespace }: Endpoint): Server {
  const { name, isPod, problem } = server;
  if (problem?.level !== 'error' || !isAboutTrust(problem.reason)) return server;
  const restart = isPod ? `Restart it: "kubectl -n ${namespace} delete pod ${name}".` : 'Restart it.';
  const cause = `it serves a stale certificate, unlike the others: ${problem.cause}`;
  const fix = `${restart} A server that does not reload its certificate needs that after each renewal.`;
  return { ...server, problem: { level: 'error', reason: 'StalePod', cause, fix } };
}

function judgePods(entry: TargetEntry, endpoints: Endpoint[], answers: Answers, moment: Moment): Server[] {
  const judged = endpoints.map((endpoint) => {
    const answer = answers.ofEndpoint(endpoint);
    const identity = { name: podName(endpoint), isPod: endpoint.name !== undefined };
    const server: Server = answer?.chain
      ? { ...identity, ...judgeChain(entry, answer.chain, moment) }
      : { ...identity, problem: faultProblem(answer) ?? unseenPod(answer) };
    return { endpoint, server };
  });
  const isAnyTrusted = judged.some(({ server: { problem } }) => !problem || problem.level === 'warning');
  return judged.map(({ endpoint, server }) => (isAnyTrusted ? asStale(server, endpoint) : server));
}

function judgeHost(entry: TargetEntry, destination: Destination, answers: Answers, moment: Moment): Server[] {
  const { externalHost, endpoints } = destination;
  if (externalHost === undefined) return [];
  const answer = answers.ofHost(externalHost);
  const identity = { name: externalHost, isPod: false };
  if (answer?.chain) return [{ ...identity, ...judgeChain(entry, answer.chain, moment) }];
  // The way to it may be open to the API server alone.
  if (endpoints.length > 0) return [{ ...identity, problem: { ...unseenHost(answer), level: 'warning' } }];
  return [{ ...identity, problem: faultProblem(answer) ?? unseenHost(answer) }];
}

function unavailability({ unavailable, target }: TargetEntry): Problem | undefined {
  if (unavailable === undefined) return undefined;
  return {
    level: 'error',
    reason: 'Unavailable',
    cause: `the API server holds it to be unavailable (${unavailable})`,
    fix:
      "Read the server's log, and check that the control plane can reach its port. " +
      `The API server checks again by itself: see "kubectl get apiservice ${target.name}".`,
  };
}

/** No call fails where none is made. But the API server serves no CRD whose caBundle it cannot read, unless it is blank. */
function whileIdle(problem: Problem, { caBundle }: TargetEntry): Problem {
  const blocksCrd = problem.reason === 'BundleUnreadable' && atob(caBundle).trim() !== '';
  return problem.level === 'error' && !blocksCrd ? { ...problem, level: 'warning' } : problem;
}

export function judgeRoute<E extends TargetEntry>(
  entry: E,
  destination: Destination,
  answers: Answers,
  moment: Moment,
): Route<E> {
  const servers = [
    ...judgePods(entry, destination.endpoints, answers, moment),
    ...judgeHost(entry, destination, answers, moment),
  ];
  const isChainSeen = servers.some(({ chain }) => chain);
  const problems = [
    ...destination.problems,
    bundleProblem(entry),
    isChainSeen ? undefined : bundleExpiry(entry, moment),
  ].filter((problem) => problem !== undefined);
  // The condition mostly repeats an error in vaguer words.
  const hasError = [...problems, ...servers.map(({ problem }) => problem)].some((each) => each?.level === 'error');
  const unavailable = hasError ? undefined : unavailability(entry);
  if (!entry.isIdle) return { entry, problems: unavailable ? [unavailable, ...problems] : problems, servers };
  const asIdle = (problem: Problem): Problem => whileIdle(problem, entry);
  const idleServers = servers.map((server) => ({ ...server, problem: server.problem && asIdle(server.problem) }));
  return { entry, problems: problems.map(asIdle), servers: idleServers };
}
