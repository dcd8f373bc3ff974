// Releases that keep the same thing, as after `helm install --take-ownership` under a new name. No I/O.
import { unique } from '../../lib/lists.ts';
import type { FoundRelease } from '../../settings/release/found.ts';

export interface Claims {
  found: FoundRelease;
  /** Its Secret, and each entry of its targets. */
  kept: { object: string; part?: string }[];
}

/** For each release, a note on each other one that keeps something of its. */
export function rivalNotesOf(all: Claims[]): string[][] {
  const keyOf = ({ object, part = '' }: Claims['kept'][number]): string => `${object} ${part}`;
  const claims = all.flatMap(({ found, kept }) => kept.map((each) => ({ ...each, found })));
  const byKey = Map.groupBy(claims, keyOf);
  return all.map(({ found, kept }) => {
    const contested = kept.flatMap((each) => byKey.get(keyOf(each)) ?? []).filter((claim) => claim.found !== found);
    return [...Map.groupBy(contested, (claim) => claim.found)].map(([{ name, namespace, runners }, shared]) => {
      const objects = unique(shared.map(({ object }) => object)).join(' and ');
      const itsRunners = runners.map((runner) => `${runner.kind} ${runner.name}`).join(', ');
      return `Release ${name} in ${namespace} also keeps ${objects}, by its ${itsRunners}. Keep only one of the two.`;
    });
  });
}
