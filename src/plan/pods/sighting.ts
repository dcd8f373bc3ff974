// What the summary says of pods that do not reload.
import { formatTime } from '../../lib/time.ts';
import { whyUnseen } from '../ca/dropping.ts';
import type { StaleCertificate } from '../model/summary.ts';
import { endOf } from '../serving/acceptance.ts';
import type { CertificateSituation, Situation } from '../situation.ts';
import { patienceWith, restartOf } from './restarts.ts';
import { stalePods } from './stale.ts';

/** What one look at the pods showed. */
export interface StaleSighting {
  /** A pod is overdue once it has had its time to reload, or to be replaced. */
  stale: { certificate: StaleCertificate; isOverdue: boolean }[];
  /** Some pod may serve what was not seen, and a later run may see it. */
  isPartial: boolean;
}

function sightingOfOne(situation: CertificateSituation): StaleSighting {
  const { observed, settings, role, chain, now } = situation;
  const { record, pods } = observed;
  if (!record) return { stale: [], isPartial: true };
  const stale = stalePods(pods, chain).map((pod) => {
    const restart = restartOf(pod, record, situation);
    const certificate = {
      fingerprint: pod.chain[0].fingerprint,
      notAfter: formatTime(endOf(pod.chain, record)),
      restartAfter: restart.is === 'held' ? formatTime(restart.at) : undefined,
    };
    return { certificate, isOverdue: now >= patienceWith(restart, situation) };
  });
  // A release that has stopped probing would otherwise keep its last report for good.
  return {
    stale,
    isPartial:
      whyUnseen(pods) !== undefined && settings.service !== '' && (settings.probePods || role.isByHand === true),
  };
}

export function sightingOf({ certificates }: Situation): StaleSighting {
  const sightings = certificates.map(sightingOfOne);
  return { stale: sightings.flatMap(({ stale }) => stale), isPartial: sightings.some(({ isPartial }) => isPartial) };
}

/** An ordinary renewal publishes none. One that is published stays until the pods are seen without it. */
export function staleReport(
  published: StaleCertificate | undefined,
  { stale, isPartial }: StaleSighting,
): StaleCertificate | undefined {
  const seen = stale
    .filter(({ certificate, isOverdue }) => isOverdue || certificate.fingerprint === published?.fingerprint)
    .map(({ certificate }) => certificate);
  const kept = published && isPartial ? [published] : [];
  return [...seen, ...kept].sort((a, b) => Date.parse(a.notAfter) - Date.parse(b.notAfter))[0];
}
