// A run that only imagines its writes.
import type { Observed } from '../plan/model/observed.ts';
import { previewPlan } from '../plan/preview.ts';
import type { RunRequest } from '../plan/situation.ts';
import type { Plan } from '../plan/steps.ts';
import { issueChecked } from './apply.ts';
import { observeWithPods, type Snapshot } from './observe.ts';
import type { Release } from './release.ts';

export interface Planned extends Snapshot {
  plan: Plan;
}

/** Throws if the certificate that the user's CA would sign is one that the API server refuses. */
export async function previewChecked(release: Release, observed: Observed, request: RunRequest): Promise<Plan> {
  const plan = previewPlan(observed, release.settings, release.memory, release.now(), request);
  for (const step of plan.steps)
    if (step.action === 'Issue' && observed.user?.signer) await issueChecked(release, step);
  return plan;
}

/** All that a run would do, without doing it. */
export async function preview(release: Release, request: RunRequest = {}): Promise<Planned> {
  const snapshot = await observeWithPods(release);
  return { ...snapshot, plan: await previewChecked(release, snapshot.observed, request) };
}
