// What it means when the API server refuses a write.
import { isUnchanged } from '../cluster/targets/decode.ts';
import { toFailure } from '../cluster/targets/reader.ts';
import { ApiError, hasStatus } from '../kube/errors.ts';
import { InputError } from '../lib/errors.ts';
import type { PresentTarget } from '../plan/model/observed.ts';
import { refusalKey, type PodHelp } from '../plan/pods/refusals.ts';
import type { Step } from '../plan/steps.ts';
import { reasonOf } from './failure.ts';
import type { Applied } from './loop.ts';
import type { Release } from './release.ts';

async function hasChanged({ clusters }: Release, target: PresentTarget): Promise<boolean> {
  const client = clusters.clientFor(target.ref.cluster);
  return !client || !(await isUnchanged(client, target).catch(() => false));
}

/** The Secret is renewed and delivered without a nudge or a restart too, so a refused one stops no run. */
function giveUp({ memory, log, now }: Release, step: Step & PodHelp, error: ApiError): Applied {
  const key = refusalKey(step);
  if (!memory.refusedAt?.has(key)) {
    const effect =
      step.action === 'Nudge'
        ? 'The pods cannot be nudged, so the kubelet may take up to 90 s to deliver the Secret.'
        : `${step.object} cannot be restarted, so its pods keep their certificate until someone restarts them.`;
    log.warn(`${effect} ${error.message}`, { reason: reasonOf(error) });
  }
  memory.refusedAt = new Map(memory.refusedAt).set(key, now());
  return { is: 'setAside' };
}

/** Throws the error again unless the run can go on: by observing anew, or without that object. */
export async function recoverFrom(error: unknown, release: Release, step: Step): Promise<Applied> {
  if (hasStatus(error, 404, 409)) return { is: 'conflict', message: error.message };
  if (!(error instanceof ApiError)) throw error;
  if (step.action === 'Nudge' || step.action === 'Restart') return giveUp(release, step, error);
  if (!('target' in step)) throw error;
  const { message } = error;
  // A patch by position fails validation, not the version check, when the entries have moved meanwhile.
  if (step.action === 'PatchBundle' && hasStatus(error, 422) && (await hasChanged(release, step.target)))
    return { is: 'conflict', message };
  if (step.action !== 'PatchBundle' && hasStatus(error, 422))
    throw new InputError(`${step.object} was rejected. ${message}`);
  release.targets.setAside(step.object, toFailure(error));
  return { is: 'setAside' };
}
