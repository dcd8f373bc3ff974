// Which entries of which targets are ours.
import { covers } from '../../lib/addresses.ts';
import { isSame, type Certificate } from '../../pki/certificate.ts';
import { certificateNames } from '../../settings/names.ts';
import { perCertificate, type Settings } from '../../settings/settings.ts';
import type { Entry } from '../model/entry.ts';
import { certificateIn, type Observed, type PresentTarget, type Target } from '../model/observed.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';

export interface OwnedTarget {
  target: PresentTarget;
  entries: Entry[];
}

function entriesFor({ entries, ref }: PresentTarget, names: readonly string[]): Entry[] {
  // A Service of another cluster is another Service, whatever its name.
  return entries.filter(({ host, service }) => covers(names, host) && !(ref.cluster && service));
}

/** The entries that point at a name in the settings. */
export function namedEntries(target: PresentTarget, settings: Settings): Entry[] {
  return entriesFor(target, perCertificate(settings).flatMap(certificateNames));
}

type Stored = Pick<Observed, 'certificates' | 'record'>;

const trustsAny = ({ cas }: Entry, ours: readonly Certificate[]): boolean =>
  cas.some((ca) => ours.some((each) => isSame(each, ca)));

/**
 * The entries that depend on one certificate. Besides those that the settings name, these are the ones that call
 * another of its names: Helm may not have moved them to a new Service yet, or a run by hand was not told of a URL.
 */
function entriesOfCertificate(target: PresentTarget, settings: Settings, stored: Stored): Entry[] {
  const [{ serving }, { record }] = [certificateIn(stored, settings), stored];
  const named = namedEntries(target, settings);
  const { isByHand } = settings.role;
  const exactNames = serving?.chain?.[0].names.filter((name) => !name.startsWith('*')) ?? [];
  const byOtherName = entriesFor(target, exactNames).filter(
    (entry) => isByHand || named.length === 0 || entry.cas.length === 0 || trustsAny(entry, trustedCas(record)),
  );
  const byStoredUrl = entriesFor(target, rememberedUrlHosts(settings, record));
  return [...named, ...byOtherName, ...byStoredUrl];
}

export function ourEntries(target: PresentTarget, settings: Settings, stored: Stored): Entry[] {
  const ours = new Set(perCertificate(settings).flatMap((each) => entriesOfCertificate(target, each, stored)));
  return target.entries.filter((entry) => ours.has(entry));
}

/** The URL hosts that earlier runs were told of. They count for a run by hand, which may be told of none. */
export function rememberedUrlHosts(settings: Settings, record: CaRecord | undefined): string[] {
  return settings.role.isByHand && !settings.addedBy ? (record?.urlHosts ?? []) : [];
}

export function ownedTargets(observed: Stored & Pick<Observed, 'targets'>, settings: Settings): OwnedTarget[] {
  return observed.targets
    .filter((target) => target.state === 'present')
    .map((target) => ({ target, entries: ourEntries(target, settings, observed) }))
    .filter(({ entries }) => entries.length > 0);
}

/** A target that only the record remembers, and that has left this release. A run by hand cannot know that. */
export function hasLeft(target: Target, settings: Settings, stored: Stored): boolean {
  if (target.named || settings.role.isByHand) return false;
  if (target.state === 'present') return !!target.injectedBy || ourEntries(target, settings, stored).length === 0;
  // Except in the pre hook, our Role names exactly the release's targets.
  return target.state === 'absent' || (target.reason === 'Forbidden' && !settings.role.precedesHelm);
}
