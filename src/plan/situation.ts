import type { Issuer } from './issuers/issuer.ts';
import { issuerOf } from './issuers/issuers.ts';
import type { Observed } from './model/observed.ts';
import type { TrustState } from './model/trust.ts';
import type { Certificate, Chain } from '../pki/certificate.ts';
import { targetName } from '../settings/names.ts';
import type { Settings } from '../settings/settings.ts';
import { phaseOf, type PhaseRules } from './phases.ts';
import { isForeignSecret } from './serving/evidence.ts';
import { hasLeft, ownedTargets, type OwnedTarget } from './targets/ownership.ts';

/** What a run knows that the cluster does not. */
export interface RunMemory {
  startedAt: number;
  hasWritten?: boolean;
  /** When it last gave a target its bundle, which shows that targets are still being applied. */
  patchedAt?: number;
  /** Fingerprints that `rotate` was asked to replace. */
  replace: { certificate?: string; ca?: string };
  nudgedAt: ReadonlyMap<string, number>;
  /** When a nudge or a restart was last refused, by `refusalKey`. */
  refusedAt?: ReadonlyMap<string, number>;
  /** Until when we stand back from each target that someone else keeps overwriting. */
  contestedUntil?: ReadonlyMap<string, number>;
}

/** The planner's input, with the facts that all of its rules share. */
export interface Situation {
  observed: Observed;
  settings: Settings;
  memory: RunMemory;
  now: number;
  phase: PhaseRules;
  issuer: Issuer;
  /** The serving Secret exists, and nothing shows that it belongs to a webhook. */
  isForeign: boolean;
  /** What the serving Secret holds, unless it is foreign. */
  chain?: Chain;
  /** The targets that we write to, each with its entries that point at us. */
  owned: OwnedTarget[];
  /** Names whatever may be calling the webhook while we cannot give it a bundle. */
  blockers: string[];
}

export function assess(observed: Observed, settings: Settings, memory: RunMemory, now: number): Situation {
  const issuer = issuerOf(settings);
  const isForeign = issuer.makesCertificate && isForeignSecret(observed, settings, now);
  const stored = { trust: observed.trust, serving: isForeign ? undefined : observed.serving };
  const chain = stored.serving?.chain;
  const targets = observed.targets.filter((target) => !hasLeft(target, settings, observed));
  const ours = ownedTargets({ ...stored, targets }, settings);
  const blockers = [
    ...targets.filter(({ state }) => state === 'failed'),
    ...ours.map(({ target }) => target).filter(({ injectedBy }) => injectedBy),
  ].map(({ ref }) => targetName(ref));
  if (observed.bundleSecret?.forbidden) blockers.push(`Secret/${observed.bundleSecret.name}`);
  if (observed.clustersUnlisted) blockers.push('the list of other clusters');
  return {
    observed,
    settings,
    memory,
    now,
    phase: phaseOf(settings),
    issuer,
    isForeign,
    chain,
    blockers,
    owned: ours.filter(({ target }) => !target.injectedBy),
  };
}

/** The CAs that stay trusted when all changes are over. */
export function wantedCas(state: TrustState | undefined, { issuer, observed }: Situation): readonly Certificate[] {
  return issuer.anchors(state, observed.user);
}

/** Until when a missing or foreign object may still be put right by whoever is applying the release. */
export function targetPatience({ memory, settings }: Situation): number {
  const lastSignOfLife = Math.max(memory.startedAt, memory.patchedAt ?? 0);
  return Math.min(memory.startedAt + settings.targetWait, lastSignOfLife + (settings.targetIdle ?? Infinity));
}
