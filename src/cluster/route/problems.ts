// What can be wrong on a route, and the verdict that follows from it.

/** Those that a new certificate or caBundle mends. How to get one depends on who manages the entry. */
const TRUST_REASONS = [
  'BundleMissing',
  'BundleUnreadable',
  'Untrusted',
  'NameMissing',
  'Expired',
  'NotYetValid',
  'Expiring',
  'SkipsVerification',
] as const;

/** Every reason code of a route. Commands show them, so a code is never renamed. */
export const ROUTE_REASONS = [
  'ServiceMissing',
  'PortMissing',
  'NoReadyPod',
  'PortClosed',
  'NotTls',
  'NotAnswering',
  ...TRUST_REASONS,
  'StalePod',
  'Unavailable',
  'SelfBlocking',
  'DependsOnRouting',
  'ServiceUnseen',
  'PodUnseen',
  'UrlUnseen',
  'Forbidden',
  'Unreachable',
] as const;
export type RouteReason = (typeof ROUTE_REASONS)[number];

export const isAboutTrust = (reason: RouteReason): boolean => TRUST_REASONS.some((each) => each === reason);

/** The worst first. */
export const VERDICTS = ['error', 'unknown', 'warning', 'ok'] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Problem {
  level: Exclude<Verdict, 'ok'>;
  reason: RouteReason;
  /** A phrase, with no capital and no full stop. */
  cause: string;
  /** Whole sentences. Unset where it depends on who manages the entry. */
  fix?: string;
}

export const rankOf = (verdict: Verdict): number => VERDICTS.indexOf(verdict);

export function worstOf(verdicts: Verdict[]): Verdict {
  return VERDICTS.find((verdict) => verdicts.includes(verdict)) ?? 'ok';
}

/** Calls fail, or may. */
export const isUnverified = (verdict: Verdict): boolean => verdict === 'error' || verdict === 'unknown';
