// How a CA that we did not create enters the record: the user gives it, or it is found in a bundle or the Secret.
import { formatDuration } from '../../lib/time.ts';
import { isSame, shortId, type Certificate } from '../../pki/certificate.ts';
import { isSelfSigned, isUnder } from '../../pki/chain.ts';
import { targetName } from '../../settings/names.ts';
import type { Finding, Note } from '../model/finding.ts';
import { trustedCas, type DroppedCa, type TrustedCa, type CaRecord, type UnknownCa } from '../model/record.ts';
import { isAsHelmLeftIt } from '../optional/helm-rendered.ts';
import { applyRules, type RecordChange, type RecordRule } from '../rules.ts';
import { wantedCas, type CertificateSituation, type Situation } from '../situation.ts';
import { listIds } from './bundle.ts';

function trust(record: CaRecord, candidates: readonly Certificate[], note: (ca: Certificate) => Note): RecordChange {
  const recorded = trustedCas(record);
  const added: Certificate[] = [];
  for (const ca of candidates) if (![...recorded, ...added].some((each) => isSame(each, ca))) added.push(ca);
  const isLeaked = ({ fingerprint }: Certificate): boolean =>
    record.unknownCas.some((unknown) => unknown.leaked && unknown.fingerprint === fingerprint);
  const records = added.map((certificate): TrustedCa =>
    isLeaked(certificate) ? { certificate, replace: 'leaked' } : { certificate },
  );
  const isNotAdded = ({ fingerprint }: DroppedCa): boolean => !added.some((ca) => ca.fingerprint === fingerprint);
  const [unknownCas, dropped] = [record.unknownCas.filter(isNotAdded), record.dropped.filter(isNotAdded)];
  return {
    record: { ...record, trusted: [...record.trusted, ...records], unknownCas, dropped },
    notes: added.map(note),
  };
}

export const trustWanted: RecordRule = (record, situation) => {
  const wanted = wantedCas(record, situation).filter(({ notAfter }) => notAfter >= situation.now);
  return trust(record, wanted, (ca) => ({ reason: 'CaChanged', message: `Trust CA ${shortId(ca)} (${ca.subject})` }));
};

export function casInBundles({ owned }: Situation): Certificate[] {
  const all = owned.flatMap(({ entries }) => entries.flatMap(({ cas }) => cas));
  return [...new Map(all.map((ca) => [ca.fingerprint, ca])).values()];
}

/**
 * With no hook before it, client-side apply erases the only copy of the CA that Helm rendered. The API server also
 * accepts a certificate that is itself in the bundle, which spares the pods the wait for a new one.
 */
function inPlaceOfErasedCa(record: CaRecord, situation: CertificateSituation): Certificate[] {
  const { chain, owned } = situation;
  const isErased = owned.length > 0 && !trustedCas(record).some((ca) => isUnder(chain, ca));
  return chain && isErased && isAsHelmLeftIt(record, situation) ? [chain[0]] : [];
}

/** Trusts a CA from a bundle or the serving Secret if that Secret's certificate, or a pod's, is under it. */
function trustFoundFor(record: CaRecord, situation: CertificateSituation, inBundles: Certificate[]): RecordChange {
  const { observed, chain, now } = situation;
  const inSecret = [...(observed.serving?.cas ?? []), ...(chain?.filter(isSelfSigned) ?? [])];
  const chains = [chain, ...observed.pods.pods.map((pod) => pod.chain)];
  const offered = [...inSecret.filter((ca) => isUnder(chain, ca)), ...inBundles];
  const found = (offered.length > 0 ? offered : inPlaceOfErasedCa(record, situation)).filter(
    (ca) =>
      ca.notAfter >= now &&
      chains.some((each) => isUnder(each, ca)) &&
      !record.dropped.some(({ fingerprint, leaked }) => leaked && fingerprint === ca.fingerprint),
  );
  // A record that does not know the CA in use is an old one, so what it says is published must be checked again.
  const isOutdated = found.some((ca) => isUnder(chain, ca)) && !trustedCas(record).some((ca) => isUnder(chain, ca));
  const trusted = isOutdated ? record.trusted.map((ca) => ({ ...ca, publishedAt: undefined })) : record.trusted;
  return trust({ ...record, trusted }, found, (ca) => ({
    reason: 'UnknownCa',
    message: `Found CA ${shortId(ca)} (${ca.subject}); it stays trusted until nothing is served under it`,
  }));
}

export const trustFound: RecordRule = (record, situation) => {
  const inBundles = casInBundles(situation);
  const rules = situation.certificates.map(
    (each): RecordRule =>
      (revised) =>
        trustFoundFor(revised, each, inBundles),
  );
  return applyRules(rules, { record, notes: [] }, situation);
};

export const longestValidity = ({ certificates }: Situation): number =>
  Math.max(...certificates.map(({ settings }) => settings.certificate.validity));

/** Keeps the CA Secret small. Any more are reported too, and get their turn later. */
const MOST_UNKNOWN_CAS = 1000;

function unknownAmong(cas: readonly Certificate[], record: CaRecord, now: number): Certificate[] {
  const recorded = new Set([...trustedCas(record), ...record.dropped].map(({ fingerprint }) => fingerprint));
  return cas.filter(({ fingerprint, notAfter }) => notAfter >= now && !recorded.has(fingerprint));
}

/** Notes the other CAs in the bundles. They are never copied, and are dropped where they are. */
export const recordUnknownCas: RecordRule = (record, situation) => {
  const { now, settings, blockers } = situation;
  const present = unknownAmong(casInBundles(situation), record, now);
  const isSame = (unknown: UnknownCa, ca: Certificate): boolean => unknown.fingerprint === ca.fingerprint;
  const kept = record.unknownCas.filter((unknown) => blockers.length > 0 || present.some((ca) => isSame(unknown, ca)));
  const fresh = present
    .filter((ca) => !kept.some((unknown) => isSame(unknown, ca)))
    .slice(0, MOST_UNKNOWN_CAS - kept.length);
  const times = { foundAt: now, dropAfter: now + settings.overlap, signedUntil: now + longestValidity(situation) };
  const notes: Note[] = [];
  if (fresh.length > 0)
    notes.push({
      reason: 'UnknownCa',
      message: `Found CA ${listIds(fresh)}, which no pod was seen to need, so it goes into no other caBundle`,
    });
  if (kept.length < record.unknownCas.length)
    notes.push({ reason: 'Recorded', message: 'Forget unknown CAs that have left the bundles' });
  return {
    record: { ...record, unknownCas: [...kept, ...fresh.map(({ fingerprint }) => ({ fingerprint, ...times }))] },
    notes,
  };
};

export function unknownCaFindings(record: CaRecord, { owned, settings, now }: Situation): Finding[] {
  return owned.flatMap(({ target, entries }): Finding[] => {
    const holders = entries.filter(({ cas }) => unknownAmong(cas, record, now).length > 0);
    const unknownCas = holders.flatMap(({ cas }) => unknownAmong(cas, record, now));
    if (!unknownCas[0]) return [];
    const message =
      `${targetName(target.ref)} trusts CA ${listIds(unknownCas)} (${unknownCas[0].subject}) in ` +
      `${holders.map(({ name }) => name).join(', ')}, and nothing was seen to need it. ` +
      `It is removed ${formatDuration(settings.overlap)} after it was found, or now by: webhook-certs reconcile -n ${settings.namespace} --distrust ${shortId(unknownCas[0])}`;
    return [{ level: 'warning', reason: 'UnknownCa', message, isUnhealthy: true }];
  });
}
