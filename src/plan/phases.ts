// What each phase tolerates, and what it waits for. No other code asks which phase a run has.
import type { FlagReader } from '../settings/reader.ts';
import type { Phase, Settings } from '../settings/settings.ts';

const PHASES_BY_RULE = {
  /** It may have been told less than the release knows, so it looks settings up, and forgets no target or URL. */
  isByHand: ['manual'],
  /** Its Role names exactly the release's targets, so one that it may not read has left the release. */
  holdsReleaseRole: ['release', 'post', 'routine'],
  /** The pre hook takes a configuration's owner off while the old watch still runs, which must not put it back. */
  restoresOwner: ['manual', 'release', 'post'],
  /** No run of an earlier revision comes after it. */
  followsAppliedRevision: ['post'],

  /** Helm is about to apply the targets, so it clears away what would make that fail. */
  precedesHelm: ['pre'],
  /** Helm is about to create or correct targets and Secrets, so one that is missing or claimed is no error yet. */
  toleratesPendingObjects: ['pre'],
  /** Nothing of the release exists without the user's CA, and Helm does not try a hook again. */
  waitsForIssuer: ['pre'],
  /** The post hook reports these. Failing earlier would stop an upgrade that may be the cure. */
  toleratesUnreachableTargets: ['pre'],
  toleratesLeakedCa: ['pre'],
  /** The pods need only serve the names that Helm is about to point the targets at. */
  toleratesRefusedPods: ['pre'],

  /** Argo CD starts no later sync wave until this run has ended, so a target in one cannot appear meanwhile. */
  holdsUpSyncWaves: ['release'],

  /** After an upgrade a refused pod may be on its way out, however long ago the Secret changed. */
  waitsOutRefusedPods: ['post'],
  /** Helm has applied the Service and the targets, so an entry that misses the Service's ports will stay so. */
  warnsOfWrongPort: ['post'],
  /** It stays to nudge or restart pods that still serve a certificate which is old but good. */
  waitsForReload: ['manual', 'release', 'routine'],

  /** These need a person, and a failing CronJob is how one finds out in time. */
  failsOnExpiringPod: ['manual', 'routine'],
  failsOnExpiringUserMaterial: ['routine'],
  /** The pre hook changes the issuer while the old watch still runs, which must not change it back. */
  yieldsToNewIssuer: ['routine'],
} satisfies Record<string, Phase[]>;

export type PhaseRules = Record<keyof typeof PHASES_BY_RULE, boolean>;

export function phaseOf({ phase }: Pick<Settings, 'phase'>): PhaseRules {
  const rules = Object.entries<Phase[]>(PHASES_BY_RULE).map(([rule, phases]) => [rule, phases.includes(phase)]);
  return Object.fromEntries(rules) as PhaseRules;
}

/** The opposite of `isByHand`, for a command line that has not been checked yet. */
export const isJob = ({ given }: FlagReader): boolean => given.phase !== undefined && given.phase !== 'manual';
