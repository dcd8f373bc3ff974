// Having the kubelet deliver the Secret at once.
import { unique } from '../../lib/lists.ts';
import { SECOND } from '../../lib/time.ts';
import { isSame } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import type { Finding } from '../model/finding.ts';
import type { Pod } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import { wantedCas, type CertificateSituation } from '../situation.ts';
import type { Step } from '../steps.ts';
import { wasRefused } from './refusals.ts';
import { graceEnd } from './stale.ts';

/** A nudge can reach the kubelet before the new Secret does, so it is repeated. */
const NUDGE_INTERVAL = 2 * SECOND;

function isDueForNudge(
  { name = '', chain: served, ready }: Pod,
  record: CaRecord,
  situation: CertificateSituation,
): boolean {
  const { observed, settings, memory, chain, now } = situation;
  const [last, changedAt] = [memory.nudgedAt.get(name) ?? -Infinity, observed.serving?.changedAt ?? 0];
  if (now < last + NUDGE_INTERVAL) return false;
  if (served && !isSame(served[0], chain?.[0])) return true;
  // Neither a pod that we cannot see nor a new CA in ca.crt shows when it has arrived, so one nudge must do.
  const awaitsCa = settings.hasPeers && !wantedCas(record, situation).some((ca) => isUnder(chain, ca));
  return ready && last < changedAt && (!served || awaitsCa);
}

export function nudges(record: CaRecord, situation: CertificateSituation): Step[] {
  const { observed, now } = situation;
  if (wasRefused({ action: 'Nudge' }, situation) || now >= graceEnd(situation)) return [];
  const due = observed.pods.pods.filter((pod) => !pod.terminating && isDueForNudge(pod, record, situation));
  const notes = [{ reason: 'StalePod' as const, message: 'Have the kubelet refresh the Secret volume' }];
  return unique(due.flatMap(({ name }) => name ?? [])).map((pod) => ({
    action: 'Nudge',
    object: `Pod/${pod}`,
    pod,
    notes,
  }));
}

/** A person does not wait for the kubelet. `findings` are those of a plan that has nothing else to write. */
export function nudgesForWaits(findings: Finding[], record: CaRecord, situation: CertificateSituation): Step[] {
  const isWaiting = findings.some(({ awaitsKubelet, waitUntil = 0 }) => awaitsKubelet && waitUntil > situation.now);
  return situation.request.nudgesWhenWaiting && isWaiting ? nudges(record, situation) : [];
}
