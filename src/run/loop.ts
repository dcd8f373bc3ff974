// Observe, plan, apply, and again, until the plan is empty. All I/O is behind `LoopIo`.
import { withPods, type Observed, type Pods } from '../plan/model/observed.ts';
import { makePlan } from '../plan/plan.ts';
import type { RunMemory, RunRequest } from '../plan/situation.ts';
import type { Plan, Step } from '../plan/steps.ts';
import type { Settings } from '../settings/settings.ts';
import type { Contention } from './contention.ts';

export interface Seen {
  observed: Observed;
}

/** A conflict means that the observation is out of date. An object that refuses a write is set aside. */
export type Applied = { is: 'done' } | { is: 'setAside' } | { is: 'conflict'; message: string };

/** What the loop needs of a cluster. `S` carries whatever the writes need of the observation that led to them. */
export interface LoopIo<S extends Seen> {
  settings: Settings;
  request: RunRequest;
  memory: RunMemory;
  contention: Contention;
  now(): number;
  /** Everything but the pods. */
  observe(): Promise<S>;
  /** Those of each certificate. */
  observePods(observed: Observed): Promise<Pods[]>;
  /** Throws if a run that starts with this plan would fail halfway. */
  vet(observed: Observed, plan: Plan): Promise<void>;
  apply(snapshot: S, step: Step): Promise<Applied>;
  backOff(conflicts: number, message: string): Promise<void>;
}

const MOST_CONFLICTS = 15;
const MOST_ROUNDS = 60;

async function observeAndPlan<S extends Seen>(io: LoopIo<S>): Promise<S & { plan: Plan }> {
  const { settings, request, memory, contention } = io;
  const planFor = (observed: Observed): Plan =>
    makePlan(observed, settings, { ...memory, contestedUntil: contention.contestedUntil }, io.now(), request);
  const snapshot = await io.observe();
  const early = planFor(snapshot.observed);
  // Bundles are mended without waiting for slow pods. Such a plan only adds CAs.
  if (early.steps[0]?.action === 'PatchBundle') return { ...snapshot, plan: early };
  const observed = withPods(snapshot.observed, await io.observePods(snapshot.observed));
  return { ...snapshot, observed, plan: planFor(observed) };
}

function recordWrite({ contention }: LoopIo<Seen>, step: Step, now: number): void {
  if (step.action === 'PatchBundle') {
    const isOverwritten = step.changes.some(({ entry }) => entry.caBundle !== '');
    contention.recordWrite(step.object, step.trusted, isOverwritten, now);
  } else if (step.action === 'Register') {
    contention.recordWrite(step.object, JSON.stringify(step.registration), step.target.state === 'present', now);
  }
}

/** Returns the conflict that cut the round short, if any. */
async function applyAll<S extends Seen>(io: LoopIo<S>, current: S & { plan: Plan }): Promise<string | undefined> {
  for (const step of current.plan.steps) {
    const result = await io.apply(current, step);
    if (result.is === 'conflict') return result.message;
    if (result.is === 'done') recordWrite(io, step, io.now());
  }
  return undefined;
}

/** Returns the last observation, whose plan has no steps unless `stop` came first. It never waits for others. */
export async function runLoop<S extends Seen>(io: LoopIo<S>, stop?: AbortSignal): Promise<S & { plan: Plan }> {
  let conflicts = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const current = await observeAndPlan(io);
    if (current.plan.steps.length === 0 || stop?.aborted) return current;
    if (round === 0) await io.vet(current.observed, current.plan);
    const conflict = await applyAll(io, current);
    if (conflict === undefined) continue;
    conflicts += 1;
    if (conflicts >= MOST_CONFLICTS) throw new Error(`Gave up after ${conflicts} conflicts. The last: ${conflict}`);
    await io.backOff(conflicts, conflict);
  }
  throw new Error(
    `Still not done after ${MOST_ROUNDS} rounds: something keeps undoing our writes. See the steps in this log.`,
  );
}
