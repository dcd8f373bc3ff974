// What can be wrong, how bad that is, and the verdict that follows. Runs, `status`, `check` and `audit` share these.

/** Every reason code. Logs, Events and commands show them, so a code is never renamed. */
export const REASONS = [
  'Missing',
  'Unreadable',
  'KeyMismatch',
  'Expired',
  'Expiring',
  'NotYetValid',
  'Untrusted',
  'NameMissing',
  'Requested',
  'CaChanged',
  'UnknownCa',
  'Recorded',
  'Unpublished',
  'Published',
  'Retired',
  'Dropped',
  'BundleDrift',
  'Adopted',
  'KeysDrift',
  'SpecDrift',
  'Unwanted',
  'StalePod',
  'Settling',
  'CaChangeHeld',
  'CaKept',
  'TargetMissing',
  'ForeignTarget',
  'OtherManager',
  'Forbidden',
  'Unreachable',
  'Contested',
  'BadKubeconfig',
  'SelfBlocking',
  'PodRefused',
  'NotAnswering',
  'ForeignSecret',
  'Distrusted',
  'RenewalTooRare',
  'ClockSkew',
  'FieldMissing',
  'TooLarge',
  'Denied',
  'SkipsVerification',
  'WrongInput',
  'Failed',
  'PolicyNotInEffect',
  'NoSuchRelease',
  'PodUnseen',
  'RenewalSuspended',
  'RenewalFailing',
  'KeyKept',
  'Immutable',
  'PortMissing',
  'NotATarget',
  'ServiceMissing',
  'NoReadyPod',
  'PortClosed',
  'NotTls',
  'BundleMissing',
  'BundleUnreadable',
  'Unavailable',
  'DependsOnRouting',
  'ServiceUnseen',
  'UrlUnseen',
  'SelectorTooWide',
  'PathBlocked',
  'CallsFailing',
  'ClientCertificateDemanded',
  'ReachesSystem',
  'NotRenewed',
] as const;
export type Reason = (typeof REASONS)[number];

export interface Note {
  reason: Reason;
  message: string;
}

/** The worst first. `invalid` is an error that a retry cannot help. With `unknown`, calls may fail unseen. */
const LEVELS = ['invalid', 'error', 'unknown', 'warning', 'info'] as const;
export type Level = (typeof LEVELS)[number];

/** Something that no write of ours mends. On a route its message is a phrase, which a report makes a sentence of. */
export interface Finding extends Note {
  level: Level;
  /** Whole sentences. Unset where the message says it, or where it depends on who manages the entry. */
  fix?: string;
  /** The pod that a run's finding is about. */
  pod?: string;
  /** A call does not fail at once, but waits for the entry's timeout. */
  stalls?: boolean;
  /** It may pass by itself until then; Infinity means as long as the run may take. */
  waitUntil?: number;
  /** That wait is for the kubelet to deliver the Secret, which a nudge brings forward. */
  awaitsKubelet?: boolean;
  /** It fails no run, but `status` does not call the release healthy. */
  isUnhealthy?: boolean;
  /** What `status` could not verify, and why. That changes no exit code: the cause is mostly rights or the network. */
  unverified?: string;
}

export function isFailure({ level }: Pick<Finding, 'level'>): boolean {
  return level === 'error' || level === 'invalid';
}

/** The levels that sum up a route, the worst first. */
export const VERDICTS = ['error', 'unknown', 'warning', 'ok'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Lower is worse. */
export const rankOf = (level: Level | Verdict): number => (level === 'ok' ? LEVELS.length : LEVELS.indexOf(level));

export function worstOf(levels: (Level | Verdict)[]): Verdict {
  if (levels.includes('invalid')) return 'error';
  return VERDICTS.find((verdict) => levels.includes(verdict)) ?? 'ok';
}

/** Calls fail, or may. */
export const isUnverified = (level: Level | Verdict): boolean => rankOf(level) <= rankOf('unknown');

const TRUST_REASONS: Reason[] = [
  'BundleMissing',
  'BundleUnreadable',
  'Untrusted',
  'NameMissing',
  'Expired',
  'NotYetValid',
  'Expiring',
  'SkipsVerification',
];

/** A new certificate or caBundle mends it. How to get one depends on who manages the entry. */
export const isAboutTrust = (reason: Reason): boolean => TRUST_REASONS.includes(reason);
