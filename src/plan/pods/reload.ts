// Getting the certificate from the Secret into the running servers.
import { covers } from '../../addresses.ts';
import { unique } from '../../lists.ts';
import { podName, type Pod, type Pods, type Workload } from '../../model/observed.ts';
import type { TrustState } from '../../model/trust.ts';
import { isSame, shortId, type Chain } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import { certificateNames, dialledNames } from '../../settings/names.ts';
import type { WorkloadRef } from '../../settings/settings.ts';
import { CLOCK_NOISE, formatTime, MINUTE, SECOND } from '../../time.ts';
import { endOf } from '../serving/acceptance.ts';
import { wantedCas, type Situation } from '../situation.ts';
import type { Finding, Outcome, Step } from '../steps.ts';
import { whyPodRefused } from './readiness.ts';

/** A nudge can reach the kubelet before the new Secret does, so it is repeated. */
const NUDGE_INTERVAL = 2 * SECOND;
const NUDGE_REFUSAL_MEMORY = 10 * MINUTE;
const ROLLOUT_WAIT = 3 * MINUTE;
const DELIVERY_HINT = 'It has yet to load the certificate that a run puts into the Secret.';
const RESTART_HINT =
  'Restart it, make the server reload its certificate, or name its workload in reload.restart (--restart).';

type StalePod = Pod & { chain: Chain };

export function stalePods({ pods }: Pick<Pods, 'pods'>, current: Chain | undefined): StalePod[] {
  return pods.filter((pod): pod is StalePod => !!pod.chain && !pod.terminating && !isSame(pod.chain[0], current?.[0]));
}

/** Tells a pod's owner from the name that its controller gave it, since we may not read pods. */
export function belongsTo({ name: pod = '' }: Pod, { kind, name }: WorkloadRef): boolean {
  const generatedPrefixLimit = 58;
  if (kind === 'statefulset') return pod.startsWith(`${name}-`) && /^\d+$/.test(pod.slice(name.length + 1));
  const prefix = pod.slice(0, -5);
  const start = `${name}-`.slice(0, generatedPrefixLimit);
  if (kind === 'daemonset' || start.length === generatedPrefixLimit) return prefix === start;
  const hash = prefix.length === generatedPrefixLimit ? /^[a-z0-9]+-?$/ : /^[a-z0-9]+-$/;
  return prefix.startsWith(start) && hash.test(prefix.slice(start.length));
}

function graceEnd({ observed, settings }: Situation): number {
  return (observed.serving?.changedAt ?? 0) + settings.reloadGrace;
}

function isDueForNudge({ name = '', chain: served, ready }: Pod, state: TrustState, situation: Situation): boolean {
  const { observed, settings, memory, chain, now } = situation;
  const [last, changedAt] = [memory.nudgedAt.get(name) ?? -Infinity, observed.serving?.changedAt ?? 0];
  if (now < last + NUDGE_INTERVAL) return false;
  if (served && !isSame(served[0], chain?.[0])) return true;
  // Neither a pod that we cannot see nor a new CA in ca.crt shows when it has arrived, so one nudge must do.
  const awaitsCa = settings.peerGrace !== undefined && !wantedCas(state, situation).some((ca) => isUnder(chain, ca));
  return ready && last < changedAt && (!served || awaitsCa);
}

function nudges(state: TrustState, situation: Situation): Step[] {
  const { observed, memory, now } = situation;
  const wasRefused = now < (memory.nudgeRefusedAt ?? -Infinity) + NUDGE_REFUSAL_MEMORY;
  if (wasRefused || now >= graceEnd(situation)) return [];
  const due = observed.pods.pods.filter((pod) => !pod.terminating && isDueForNudge(pod, state, situation));
  const notes = [{ reason: 'StalePod' as const, message: 'Have the kubelet refresh the Secret volume' }];
  return unique(due.flatMap(({ name }) => name ?? [])).map((pod) => ({
    action: 'Nudge',
    object: `Pod/${pod}`,
    pod,
    notes,
  }));
}

/** A person does not wait for the kubelet. `findings` are those of a plan that has nothing else to write. */
export function nudgesForWaits(findings: Finding[], state: TrustState, situation: Situation): Step[] {
  const isWaiting = findings.some(({ awaitsKubelet, waitUntil = 0 }) => awaitsKubelet && waitUntil > situation.now);
  return situation.settings.nudgesWhenWaiting && isWaiting ? nudges(state, situation) : [];
}

function lackedNames(pod: StalePod, names: string[], { chain }: Situation): string[] {
  return names.filter((name) => covers(chain?.[0].names ?? [], name) && !covers(pod.chain[0].names, name));
}

function isRestarted({ restarted }: Workload, { chain }: Situation): boolean {
  return restarted !== undefined && restarted.fingerprint === chain?.[0].fingerprint;
}

