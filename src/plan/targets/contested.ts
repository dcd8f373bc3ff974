import { formatTime } from '../../lib/time.ts';
import type { Observed, Target } from '../model/observed.ts';
import type { RunMemory } from '../situation.ts';
import type { Step } from '../steps.ts';

/** The targets that `steps` would write to although we are standing back from them, and until when we are. */
export function contestedTargets(steps: Step[], { contestedUntil }: RunMemory, now: number): Map<Target, number> {
  const contested = new Map<Target, number>();
  for (const step of steps) {
    const until = contestedUntil?.get(step.object) ?? 0;
    if ('target' in step && step.target.state === 'present' && until > now) contested.set(step.target, until);
  }
  return contested;
}

export function asUnreadable(observed: Observed, contested: ReadonlyMap<Target, number>): Observed {
  const targets = observed.targets.map((target): Target => {
    const until = contested.get(target);
    if (until === undefined || target.state !== 'present') return target;
    const { ref, named, registration, bundleWriter } = target;
    const rival = bundleWriter ? `Field manager "${bundleWriter}"` : 'Another controller';
    const message = `${rival} keeps overwriting it; we stand back until ${formatTime(until)}. Stop that controller from setting it.`;
    return { ref, named, registration, state: 'failed', reason: 'Contested', message };
  });
  return { ...observed, targets };
}
