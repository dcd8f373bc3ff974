// The loop's reads and writes on a real cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunRequest } from '../plan/situation.ts';
import type { Step } from '../plan/steps.ts';
import { applyStep } from './apply.ts';
import type { LoopIo } from './loop.ts';
import { observePods } from './observe-pods.ts';
import { FOR_HAND_OVER, observe, type Snapshot } from './observe.ts';
import { previewChecked } from './preview.ts';
import { recoverFrom } from './refused-write.ts';
import type { Release } from './release.ts';

export function clusterIo(release: Release, request: RunRequest, onApplied: (step: Step) => void): LoopIo<Snapshot> {
  const { settings, memory, contention, log } = release;
  return {
    settings,
    request,
    memory,
    contention,
    now: () => release.now(),
    observe: () => observe(release, request.successors && FOR_HAND_OVER),
    observePods: (observed) => observePods(release, observed, request),
    async vet(observed, { steps }) {
      // A CA that turns out to be useless must not get into the bundles first.
      if (observed.user?.signer && steps[0]?.action === 'StoreTrust') await previewChecked(release, observed, request);
    },
    async apply(snapshot, step) {
      try {
        await applyStep(release, snapshot, step);
      } catch (error) {
        return recoverFrom(error, release, step);
      }
      onApplied(step);
      return { is: 'done' };
    },
    backOff(conflicts, message) {
      log.debug(`Observing again: ${message}`);
      return sleep(Math.random() * 30 * (conflicts - 1));
    },
  };
}
