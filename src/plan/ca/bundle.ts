import { unique } from '../../lib/lists.ts';
import { shortId, toPem, type Certificate } from '../../pki/certificate.ts';
import { targetName } from '../../settings/names.ts';
import type { Entry } from '../model/entry.ts';
import { arePodsSkipped } from '../model/observed.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import type { Situation } from '../situation.ts';
import type { Bundle, Outcome, Step } from '../steps.ts';
import { areSameCas } from './drift.ts';

/** Encodes the CAs in a fixed order, so that every run writes the same bytes. */
export function encodeBundle(cas: readonly Certificate[]): Bundle {
  const distinct = [...new Map(cas.map((ca) => [ca.fingerprint, ca])).values()];
  distinct.sort((a, b) => a.notBefore - b.notBefore || (a.fingerprint < b.fingerprint ? -1 : 1));
  return { cas: distinct, caBundle: Buffer.from(toPem(distinct)).toString('base64') };
}

/** What an entry that holds `present` should hold: every trusted CA, and those of its own that may not go yet. */
export function bundleFor(
  present: readonly Certificate[],
  record: CaRecord,
  { observed, now }: Pick<Situation, 'observed' | 'now'>,
): Bundle {
  const mayGo = ({ fingerprint, notAfter }: Certificate): boolean =>
    notAfter < now || record.dropped.some((dropped) => dropped.fingerprint === fingerprint);
  // A pod may be serving under any of them, so a plan made without the pods only adds.
  const kept = arePodsSkipped(observed) ? present : present.filter((ca) => !mayGo(ca));
  return encodeBundle([...trustedCas(record), ...kept]);
}

export function listIds(cas: readonly Pick<Certificate, 'fingerprint'>[]): string {
  const ids = unique(cas.map(shortId));
  return ids.slice(0, 5).join(', ') + (ids.length > 5 ? ` and ${ids.length - 5} more` : '');
}

export function planBundles(record: CaRecord, situation: Situation): Outcome {
  const trusted = trustedCas(record).map(shortId).join();
  // The same CAs in other bytes are left to the plan that has seen the pods.
  const onlyCasCount = arePodsSkipped(situation.observed);
  const isInPlace = (entry: Entry, { cas, caBundle }: Bundle): boolean =>
    onlyCasCount ? areSameCas(entry.cas, cas) : entry.caBundle === caBundle;
  const steps = situation.owned.flatMap(({ target, entries }): Step[] => {
    const changes = entries
      .map((entry) => ({ entry, ...bundleFor(entry.cas, record, situation) }))
      .filter((change) => !isInPlace(change.entry, change) || change.entry.skipsVerification);
    if (changes.length === 0) return [];
    const names = changes.map(({ entry }) => entry.name).join(', ');
    const message = `Set the caBundle of ${names} to CA ${listIds(changes.flatMap(({ cas }) => cas))}`;
    const notes = [{ reason: 'BundleDrift' as const, message }];
    return [{ action: 'PatchBundle', object: targetName(target.ref), target, changes, trusted, notes }];
  });
  return { steps };
}
