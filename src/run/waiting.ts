// When to look again at findings that may pass by themselves.
import { SECOND } from '../lib/time.ts';
import type { Finding } from '../plan/model/finding.ts';
import type { Release } from './release.ts';

export function stillPending(findings: Finding[], now: number): Finding[] {
  return findings.filter(({ waitUntil = 0 }) => waitUntil > now);
}

/** Only time ends such a wait, but pods may need a nudge during a long one. */
const SETTLING_INTERVAL = 3 * SECOND;

/** Pods are not watched, so whatever is pending is polled: quickly at first, since most waits are short. */
export function nextPoll(pending: Finding[], waitingSince: number, now: number): number {
  const interval = Math.min(Math.max((now - waitingSince) / 10, 150), 2 * SECOND);
  return Math.min(
    ...pending.map(({ waitUntil = 0, reason }) =>
      Math.min(waitUntil, now + (reason === 'Settling' ? SETTLING_INTERVAL : interval)),
    ),
  );
}

/** A reading of `performance.now()` as the API server's time, which may have become known only since. */
export const timeOf = ({ now }: Release, monotonic: number): number => now() - (performance.now() - monotonic);
