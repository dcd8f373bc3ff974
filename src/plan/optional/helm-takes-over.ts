// An upgrade or a rollback that takes webhook-certs out of a release replaces the Secret first, the bundles later, and
// deletes the runners last. A runner that mended what it sees meanwhile would undo half of that, so it stands back.
import { formatTime, HOUR, SECOND } from '../../lib/time.ts';
import { planBundles } from '../ca/bundle.ts';
import { trustFound } from '../ca/found.ts';
import { judgeTrust } from '../judge/chain.ts';
import type { Entry } from '../model/entry.ts';
import type { Finding } from '../model/finding.ts';
import { withPods } from '../model/observed.ts';
import type { CertificateSituation, Situation } from '../situation.ts';
import type { Plan } from '../steps.ts';

/** Longer than an upgrade's hooks take. After it, the release has evidently stayed, and the certificate is adopted. */
const LONGEST_UPGRADE = HOUR;
/** Helm's next write, if no hook comes between, follows within this. A write of ours could make it conflict. */
const NEXT_WRITE = 10 * SECOND;

const patienceOf = ({ observed }: CertificateSituation): number => (observed.serving ? LONGEST_UPGRADE : NEXT_WRITE);

/** When Helm replaced or deleted the Secret, as long as this run stands back for that. */
export function standsBackSince(situation: CertificateSituation): number | undefined {
  const { observed, settings, role, issuer, memory, now } = situation;
  const since = observed.serving ? observed.serving.helmWroteAt : memory.lostAt?.get(settings.secret);
  if (since === undefined || !observed.record || !issuer.makesCertificate) return undefined;
  // A run that Helm has started speaks for the release, and what Helm wrote before it is that run's to adopt.
  const isStartedByHelm = role.replacesHooks === true || role.accompaniesHelm === true;
  const mayBeOutgoing = isStartedByHelm ? since + SECOND > memory.startedAt : role.isRoutine;
  return mayBeOutgoing && now < since + patienceOf(situation) ? since : undefined;
}

const refusingEntries = ({ owned, chain, now }: CertificateSituation): Entry[] =>
  owned.flatMap(({ entries }) => entries).filter(({ cas, host }) => chain && judgeTrust(chain, cas, [host], now));

/** It only adds CAs, and only to an entry that refuses the Secret's certificate, as when the upgrade is slow or has failed. */
export function planStandingBack(situation: Situation): Plan | undefined {
  const { observed, owned, certificates, now } = situation;
  const taken = certificates.find((each) => standsBackSince(each) !== undefined);
  const since = taken && standsBackSince(taken);
  if (!taken || since === undefined || !observed.record) return undefined;
  const [helmsTurnEnds, until] = [since + NEXT_WRITE, since + patienceOf(taken)];
  const isWiped = ({ cas }: Entry): boolean => cas.length === 0;
  const refusing = new Set(certificates.flatMap(refusingEntries));
  const refuses = (entry: Entry): boolean => refusing.has(entry);
  const isDue = (entry: Entry): boolean => isWiped(entry) || (refuses(entry) && now >= helmsTurnEnds);
  const due = owned.map(({ target, entries }) => ({ target, entries: entries.filter(isDue) }));
  const { record } = trustFound(observed.record, situation);
  const { steps = [] } = planBundles(record, {
    ...situation,
    owned: due,
    observed: withPods(observed, []),
  });

  const message =
    `Helm may be taking Secret ${taken.settings.secret} over, so it is left alone until ${formatTime(until)}. ` +
    'If the release has stayed with webhook-certs, upgrade it or run reconcile.';
  const isBroken = !taken.chain || refusing.size > 0;
  const finding: Finding = isBroken
    ? { level: 'error', reason: taken.chain ? 'Untrusted' : 'Missing', message, waitUntil: helmsTurnEnds }
    : { level: 'warning', reason: 'Settling', message };
  return { steps, findings: [finding], nextDeadline: now < helmsTurnEnds ? helmsTurnEnds : until };
}
