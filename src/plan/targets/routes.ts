// Where a release's routes start.
import type { Settings } from '../../settings/settings.ts';
import type { TargetEntry } from '../model/entry.ts';
import type { Observed } from '../model/observed.ts';
import { hasLeft, ownedTargets } from './ownership.ts';

/** The entries of the release's targets that call it. */
export function entriesOfTargets(observed: Observed, settings: Settings): TargetEntry[] {
  const service = { namespace: settings.namespace, name: settings.service, port: 443 };
  return ownedTargets(observed, settings)
    .filter(({ target }) => !hasLeft(target, settings, observed))
    .flatMap(({ target, entries }) =>
      entries.map((entry) => ({ ...entry, target: target.ref, urlLeadsTo: entry.service ? undefined : service })),
    );
}
