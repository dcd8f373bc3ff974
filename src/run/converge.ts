// The loop, on a real cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../lib/errors.ts';
import { ApiError, hasStatus } from '../kube/errors.ts';
import type { Observed, PresentTarget } from '../plan/model/observed.ts';
import { refusalKey, type PodHelp } from '../plan/pods/refusals.ts';
import { previewPlan } from '../plan/preview.ts';
import type { Plan, Step } from '../plan/steps.ts';
import { isUnchanged } from '../cluster/targets/decode.ts';
import { toFailure } from '../cluster/targets/reader.ts';
import { applyStep, issueChecked } from './apply.ts';
import { reasonOf } from './failure.ts';
import { runLoop, type Applied, type LoopIo } from './loop.ts';
import { observePods } from './observe-pods.ts';
import { observe, observeWithPods, type Snapshot } from './observe.ts';
import { prepareForHelm } from './helm/prepare.ts';
import type { Release } from './release.ts';

export interface Planned extends Snapshot {
  plan: Plan;
}

/** All that a run would do, without doing it. */
export async function preview(release: Release): Promise<Planned> {
  const snapshot = await observeWithPods(release);
  return { ...snapshot, plan: await previewChecked(release, snapshot.observed) };
}

/** Throws if the certificate that the user's CA would sign is one that the API server refuses. */
export async function previewChecked(release: Release, observed: Observed): Promise<Plan> {
  const plan = previewPlan(observed, release.settings, release.memory, release.now());
  const issue = plan.steps.find((step) => step.action === 'Issue');
  if (issue && observed.user?.signer) await issueChecked(release, issue);
  return plan;
}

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

export async function tryStep(release: Release, snapshot: Snapshot, step: Step): Promise<Applied> {
  try {
    await applyStep(release, snapshot, step);
    return { is: 'done' };
  } catch (error) {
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
}

export async function converge(
  release: Release,
  onApplied: (step: Step) => void,
  stop?: AbortSignal,
): Promise<Planned> {
  const { settings, memory, contention, log } = release;
  const io: LoopIo<Snapshot> = {
    settings,
    memory,
    contention,
    now: () => release.now(),
    observe: () => observe(release),
    observePods: (observed) => observePods(release, observed),
    async vet(observed, { steps }) {
      // A CA that turns out to be useless must not get into the bundles first.
      if (observed.user?.signer && steps[0]?.action === 'StoreTrust') await previewChecked(release, observed);
    },
    async apply(snapshot, step) {
      const result = await tryStep(release, snapshot, step);
      if (result.is === 'done') onApplied(step);
      return result;
    },
    backOff(conflicts, message) {
      log.debug(`Observing again: ${message}`);
      return sleep(Math.random() * 30 * (conflicts - 1));
    },
  };
  const last = await runLoop(io, stop);
  await prepareForHelm(release, last.observed);
  return last;
}
