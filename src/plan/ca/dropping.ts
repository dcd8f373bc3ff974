// Whether a CA that signs no more may leave the bundles: its overlap is over, and no pod can be serving under it.
import { formatTime } from '../../lib/time.ts';
import { shortId, type Certificate } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import type { Finding } from '../model/finding.ts';
import { podName, type Pods } from '../model/observed.ts';
import type { DroppedCa, TrustedCa, CaRecord } from '../model/record.ts';
import { patienceWith, restartOf } from '../pods/restarts.ts';
import { belongsTo, stalePods } from '../pods/stale.ts';
import { wantedCas, type CertificateSituation, type Situation } from '../situation.ts';
import { casInBundles } from './found.ts';
import { stageOf } from './stage.ts';

/** A retired CA or an unknown one. */
interface Leaving {
  fingerprint: string;
  /** Unset for an unknown CA: had a pod been under it, it would be trusted. */
  certificate?: Certificate;
  leaked?: boolean;
  since: number;
  dropAfter: number;
  signedUntil: number;
}

const DROPPED_KEPT = 1000;

export function retiredAmong(cas: TrustedCa[], record: CaRecord, situation: Situation): Leaving[] {
  return cas.flatMap((ca): Leaving[] => {
    const [{ certificate, replace, retiredAt = 0 }, stage] = [ca, stageOf(ca, record, situation)];
    if (stage.is !== 'retired') return [];
    return [
      { ...stage, fingerprint: certificate.fingerprint, certificate, leaked: replace === 'leaked', since: retiredAt },
    ];
  });
}

/** The unknown CAs in bundles that can be read. Without its certificate, we cannot tell whether a pod is under one. */
export function unknownCasInSight({ unknownCas }: CaRecord, situation: Situation): Leaving[] {
  const present = new Set(unknownCas.length > 0 ? casInBundles(situation).map(({ fingerprint }) => fingerprint) : []);
  return unknownCas.filter(({ fingerprint }) => present.has(fingerprint)).map((ca) => ({ ...ca, since: ca.foundAt }));
}

/** Why we cannot tell what every pod serves. */
export function whyUnseen({ pods, unlisted }: Pods): string | undefined {
  const hidden = pods.find((pod) => !pod.chain && (pod.ready || !(pod.fault === 'closed' || pod.terminating)));
  return unlisted ?? (hidden && `${podName(hidden)}: ${hidden.error ?? 'no answer'}`);
}

/** The serving Secret is where it will stay. Until then a slower run may yet write a certificate under an old CA. */
function isAtRest(record: CaRecord, situation: CertificateSituation): boolean {
  const { chain, observed } = situation;
  const isAdopted = chain !== undefined && !observed.serving?.issuedByUs;
  const keepsAdopted = isAdopted && !record.trusted.some((ca) => ca.replace && isUnder(chain, ca.certificate));
  return keepsAdopted || wantedCas(record, situation).some((ca) => isUnder(chain, ca));
}

function isDue({ leaked, dropAfter }: Leaving, record: CaRecord, situation: Situation): boolean {
  const { certificates, unknownSecrets, now } = situation;
  return (
    (leaked === true || now >= dropAfter) &&
    unknownSecrets.length === 0 &&
    certificates.every((each) => isAtRest(record, each))
  );
}

function whyNeeded(
  { certificate, signedUntil }: Leaving,
  { observed, settings, now }: CertificateSituation,
): string | undefined {
  const users = observed.pods.pods.filter(({ chain }) => certificate && isUnder(chain, certificate));
  if (users.length > 0) return `${users.map(podName).join(', ')} still serving under it`;
  const unseen = whyUnseen(observed.pods);
  // While the serving Secret was gone, the pods kept what they had.
  const refreshed = (observed.serving?.changedAt ?? 0) + Math.min(settings.reloadGrace, settings.overlap);
  const until = Math.max(signedUntil, refreshed);
  if (!unseen || settings.rotation.dropUnseen || now > until) return undefined;
  const closer = settings.service ? 'Run the CronJob, which is closer to them; or, once' : 'Once';
  return `the pods cannot be seen (${unseen}), so it stays until ${formatTime(until)}. ${closer} they have all reloaded, run "webhook-certs reconcile --drop-unseen -n ${settings.namespace} --secret ${settings.secret}"`;
}

function whyKept(ca: Leaving, { certificates }: Situation): string | undefined {
  return certificates.map((each) => whyNeeded(ca, each)).find((why) => why);
}

export function mayDrop(ca: Leaving | undefined, record: CaRecord, situation: Situation): boolean {
  return ca !== undefined && isDue(ca, record, situation) && !whyKept(ca, situation);
}

/** Remembers `gone`. When the list is full, the oldest that were not leaked are forgotten first. */
export function withDropped(record: CaRecord, gone: DroppedCa[]): CaRecord {
  if (gone.length === 0) return record;
  const all = [
    ...record.dropped,
    ...gone.map(({ fingerprint, leaked }) => ({ fingerprint, leaked: leaked === true || undefined })),
  ];
  const ranked = [...all.filter(({ leaked }) => !leaked), ...all.filter(({ leaked }) => leaked)];
  return { ...record, dropped: all.length > DROPPED_KEPT ? ranked.slice(-DROPPED_KEPT) : all };
}

/** Until when the pods under `ca` may leave it: by a reload, by a restart, or at the end of one. */
function leftBy({ since, certificate }: Leaving, record: CaRecord, situation: CertificateSituation): number {
  const { observed, settings, chain } = situation;
  const pods = observed.pods.pods.filter((pod) => certificate && isUnder(pod.chain, certificate));
  if (pods.some((pod) => pod.terminating && settings.restart.some((each) => belongsTo(pod, each)))) return Infinity;
  const waits = stalePods({ pods }, chain).map((pod) => patienceWith(restartOf(pod, record, situation), situation));
  return Math.max(since + settings.reloadGrace, ...waits);
}

export function keptCaFindings(record: CaRecord, situation: Situation): Finding[] {
  const { certificates, role } = situation;
  const leakedUnknown = unknownCasInSight(record, situation).filter(({ leaked }) => leaked);
  return [...retiredAmong(record.trusted, record, situation), ...leakedUnknown]
    .filter((ca) => isDue(ca, record, situation))
    .map((ca): Finding => {
      const message = `${ca.certificate ? (ca.leaked ? 'Leaked' : 'Old') : 'Distrusted'} CA ${shortId(ca)} is still trusted: ${whyKept(ca, situation) ?? ''}.`;
      if (!ca.leaked || role.precedesHelm) return { level: 'warning', reason: 'CaKept', message };
      const holders = certificates.filter((each) => whyNeeded(ca, each));
      const isHopeless = ({ observed: { pods } }: CertificateSituation): boolean =>
        !!whyUnseen(pods) && !pods.pods.some(({ chain }) => chain);
      if (holders.every(isHopeless)) return { level: 'error', reason: 'CaKept', message };
      const next = 'This run or the next reconcile drops it once every pod has reloaded.';
      return {
        level: 'error',
        reason: 'CaKept',
        message: `${message} ${next}`,
        waitUntil: Math.max(...holders.map((each) => leftBy(ca, record, each))),
        awaitsKubelet: true,
      };
    });
}
