import type { Certificate, Chain } from '../pki/certificate.ts';
import { targetName } from '../settings/names.ts';
import type { Role } from '../settings/role.ts';
import { perCertificate, type Settings } from '../settings/settings.ts';
import type { Issuer } from './issuers/issuer.ts';
import { issuerOf } from './issuers/issuers.ts';
import { successorIssuer } from './issuers/successor.ts';
import { certificateIn, type Observed, type ObservedCertificate } from './model/observed.ts';
import type { CaRecord } from './model/record.ts';
import type { Successor } from './model/successor.ts';
import { isForeignSecret } from './serving/evidence.ts';
import { hasLeft, ownedTargets, type OwnedTarget } from './targets/ownership.ts';

/** What a command asks of one run, beyond the release's settings. */
export interface RunRequest {
  /** The fingerprints of what `rotate` found in use, so that the run rotates once however often it observes. */
  readonly replace?: { certificates?: string[]; ca?: string };
  /** Nudge only to shorten a wait. Unlike the setting `nudge`, it makes no run wait, and changes no grace period. */
  readonly nudgesWhenWaiting?: boolean;
  /** Decides in place of the setting, for a watch that calls the Service only at its start. */
  readonly waitForWebhook?: boolean;
  /** A preview: it does not wait for a new CA to reach the API servers and the pods. */
  readonly isImagined?: boolean;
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
  /** The targets that we write to, each with its entries that point at us. */
  owned: OwnedTarget[];
  /** Names whatever may depend on the present CA while we cannot give it the next. */
  blockers: string[];
  /** The Secrets of additional certificates that the record has, and this run has not. */
  unknownSecrets: string[];
  /** One for each certificate, the first one's first. */
  certificates: CertificateSituation[];
}

/** The same as one certificate sees it: `settings`, `observed` and `owned` are narrowed to what is its own. */
export interface CertificateSituation extends Situation {
  observed: Observed & ObservedCertificate;
  /** The serving Secret exists, and nothing shows that it belongs to a webhook. */
  isForeign: boolean;
  /** What the serving Secret holds, unless it is foreign. */
  chain?: Chain;
}

/** The previous revision's runner lives until Helm deletes it, and would fight the pre hook over that Secret. */
function withoutKeptByOthers(settings: Settings, observed: Observed): Settings {
  if (!settings.role.precedesHelm) return settings;
  const additional = settings.additional.filter((each) => !certificateIn(observed, each).serving?.mayHaveOtherKeeper);
  return { ...settings, additional };
}

export function assess(
  observed: Observed,
  given: Settings,
  memory: RunMemory,
  now: number,
  request: RunRequest = {},
): Situation {
  // A run that is told of fewer certificates must still keep ca.crt for the pods of the rest.
  const hasPeers = given.hasPeers || observed.record?.additional !== undefined;
  const settings = withoutKeptByOthers({ ...given, hasPeers }, observed);
  const issuer = request.successors ? successorIssuer([...request.successors.values()]) : issuerOf(settings);
  const views = perCertificate(settings).map((own) => {
    const view = { ...observed, ...certificateIn(observed, own) };
    const isForeign = issuer.makesCertificate && isForeignSecret(view, own, now);
    return { settings: own, observed: view, isForeign, chain: isForeign ? undefined : view.serving?.chain };
  });
  const targets = observed.targets.filter((target) => !hasLeft(target, settings, observed));
  const stored = {
    ...observed,
    targets,
    certificates: views.filter(({ isForeign }) => !isForeign).map((view) => view.observed),
  };
  const injected = ownedTargets(stored, settings).filter(({ target }) => target.injectedBy);
  const ownedBy = (whose: Settings): OwnedTarget[] =>
    ownedTargets(stored, whose).filter(({ target }) => !target.injectedBy);
  const unknownSecrets = (observed.record?.additional?.secrets ?? []).filter(
    (name) => !views.some((view) => view.settings.secret === name),
  );
  const blockers = [
    ...[...targets.filter(({ state }) => state === 'failed'), ...injected.map(({ target }) => target)].map(({ ref }) =>
      targetName(ref),
    ),
    ...unknownSecrets.map((name) => `Secret/${name}`),
  ];
  if (observed.bundleSecret?.forbidden) blockers.push(`Secret/${observed.bundleSecret.name}`);
  if (observed.clustersUnlisted) blockers.push('the list of other clusters');
  const certificates: CertificateSituation[] = [];
  const shared = { request, memory, now, role: settings.role, issuer, blockers, unknownSecrets, certificates };
  certificates.push(...views.map((view) => ({ ...shared, ...view, owned: ownedBy(view.settings) })));
  return { ...shared, observed, settings, owned: ownedBy(settings) };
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
