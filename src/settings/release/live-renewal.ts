// How a release is meant to renew, by the runners that it has. No I/O.
import type { FoundRelease } from './found.ts';
import type { Runner } from './runners.ts';

/** Only the release Job is left, although it was told of a renewal. The first version's Job cannot tell us that. */
export function hasLostRenewer({ runners, forbidden }: FoundRelease): boolean {
  const wantsOne = ({ kind, values }: Runner): boolean =>
    kind === 'Job' && values['summary-account'] !== undefined && values.renewal !== 'never';
  return runners.length > 0 && forbidden.length === 0 && runners.every(wantsOne);
}

/**
 * How the live objects are meant to renew: a schedule, `never`, or `watch`. Undefined when we cannot see that.
 * One that is suspended or deleted has a finding of its own.
 */
export function liveRenewal(found: FoundRelease): string | undefined {
  const { runners, forbidden } = found;
  const live = runners.filter(({ kind }) => kind !== 'Job').sort((a, b) => Number(a.isPaused) - Number(b.isPaused));
  if (live.some(({ kind, isPaused }) => kind === 'Deployment' && !isPaused)) return 'watch';
  if (runners.length === 0 || forbidden.includes('Deployment') || forbidden.includes('CronJob')) return undefined;
  if (live[0]) return live[0].schedule ?? 'watch';
  return hasLostRenewer(found) ? undefined : 'never';
}
