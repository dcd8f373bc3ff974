// Compares a release's live bundles with those that its last run left. No I/O.
import { covers } from '../addresses.ts';
import { unique } from '../lists.ts';
import type { Entry } from '../model/observed.ts';
import type { Summary } from '../model/summary.ts';
import { certificateNames } from '../settings/names.ts';
import type { Settings } from '../settings/settings.ts';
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
  const names = certificateNames(settings);
  return ({ host }) => covers(names, host);
}

const fingerprints = (cas: readonly { fingerprint: string }[]): string =>
  unique(cas.map(({ fingerprint }) => fingerprint))
    .sort()
    .join();

function faultOf(entries: Read<Entry[]>, wanted: string | undefined): string | undefined {
  if (entries === 'forbidden') return undefined;
  if (entries === 'absent') return 'does not exist';
  if (entries.length === 0) return 'has no entry that calls this release';
  const empty = entries.find(({ cas }) => cas.length === 0);
  if (empty) return `has no CA in the caBundle of ${empty.name}`;
  const other = entries.find(({ cas }) => wanted !== undefined && fingerprints(cas) !== wanted);
  return other && `has other CAs in the caBundle of ${other.name} than the last run left`;
}

export function driftOf(targets: OurEntries, summary: Summary | undefined): Drift {
  const wanted = summary && summary.cas.length > 0 ? fingerprints(summary.cas) : undefined;
  const faults = [...targets].flatMap(([name, entries]) => {
    const fault = faultOf(entries, wanted);
    return fault ? [`${name} ${fault}.`] : [];
  });
  const bundles = [...targets.values()].flatMap((entries) => (Array.isArray(entries) ? entries : []));
  if (faults.length === 0 && unique(bundles.map(({ cas }) => fingerprints(cas))).length > 1)
    faults.push('Its entries trust different CAs.');
  if (faults.length > 0)
    return { state: 'drifted', details: [...faults, 'Run status for more, or reconcile to repair it.'] };
  const unread = [...targets]
    .filter(([, entries]) => entries === 'forbidden')
    .map(([name]) => `You may not read ${name}.`);
  return { state: unread.length > 0 || wanted === undefined ? 'unknown' : 'none', details: unread };
}
