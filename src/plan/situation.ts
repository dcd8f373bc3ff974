import type { Certificate, Chain } from '../pki/certificate.ts';
import { targetName } from '../settings/names.ts';
import type { Role } from '../settings/role.ts';
import type { Settings } from '../settings/settings.ts';
import type { Issuer } from './issuers/issuer.ts';
import { issuerOf } from './issuers/issuers.ts';
import { successorIssuer } from './issuers/successor.ts';
import type { Observed } from './model/observed.ts';
import type { CaRecord } from './model/record.ts';
import type { Successor } from './model/successor.ts';
import { isForeignSecret } from './serving/evidence.ts';
import { hasLeft, ownedTargets, type OwnedTarget } from './targets/ownership.ts';

/** What a command asks of one run, beyond the release's settings. */
export interface RunRequest {
  /** The fingerprint of what `rotate` found in use, so that the run rotates once however often it observes. */
  readonly replace?: { certificate?: string; ca?: string };
  /** Nudge only to shorten a wait. Unlike the setting `nudge`, it makes no run wait, and changes no grace period. */
  readonly nudgesWhenWaiting?: boolean;
  /** Decides in place of the setting, for a watch that calls the Service only at its start. */
  readonly waitForWebhook?: boolean;
  /** The certificates that `leave` moves the pods to, by the name of their Secret. */
  readonly successors?: ReadonlyMap<string, Successor>;
}

/** What a run knows that the cluster does not. */
export interface RunMemory {
  startedAt: number;
  hasWritten?: boolean;
  /** When it last gave a target its bundle, which shows that targets are still being applied. */
  patchedAt?: number;
  nudgedAt: ReadonlyMap<string, number>;
  /** When a nudge or a restart was last refused, by `refusalKey`. */
  refusedAt?: ReadonlyMap<string, number>;
  /** Until when we stand back from each target that someone else keeps overwriting. */
  contestedUntil?: ReadonlyMap<string, number>;
  /** When it found that a serving Secret with Helm's marks had been deleted. */
  lostAt?: ReadonlyMap<string, number | undefined>;
}

/** The planner's input, with the facts that all of its rules share. */
export interface Situation {
  observed: Observed;
  settings: Settings;
  request: RunRequest;
  memory: RunMemory;
  now: number;
  role: Role;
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

export function assess(
  observed: Observed,
  settings: Settings,
  memory: RunMemory,
  now: number,
  request: RunRequest = {},
): Situation {
  const issuer = request.successors ? successorIssuer([...request.successors.values()]) : issuerOf(settings);
  const isForeign = issuer.makesCertificate && isForeignSecret(observed, settings, now);
  const stored = { record: observed.record, serving: isForeign ? undefined : observed.serving };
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
    request,
    memory,
    now,
    role: settings.role,
    issuer,
    isForeign,
    chain,
    blockers,
    owned: ours.filter(({ target }) => !target.injectedBy),
  };
}

export function waitsForWebhook({ settings, request }: Pick<Situation, 'settings' | 'request'>): boolean {
  return request.waitForWebhook ?? settings.waitForWebhook;
}

/** The CAs that stay trusted when all changes are over. */
export function wantedCas(record: CaRecord | undefined, { issuer, observed }: Situation): readonly Certificate[] {
  return issuer.anchors(record, observed.user);
}

/** Until when a missing or foreign object may still be put right by whoever is applying the release. */
export function targetPatience({ memory, settings }: Situation): number {
  const lastSignOfLife = Math.max(memory.startedAt, memory.patchedAt ?? 0);
  return Math.min(memory.startedAt + settings.targetWait, lastSignOfLife + (settings.targetIdle ?? Infinity));
}
