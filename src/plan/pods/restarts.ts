// Whether, and when, a workload is rolled for a pod that does not reload.
import { CLOCK_NOISE, formatTime, MINUTE } from '../../lib/time.ts';
import { shortId } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import { certificateNames } from '../../settings/names.ts';
import { judgePod, judgeServed } from '../judge/pod.ts';
import { podName, type Pod, type Workload } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import { endOf } from '../serving/acceptance.ts';
import { calledNames } from '../serving/names.ts';
import type { CertificateSituation } from '../situation.ts';
import type { Step } from '../steps.ts';
import { wasRefused, workloadName } from './refusals.ts';
import { belongsTo, graceEnd, lackedNames, LAST_RUNS, timeForRuns, type StalePod } from './stale.ts';

const ROLLOUT_WAIT = 3 * MINUTE;

/** What becomes of a stale pod. `advice` is for when it has had its time. */
export type Restart =
  | { is: 'none'; advice: string }
  | { is: 'held'; at: number; advice: string }
  | { is: 'coming'; at: number; workload: Workload; advice: string }
  | { is: 'made'; awaitedUntil: number; advice: string };

const UNNAMED: Restart = {
  is: 'none',
  advice: 'Restart it, make the server reload its certificate, or name its workload in reload.restart (--restart).',
};

function byHand({ name = '' }: Pod, why: string, { settings }: CertificateSituation): string {
  return `Restart it with "kubectl -n ${settings.namespace} delete pod ${name}", since ${why}.`;
}

function whyFrozen({ name = '' }: Pod, { frozen }: Workload): string | undefined {
  const ordinal = Number(name.slice(name.lastIndexOf('-') + 1));
  return frozen?.belowOrdinal !== undefined && ordinal >= frozen.belowOrdinal ? undefined : frozen?.why;
}

/** Until when a rollout that is moving may replace the pod. One that never ends must leave runs that can fail. */
function rolloutEnd({ movedAt = -Infinity }: Workload, end: number, { settings }: CertificateSituation): number {
  return Math.min(movedAt + ROLLOUT_WAIT, end - timeForRuns(LAST_RUNS - 1, settings));
}

/** Helm may be about to roll the pods, or to give them another Secret. Only what it needs of them cannot wait. */
function isLeftToHelm(pod: StalePod, record: CaRecord, situation: CertificateSituation): boolean {
  const { role, observed, settings } = situation;
  if (!role.precedesHelm) return false;
  if (!observed.serving?.issuedByUs || observed.serving.isFirst) return true;
  const lacksName = lackedNames(pod, certificateNames(settings), situation).length > 0;
  return !lacksName && !judgeServed(pod, record, situation);
}

function cannotWait(pod: StalePod, workload: Workload, record: CaRecord, situation: CertificateSituation): boolean {
  return (
    judgeServed(pod, record, situation) !== undefined ||
    record.trusted.some(({ replace, certificate }) => replace === 'leaked' && isUnder(pod.chain, certificate)) ||
    lackedNames(pod, calledNames(situation), situation).length > 0 ||
    (situation.settings.typed?.restart ?? []).some((typed) => workloadName(typed) === workloadName(workload))
  );
}

/** Why a roll would cost more than it gains, as long as the pod's certificate is good. */
function adviceWhileHeld({ ready }: Pod, workload: Workload, at: number): string | undefined {
  const name = workloadName(workload);
  const when = `the first run after ${formatTime(at)}`;
  if (workload.gapFix) {
    return (
      `Rolling ${name} can leave no pod ready, so that waits for ${when}. To avoid the gap, ${workload.gapFix}, ` +
      `or make the server reload its certificate. To restart it now, run reconcile with --restart ${name}.`
    );
  }
  return ready ? undefined : `It is not ready, so ${name} is rolled once it is, or by ${when}.`;
}

