// Where a release's routes start.
import { perCertificate, type Settings } from '../../settings/settings.ts';
import type { Entry, ServiceRef, TargetEntry } from '../model/entry.ts';
import type { Observed, PresentTarget } from '../model/observed.ts';
import { hasLeft, ourEntries, ownedTargets } from './ownership.ts';

/** The entries of the release's targets that call it. */
export function entriesOfTargets(observed: Observed, settings: Settings): TargetEntry[] {
  const urlLeadsTo = (entry: Entry, target: PresentTarget): ServiceRef | undefined => {
    const serves = (each: Settings): boolean => ourEntries(target, each, observed).includes(entry);
    const name = entry.service ? undefined : perCertificate(settings).find(serves)?.service;
    return name ? { namespace: settings.namespace, name, port: 443 } : undefined;
  };
  return ownedTargets(observed, settings)
    .filter(({ target }) => !hasLeft(target, settings, observed))
    .flatMap(({ target, entries }) =>
      entries.map((entry) => ({ ...entry, target: target.ref, urlLeadsTo: urlLeadsTo(entry, target) })),
    );
}
