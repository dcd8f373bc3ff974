// What kind of run this is. It is decided here, once, and all other code reads `settings.role`.
import type { FlagReader } from './reader.ts';

/** The chart's Jobs name their moment; a run by hand is `manual`. */
export const PHASES = ['manual', 'pre', 'release', 'post', 'routine'] as const;
type Phase = (typeof PHASES)[number];

/** The first five say when a run takes place, and exactly one of them holds. */
export interface Role {
  /** It may have been told less than the release knows, so it looks settings up, and forgets no target or URL. */
  isByHand?: boolean;
  /**
   * The pre hook. Helm is about to create or correct objects, so one that is missing, claimed or refused is no error
   * yet: failing now would stop an upgrade that may be the cure. The post hook reports what is still wrong.
   */
  precedesHelm?: boolean;
  /** The release Job, which runs while the release is being applied. */
  accompaniesHelm?: boolean;
  /** The post hook. All is applied, so what is wrong now stays so, and no run of an earlier revision comes after it. */
  followsHelm?: boolean;
  /** The CronJob or `watch`. Nobody waits for it, and it may be the previous revision's while an upgrade goes on. */
  isRoutine?: boolean;

  /** A `watch` that also does the work of the hooks, in a release that has none. */
  replacesHooks?: boolean;
  /** It stays to nudge or restart pods that still serve a certificate which is old but good. */
  waitsForReload?: boolean;
  /** Such a pod needs a person, and a failing CronJob is how one finds out in time. */
  failsOnExpiringPod?: boolean;
}

const ROLES: Record<Phase, Role> = {
  manual: { isByHand: true, waitsForReload: true, failsOnExpiringPod: true },
  pre: { precedesHelm: true },
  release: { accompaniesHelm: true, waitsForReload: true },
  post: { followsHelm: true },
  routine: { isRoutine: true, waitsForReload: true, failsOnExpiringPod: true },
};

export function readRole(flags: FlagReader): Role {
  const phase = flags.choice('phase', PHASES) ?? 'manual';
  return { ...ROLES[phase], replacesHooks: flags.isOn('ready-when-trusted') };
}

/** The opposite of `isByHand`, for use before there are settings. It never throws, since the flags may be wrong. */
export const isJob = ({ given }: FlagReader): boolean => given.phase !== undefined && given.phase !== 'manual';
