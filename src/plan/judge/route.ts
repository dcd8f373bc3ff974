// From what was seen on a route to its findings.
import { callsApiServer, type TargetEntry } from '../model/entry.ts';
import { isAboutTrust, type Finding } from '../model/finding.ts';
import { podName } from '../model/observed.ts';
import type { Answer, CalledPod, Fault, Route, Server, Trace } from '../model/route.ts';
import { bundleExpiry, judgeBundle, judgeChain, type Moment } from './chain.ts';

const FAULTS: Record<Fault, Pick<Finding, 'reason' | 'fix'>> = {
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

function judgeFault(answer: Answer = {}): Finding | undefined {
  const { fault, error = '' } = answer;
  if (!fault) return undefined;
  const messages = {
    closed: `its port is closed, so a caller ${cannotSee(answer)}`,
    noHandshake: `the TLS handshake fails: ${error}`,
    localhostOnly: error,
    notTls: error,
  };
  return { level: 'error', message: messages[fault], ...FAULTS[fault] };
}

function unseenPod(answer: Answer | undefined): Finding {
  const fix = answer?.isForbidden
    ? 'Ask for that right, or run this inside the cluster.'
    : "Run this in the pods' network, or where port-forward works.";
  return { level: 'unknown', reason: 'PodUnseen', message: cannotSee(answer), fix };
}

function unseenHost(answer: Answer | undefined): Finding {
  const [message, fix] = answer
    ? [cannotSee(answer), 'Run this from a machine that reaches it as the API server does.']
    : ['it is outside the cluster, and was not asked what it serves', 'Run audit with --probe-urls to connect to it.'];
  return { level: 'unknown', reason: 'UrlUnseen', message, fix };
}

/** Where other pods are trusted, the certificate and the bundle are right, and this pod has not loaded it. */
function asStale(server: Server, { namespace }: CalledPod): Server {
  const { name, isPod, finding } = server;
  if (finding?.level !== 'error' || !isAboutTrust(finding.reason)) return server;
  const restart = isPod ? `Restart it: "kubectl -n ${namespace} delete pod ${name}".` : 'Restart it.';
  const message = `it serves a stale certificate, unlike the others: ${finding.message}`;
  const fix = `${restart} A server that does not reload its certificate needs that after each renewal.`;
  return { ...server, finding: { level: 'error', reason: 'StalePod', message, fix } };
}

function judgePods({ entry, pods }: Trace, moment: Moment): Server[] {
  const judged = pods.map((pod) => {
    const { answer } = pod;
    const identity = { name: podName(pod), isPod: pod.name !== undefined };
    const server: Server = answer?.chain
      ? { ...identity, ...judgeChain(entry, answer.chain, moment) }
      : { ...identity, finding: judgeFault(answer) ?? unseenPod(answer) };
    return { pod, server };
  });
  const isAnyTrusted = judged.some(({ server: { finding } }) => !finding || finding.level === 'warning');
  return judged.map(({ pod, server }) => (isAnyTrusted ? asStale(server, pod) : server));
}

function judgeHost({ entry, pods, external }: Trace, moment: Moment): Server[] {
  if (!external) return [];
  const { host, answer } = external;
  const identity = { name: host, isPod: false };
  if (answer?.chain) return [{ ...identity, ...judgeChain(entry, answer.chain, moment) }];
  // The way to it may be open to the API server alone.
  if (pods.length > 0) return [{ ...identity, finding: { ...unseenHost(answer), level: 'warning' } }];
  return [{ ...identity, finding: judgeFault(answer) ?? unseenHost(answer) }];
}

function unavailability({ unavailable, target }: TargetEntry): Finding | undefined {
  if (unavailable === undefined) return undefined;
  return {
    level: 'error',
    reason: 'Unavailable',
    message: `the API server holds it to be unavailable (${unavailable})`,
    fix:
      "Read the server's log, and check that the control plane can reach its port. " +
      `The API server checks again by itself: see "kubectl get apiservice ${target.name}".`,
  };
}

/** No call fails where none is made. But the API server serves no CRD whose caBundle it cannot read, unless it is blank. */
function whileIdle(finding: Finding, { caBundle }: TargetEntry): Finding {
  const blocksCrd = finding.reason === 'BundleUnreadable' && atob(caBundle).trim() !== '';
  return finding.level === 'error' && !blocksCrd ? { ...finding, level: 'warning' } : finding;
}

export function judgeRoute<E extends TargetEntry>(trace: Trace<E>, moment: Moment): Route<E> {
  const { entry, obstacles, selfBlocking } = trace;
  if (callsApiServer(entry)) return { entry, findings: [], servers: [] };
  const servers = [...judgePods(trace, moment), ...judgeHost(trace, moment)];
  const isChainSeen = servers.some(({ chain }) => chain);
  const findings = [
    ...obstacles,
    judgeBundle(entry),
    isChainSeen ? undefined : bundleExpiry(entry, moment),
    selfBlocking,
  ].filter((finding) => finding !== undefined);
  // The condition mostly repeats an error in vaguer words.
  const hasError = [...findings, ...servers.map(({ finding }) => finding)].some((each) => each?.level === 'error');
  const unavailable = hasError ? undefined : unavailability(entry);
  if (!entry.isIdle) return { entry, findings: unavailable ? [unavailable, ...findings] : findings, servers };
  const asIdle = (finding: Finding): Finding => whileIdle(finding, entry);
  const idleServers = servers.map((server) => ({ ...server, finding: server.finding && asIdle(server.finding) }));
  return { entry, findings: findings.map(asIdle), servers: idleServers };
}
