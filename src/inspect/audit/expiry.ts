// How soon before its end a certificate is worth a warning. That is after whatever keeps it should have renewed it.
import { parseDuration } from '../../lib/time.ts';
import type { Moment } from '../../plan/judge/chain.ts';
import { RELEASE_FLAGS } from '../../settings/flags.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import type { ManagedEntry } from './keepers.ts';
import { renewsItself } from './manager.ts';

/** Kyverno renews with a tenth of the lifetime left, Knative with a seventh, and cert-manager with a third. */
const SELF_RENEWING_SHARE = 1 / 12;
const USUAL_SHARE = 1 / 3;

function durationOf({ runners }: FoundRelease, flag: 'cert-validity' | 'cert-renew-before'): number {
  const value = runners[0]?.values[flag] ?? RELEASE_FLAGS[flag].default;
  return (typeof value === 'string' ? parseDuration(value) : undefined) ?? Infinity;
}

export function usualWindow({ keeper, manager, controller }: ManagedEntry, longest: number): Omit<Moment, 'now'> {
  if (keeper) {
    const due = Math.min(durationOf(keeper, 'cert-renew-before'), durationOf(keeper, 'cert-validity') * USUAL_SHARE);
    return { expiresWithin: Math.min(longest, due) };
  }
  const shareOfLife = renewsItself(manager) ? SELF_RENEWING_SHARE : USUAL_SHARE;
  return { expiresWithin: controller?.expiresWithin ?? longest, shareOfLife };
}
