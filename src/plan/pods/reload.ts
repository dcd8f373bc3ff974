// Getting the certificate from the Secret into the running servers, and reporting those that lack it.
import { formatTime } from '../../lib/time.ts';
import { isSame, shortId } from '../../pki/certificate.ts';
import { certificateNames, dialledNames } from '../../settings/names.ts';
import { judgePod, judgeServed } from '../judge/pod.ts';
import type { Finding } from '../model/finding.ts';
import { podName } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import { endOf } from '../serving/acceptance.ts';
import type { CertificateSituation } from '../situation.ts';
import type { Outcome } from '../steps.ts';
import { nudges } from './nudges.ts';
import { workloadName } from './refusals.ts';
import { patienceWith, restartOf, restarts } from './restarts.ts';
import { graceEnd, isAboutToExpire, lackedNames, stalePods, type StalePod } from './stale.ts';

const DELIVERY_HINT = 'It has yet to load the certificate that a run puts into the Secret.';

/** Waits for a pod to serve the new names, since Helm is about to point the targets at them. */
function beforeRelease(pod: StalePod, record: CaRecord, situation: CertificateSituation): Finding | undefined {
  const lacked = lackedNames(pod, certificateNames(situation.settings), situation);
  const { serving } = situation.observed;
  if (lacked.length === 0 || serving?.isFirst) return undefined;
  // With someone else's certificate we cannot tell whether the release is about to mount another Secret.
  const dialled = serving?.issuedByUs && lackedNames(pod, dialledNames(situation.settings), situation).length > 0;
  const restart = restartOf(pod, record, situation);
  const message = `Pod ${podName(pod)} does not serve ${lacked.join(', ')} yet. ${restart.advice}`;
  const waitUntil = patienceWith(restart, situation);
  return { level: dialled ? 'error' : 'warning', reason: 'StalePod', message, waitUntil };
}

function afterRelease(pod: StalePod, record: CaRecord, situation: CertificateSituation): Finding {
  const { settings, role, now } = situation;
  const restart = restartOf(pod, record, situation);
  const patience = patienceWith(restart, situation);
  const refusal = judgePod(pod, record, situation);
  if (refusal) {
    const waitUntil = role.followsHelm ? Infinity : patience;
    const message = `Pod ${podName(pod)} is refused: ${refusal.message}. ${now < patience ? DELIVERY_HINT : restart.advice}`;
    return { ...refusal, reason: 'PodRefused', message, waitUntil, awaitsKubelet: true };
  }
  const stale = { reason: 'StalePod', pod: podName(pod) } as const;
  const end = endOf(pod.chain, record);
  const serves = `Pod ${podName(pod)} still serves certificate ${shortId(pod.chain[0])}, which expires at ${formatTime(end)}.`;
  if (now < patience) {
    const hasWorkLeft = role.waitsForReload && (settings.nudge || restart.is === 'coming' || restart.is === 'made');
    const wait = { ...stale, waitUntil: hasWorkLeft ? patience : undefined, awaitsKubelet: true };
    if (!isAboutToExpire(end, situation)) return { ...wait, level: 'info', message: serves };
    const message = `${serves} Restart it, unless it loads the Secret's certificate in a moment.`;
    return { ...wait, level: 'warning', message, isUnhealthy: true };
  }
  const needsPerson = restart.is !== 'held' && now >= end - settings.certificate.renewBefore;
  const level = needsPerson && role.failsOnExpiringPod ? 'error' : 'warning';
  return { ...stale, level, message: `${serves} ${restart.advice}` };
}

/** The pod is at fault only if the chain in the Secret would be accepted. */
function adviceOnCurrent(record: CaRecord, situation: CertificateSituation): string {
  const isSecretRefused = judgeServed({ chain: situation.chain }, record, situation) !== undefined;
  return isSecretRefused ? 'The Secret needs a new one.' : 'Have it send the whole chain.';
}

/** Reports pods that have the Secret's certificate and are still refused, such as for leaving out its intermediates. */
function misserving(record: CaRecord, situation: CertificateSituation): Finding[] {
  if (situation.role.precedesHelm) return [];
  return situation.observed.pods.pods.flatMap((pod): Finding[] => {
    const refusal = isSame(pod.chain?.[0], situation.chain?.[0]) && judgePod(pod, record, situation);
    if (!refusal) return [];
    const message = `Pod ${podName(pod)} serves the Secret's certificate, but is refused: ${refusal.message}. ${adviceOnCurrent(record, situation)}`;
    return [{ ...refusal, reason: 'PodRefused', message, waitUntil: graceEnd(situation) }];
  });
}

/** Helm may be about to create them, or to grant the right. */
function unreadWorkloads({ observed, role }: CertificateSituation): Finding[] {
  if (role.precedesHelm) return [];
  return (observed.pods.unreadWorkloads ?? []).map(({ reason, why, ...workload }) => ({
    level: 'warning',
    reason,
    message: `${workloadName(workload)} cannot be restarted. ${why}`,
  }));
}

/** When the passing of time next brings a restart, or makes a pod's certificate a failure. */
export function reloadDeadlines(record: CaRecord, situation: CertificateSituation): number[] {
  return stalePods(situation.observed.pods, situation.chain).flatMap((pod) => {
    const restart = restartOf(pod, record, situation);
    if ('at' in restart) return restart.at;
    return [patienceWith(restart, situation), endOf(pod.chain, record) - situation.settings.certificate.renewBefore];
  });
}

export function planReload(record: CaRecord, situation: CertificateSituation): Outcome {
  const stale = stalePods(situation.observed.pods, situation.chain);
  const judge = situation.role.precedesHelm ? beforeRelease : afterRelease;
  return {
    steps: [...(situation.settings.nudge ? nudges(record, situation) : []), ...restarts(stale, record, situation)],
    findings: [
      ...unreadWorkloads(situation),
      ...stale.flatMap((pod) => judge(pod, record, situation) ?? []),
      ...misserving(record, situation),
    ],
  };
}