function schedule(pod: StalePod, workload: Workload, record: CaRecord, situation: CertificateSituation): Restart {
  const { settings, observed, now } = situation;
  const end = endOf(pod.chain, record);
  // The grace takes at most half of the time that the certificate has left.
  const reloadedBy = Math.min(graceEnd(situation), ((observed.serving?.changedAt ?? 0) + end) / 2);
  // A pod that is called and refused has nothing to lose by not waiting.
  const isRefused = judgePod(pod, record, situation) !== undefined;
  const at = Math.max(isRefused ? 0 : reloadedBy, rolloutEnd(workload, end, situation));
  const lastCall = end - timeForRuns(LAST_RUNS, settings, settings.renewalGap);
  const mayHold = lastCall > Math.max(now, at) && !cannotWait(pod, workload, record, situation);
  const held = mayHold && adviceWhileHeld(pod, workload, lastCall);
  if (held) return { is: 'held', at: lastCall, advice: held };
  return { is: 'coming', at, workload, advice: `A run rolls ${workloadName(workload)} unless it reloads.` };
}

export function restartOf(pod: StalePod, record: CaRecord, situation: CertificateSituation): Restart {
  const { observed, settings, chain, now } = situation;
  const named = settings.restart.find((each) => belongsTo(pod, each));
  if (!named) return UNNAMED;
  const name = workloadName(named);
  const none = (why: string): Restart => ({ is: 'none', advice: byHand(pod, why, situation) });
  const workload = observed.pods.workloads.find((each) => workloadName(each) === name);
  if (!workload) return none(`${name} cannot be read`);
  const frozen = whyFrozen(pod, workload);
  if (frozen) return none(`${name} ${frozen}, so that rolling it would leave this pod as it is`);
  const { restarted } = workload;
  if (restarted && chain && restarted.fingerprint.includes(chain[0].fingerprint)) {
    const first = restarted.at > now + CLOCK_NOISE ? 0 : restarted.at + ROLLOUT_WAIT;
    const awaitedUntil = Math.max(first, rolloutEnd(workload, endOf(pod.chain, record), situation));
    return { is: 'made', awaitedUntil, advice: byHand(pod, `rolling ${name} has not replaced it`, situation) };
  }
  if (wasRefused({ action: 'Restart', workload }, situation)) return none(`the restart of ${name} was refused`);
  if (isLeftToHelm(pod, record, situation)) return none(`${name} is not rolled before Helm has applied it`);
  return schedule(pod, workload, record, situation);
}

/** Until when the pod may still move on without a person's help. No run waits for a restart that is held. */
export function patienceWith(restart: Restart, situation: CertificateSituation): number {
  if (restart.is === 'coming') return Infinity;
  return restart.is === 'made' ? restart.awaitedUntil : graceEnd(situation);
}

function roll(workload: Workload, why: string, { certificates }: CertificateSituation): Step {
  // The new pods get every certificate of the release, so no other one needs a roll of its own.
  const fingerprint = certificates.flatMap(({ chain }) => chain?.[0].fingerprint ?? []).join();
  return {
    action: 'Restart',
    object: workloadName(workload),
    workload,
    fingerprint,
    notes: [{ reason: 'StalePod', message: `Roll it: ${why}` }],
  };
}

/** No pod shows whether it has reloaded a certificate that has no Service, so its workloads roll for each new one. */
function restartsUnseen(situation: CertificateSituation): Step[] {
  const {
    observed: { serving, pods },
    settings,
    role,
    chain,
  } = situation;
  if (settings.service || !chain || !serving?.issuedByUs || serving.isFirst || role.precedesHelm) return [];
  return pods.workloads
    .filter((workload) => !workload.restarted?.fingerprint.includes(chain[0].fingerprint))
    .filter((workload) => !wasRefused({ action: 'Restart', workload }, situation))
    .map((workload) => roll(workload, `Secret ${settings.secret} has a new certificate`, situation));
}

export function restarts(stale: StalePod[], record: CaRecord, situation: CertificateSituation): Step[] {
  const due = stale.flatMap((pod) => {
    const restart = restartOf(pod, record, situation);
    if (!situation.chain || restart.is !== 'coming' || situation.now < restart.at) return [];
    return roll(restart.workload, `${podName(pod)} serves superseded certificate ${shortId(pod.chain[0])}`, situation);
  });
  return [...due, ...restartsUnseen(situation)];
}
