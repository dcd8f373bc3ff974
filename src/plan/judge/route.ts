// From what was seen on a route to its findings. A pod is compared with the others before it is blamed.
import { hostAndPort } from '../../lib/addresses.ts';
import { someOf } from '../../lib/lists.ts';
import { commandLine } from '../../lib/shell.ts';
import { SECOND } from '../../lib/time.ts';
import { callsApiServer, type TargetEntry } from '../model/entry.ts';
import { isAboutTrust, type Finding } from '../model/finding.ts';
import { podName } from '../model/observed.ts';
import type { CalledPod, Route, Server, Trace } from '../model/route.ts';
import { bundleExpiry, judgeBundle, type Moment } from './chain.ts';
import { judgeFault, judgeShown, unseenHost, unseenPod } from './server.ts';
import { selectorText, strangersAmong, type Strangers } from './strangers.ts';

/** Certificates that start this close together are of one age. */
const SAME_AGE = 2 * SECOND;

export const isTrusted = ({ chain, finding }: Server): boolean =>
  chain !== undefined && (!finding || finding.level === 'warning');

export const servesNewerThan = (one: Server, other: Server): boolean =>
  (one.chain?.[0].notBefore ?? NaN) > (other.chain?.[0].notBefore ?? NaN) + SAME_AGE;

function asStranger({ apartBy }: Strangers, { facts }: CalledPod): Finding {
  const workload = facts?.owner ? `${facts.owner.kind} ${facts.owner.name}` : 'another workload';
  return {
    level: 'error',
    reason: 'SelectorTooWide',
    message: `the Service's selector also takes in ${workload}, which does not serve this webhook`,
    fix: apartBy
      ? `Add ${selectorText(apartBy)} to the Service's selector: only the webhook's own pods have that.`
      : "No lasting label tells the pods apart. Give the webhook's pods one, and then add it to the Service's selector.",
  };
}

/** Where other pods are trusted, either this one has not loaded their certificate, or they have yet to load its. */
function besideTrusted(server: Server, finding: Finding, trusted: Server[]): Finding {
  if (finding.reason !== 'Expired' && trusted.every((other) => servesNewerThan(server, other))) {
    const message = `${finding.message}. It is newer than the others' certificate, so restarting them would spread that`;
    return { ...finding, message };
  }
  const { name, namespace = '' } = server.pod ?? {};
  const restart = name ? `: "${commandLine(['kubectl', '-n', namespace, 'delete', 'pod', name])}"` : '';
  const isOlder = trusted.every((other) => servesNewerThan(other, server));
  const message = `it serves ${isOlder ? 'an older' : 'another'} certificate than the others: ${finding.message}`;
  const fix = `Restart it${restart}. A server that does not reload its certificate needs that after each renewal.`;
  return { level: 'error', reason: 'StalePod', message, fix };
}

const LISTENS_LATER =
  'Other pods answer on that port, so the targetPort is right. This one is ready before it listens, or listens only ' +
  'while it leads. Make its readiness probe check that port, or run one replica.';

function compared(server: Server, all: Server[], strangers: Strangers | undefined): Finding | undefined {
  const { finding, pod, answer } = server;
  if (pod && strangers?.pods.includes(pod)) return asStranger(strangers, pod);
  if (finding?.level !== 'error') return finding;
  if (answer?.fault === 'closed' && all.some(({ chain }) => chain)) return { ...finding, fix: LISTENS_LATER };
  const trusted = all.filter(isTrusted);
  return trusted.length > 0 && isAboutTrust(finding.reason) ? besideTrusted(server, finding, trusted) : finding;
}

function judgePods({ entry, pods }: Trace, moment: Moment): Server[] {
  const alone = pods.map((pod): Server => {
    const { answer } = pod;
    const judged = judgeShown(entry, answer, moment) ?? { finding: judgeFault(answer) ?? unseenPod(answer) };
    return { name: podName(pod), isPod: pod.name !== undefined, pod, answer, ...judged };
  });
  const strangers = strangersAmong(pods, entry);
  return alone.map((server) => ({ ...server, finding: compared(server, alone, strangers) }));
}

function judgeHost({ entry, pods, external }: Trace, moment: Moment): Server[] {
  if (!external) return [];
  const { host, answer } = external;
  const identity = { name: host, isPod: false, answer };
  const shown = judgeShown(entry, answer, moment);
  if (shown) return [{ ...identity, ...shown }];
  // The way to it may be open to the API server alone.
  if (pods.length > 0) return [{ ...identity, finding: { ...unseenHost(answer), level: 'warning' } }];
  return [{ ...identity, finding: judgeFault(answer) ?? unseenHost(answer) }];
}

/** These pods have answered us, and do not answer the API server. */
function blockedPath(pods: CalledPod[]): Finding | undefined {
  const blocked = pods.filter(({ reach }) => reach && ['dropped', 'refused', 'unroutable'].includes(reach.is));
  const [first] = blocked;
  if (!first?.reach) return undefined;
  const { reach, address, ports } = first;
  const [port = 0] = ports;
  const which = `${blocked.length > 1 ? 'pods' : 'pod'} ${someOf(blocked.map(podName))}`;
  const outcome = `when the API server dials ${hostAndPort(address, port)}, ${reach.why ?? ''}`;
  return {
    level: 'error',
    reason: 'PathBlocked',
    message: `the path from the control plane to ${which} is blocked: the server is up, but ${outcome}`,
    fix:
      `Let the control plane reach the pods' TCP port ${port} in the firewall, the security group or the NetworkPolicy. ` +
      "If it has no route to the pods' network, run them with hostNetwork.",
    stalls: reach.is === 'dropped',
  };
}

function unavailability({ unavailable, target }: TargetEntry): Finding | undefined {
  if (unavailable === undefined) return undefined;
  return {
    level: 'error',
    reason: 'Unavailable',
    message: `the API server holds it to be unavailable (${unavailable})`,
    fix:
      "Read the server's log, and check that the control plane can reach its port, by a Service with a cluster IP. " +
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
    blockedPath(trace.pods),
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