function restarts(stale: StalePod[], state: TrustState, situation: Situation): Step[] {
  const { observed, chain, now } = situation;
  if (!chain) return [];
  return observed.pods.workloads.flatMap((workload): Step[] => {
    // A pod that is refused already has nothing to lose by not waiting.
    const isDue = (pod: StalePod): boolean =>
      now >= graceEnd(situation) || !!whyPodRefused(pod.chain, state, situation);
    const pod = stale.find((each) => belongsTo(each, workload) && isDue(each));
    if (!pod || isRestarted(workload, situation)) return [];
    const message = `Roll it: ${podName(pod)} serves superseded certificate ${shortId(pod.chain[0])}`;
    const object = `${workload.kind}/${workload.name}`;
    return [
      {
        action: 'Restart',
        object,
        workload,
        fingerprint: chain[0].fingerprint,
        notes: [{ reason: 'StalePod', message }],
      },
    ];
  });
}

/** Until when `pod` may still move on without anyone's help. */
function patienceWith(pod: StalePod, situation: Situation): number {
  const workload = situation.observed.pods.workloads.find((each) => belongsTo(pod, each));
  if (!workload) return graceEnd(situation);
  if (!workload.restarted || !isRestarted(workload, situation)) return Infinity;
  const { at } = workload.restarted;
  return at > situation.now + CLOCK_NOISE ? 0 : at + ROLLOUT_WAIT;
}

/** Waits for a pod to serve the new names, since Helm is about to point the targets at them. */
function beforeRelease(pod: StalePod, situation: Situation): Finding | undefined {
  const lacked = lackedNames(pod, certificateNames(situation.settings), situation);
  const { serving } = situation.observed;
  if (lacked.length === 0 || serving?.isFirst) return undefined;
  // With someone else's certificate we cannot tell whether the release is about to mount another Secret.
  const dialled = serving?.issuedByUs && lackedNames(pod, dialledNames(situation.settings), situation).length > 0;
  const message = `Pod ${podName(pod)} does not serve ${lacked.join(', ')} yet. ${RESTART_HINT}`;
  return { level: dialled ? 'error' : 'warning', reason: 'StalePod', message, waitUntil: patienceWith(pod, situation) };
}

function afterRelease(pod: StalePod, state: TrustState, situation: Situation): Finding {
  const { settings, phase, now } = situation;
  const patience = patienceWith(pod, situation);
  const refused = pod.ready && whyPodRefused(pod.chain, state, situation);
  if (refused) {
    const waitUntil = phase.waitsOutRefusedPods ? Infinity : patience;
    const message = `Pod ${podName(pod)} is refused: ${refused}. ${now < patience ? DELIVERY_HINT : RESTART_HINT}`;
    return { level: 'error', reason: 'PodRefused', message, waitUntil, awaitsKubelet: true };
  }
  const end = endOf(pod.chain, state);
  const serves = `Pod ${podName(pod)} still serves certificate ${shortId(pod.chain[0])}, which expires at ${formatTime(end)}.`;
  if (now < patience) {
    const hasWorkLeft = phase.waitsForReload && (settings.nudge || settings.restart.length > 0);
    const waitUntil = hasWorkLeft ? patience : undefined;
    return { level: 'info', reason: 'StalePod', message: serves, waitUntil, awaitsKubelet: true };
  }
  const urgent = now >= end - settings.certificate.renewBefore && phase.failsOnExpiringPod;
  return { level: urgent ? 'error' : 'warning', reason: 'StalePod', message: `${serves} ${RESTART_HINT}` };
}

/** Reports pods that have the Secret's certificate and are still refused, such as for leaving out its intermediates. */
function misserving(state: TrustState, situation: Situation): Finding[] {
  if (situation.phase.toleratesRefusedPods) return [];
  return situation.observed.pods.pods.flatMap((pod): Finding[] => {
    const isCurrent = pod.ready && isSame(pod.chain?.[0], situation.chain?.[0]);
    const refused = isCurrent && whyPodRefused(pod.chain, state, situation);
    const message = `Pod ${podName(pod)} serves the Secret's certificate, but is refused: ${refused || ''}. Have it send the whole chain.`;
    return refused ? [{ level: 'error', reason: 'PodRefused', message, waitUntil: graceEnd(situation) }] : [];
  });
}

export function planReload(state: TrustState, situation: Situation): Outcome {
  const stale = stalePods(situation.observed.pods, situation.chain);
  const judge = (pod: StalePod): Finding | undefined =>
    situation.phase.toleratesRefusedPods ? beforeRelease(pod, situation) : afterRelease(pod, state, situation);
  return {
    steps: [...(situation.settings.nudge ? nudges(state, situation) : []), ...restarts(stale, state, situation)],
    findings: [...stale.flatMap((pod) => judge(pod) ?? []), ...misserving(state, situation)],
  };
}
