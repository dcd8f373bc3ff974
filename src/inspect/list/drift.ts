// Compares a release's live bundles with those that its last run left. No I/O.
import { covers } from '../../lib/addresses.ts';
import { unique } from '../../lib/lists.ts';
import { shortId } from '../../pki/certificate.ts';
import { areSameCas, casNotIn } from '../../plan/ca/drift.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { Summary } from '../../plan/model/summary.ts';
import { certificateNames } from '../../settings/names.ts';
import { perCertificate, type Settings } from '../../settings/settings.ts';
import type { Read } from './read-many.ts';

export interface Drift {
  /** `unknown` when a target may not be read, or when there is no summary to compare with. */
  state: 'none' | 'drifted' | 'unknown';
  /** One sentence for each thing that is wrong or unknown. */
  details: string[];
}

/** By a target's name, those of its entries that call the release. */
export type OurEntries = Map<string, Read<Entry[]>>;

export function callsRelease(settings: Settings): (entry: Entry) => boolean {
  const names = perCertificate(settings).flatMap(certificateNames);
  return ({ host }) => covers(names, host);
}

function faultOf(entries: Read<Entry[]>, summary: Summary | undefined): string | undefined {
  if (entries === 'forbidden') return undefined;
  if (entries === 'absent') return 'does not exist';
  if (entries.length === 0) return 'has no entry that calls this release';
  const empty = entries.find(({ cas }) => cas.length === 0);
  if (empty) return `has no CA in the caBundle of ${empty.name}`;
  const other = entries.find(({ cas }) => casNotIn(summary?.cas ?? [], cas).length > 0);
  return other && `has other CAs in the caBundle of ${other.name} than the last run left`;
}

/** A plain `reconcile` leaves such a CA where it is, until the overlap has passed. */
function unknownCaNotes(targets: OurEntries, summary: Summary | undefined, release: string): string[] {
  if (!summary?.cas.length) return [];
  return [...targets].flatMap(([name, entries]) => {
    const cas = Array.isArray(entries) ? entries.flatMap((entry) => entry.cas) : [];
    const ids = unique(casNotIn(cas, summary.cas).map(shortId));
    if (ids.length === 0) return [];
    const flags = ids.map((id) => `--distrust ${id}`).join(' ');
    return [
      `${name} trusts the unknown CA ${ids.join(', ')}. It is removed after ca.overlap, ` +
        `or now by: webhook-certs reconcile ${release} ${flags}`,
    ];
  });
}

/** `release` is how a command line names it. */
export function driftOf(targets: OurEntries, summary: Summary | undefined, release: string): Drift {
  const isSummarized = summary !== undefined && summary.cas.length > 0;
  const faults = [...targets].flatMap(([name, entries]) => {
    const fault = faultOf(entries, summary);
    return fault ? [`${name} ${fault}.`] : [];
  });
  const bundles = [...targets.values()].flatMap((entries) => (Array.isArray(entries) ? entries : []));
  const details = [
    ...(faults.length > 0 ? [...faults, 'Run status for more, or reconcile to repair it.'] : []),
    ...unknownCaNotes(targets, summary, release),
  ];
  if (details.length === 0 && bundles.some(({ cas }) => !areSameCas(cas, bundles[0]?.cas ?? [])))
    details.push('Its entries trust different CAs.', 'Run status to see what to do.');
  if (details.length > 0) return { state: 'drifted', details };
  const unread = [...targets]
    .filter(([, entries]) => entries === 'forbidden')
    .map(([name]) => `You may not read ${name}.`);
  return { state: unread.length > 0 || !isSummarized ? 'unknown' : 'none', details: unread };
}
