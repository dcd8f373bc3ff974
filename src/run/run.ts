// A run that ends: the loop, and the waits between its passes. `watch/loop.ts` is the one that stays.
import { NoIssuerSecret } from '../cluster/secrets/user-material.ts';
import { TimeoutError } from '../kube/deadline.ts';
import { StoppedError } from '../lib/errors.ts';
import { MINUTE } from '../lib/time.ts';
import type { Finding } from '../plan/model/finding.ts';
import type { RunRequest } from '../plan/situation.ts';
import type { Step } from '../plan/steps.ts';
import { ChangeWatcher } from './change-watcher.ts';
import { clusterIo } from './cluster-io.ts';
import { prepareForHelm } from './helm/prepare.ts';
import { runLoop } from './loop.ts';
import { Progress } from './progress.ts';
import { Publisher } from './publish.ts';
import type { Release } from './release.ts';
import { reportFindings } from './report.ts';
import { nextPoll, stillPending, timeOf } from './waiting.ts';

export interface RunResult {
  steps: Step[];
  findings: Finding[];
}

const ISSUER_PATIENCE = MINUTE;

/** Until its first write, only this process knows that a person has asked for a rotation. */
function stoppedError({ settings }: Release, { replace = {} }: RunRequest, steps: Step[]): StoppedError {
  if (settings.role.isByHand && steps.length === 0) return new StoppedError();
  const isForgotten =
    (replace.ca !== undefined && !steps.some((step) => step.action === 'StoreTrust' && step.newCa)) ||
    steps.filter(({ action }) => action === 'Issue').length < (replace.certificates?.length ?? 0);
  return new StoppedError(isForgotten ? 'Nothing was rotated, so run it again.' : 'The next run goes on from here.');
}

/** A controller may be about to make the Secret, from an object of an earlier hook. Helm does not try a hook again. */
function awaitedIssuer({ message }: NoIssuerSecret, { memory }: Release): Finding {
  const advice =
    'If it comes from an ordinary object of this release, Helm creates that only after this hook: ' +
    'set hooks.enabled to false.';
  const waitUntil = memory.startedAt + ISSUER_PATIENCE;
  return { level: 'invalid', reason: 'Missing', message: `${message} ${advice}`, waitUntil };
}

/**
 * What to go on with after the loop has failed. Throws the error again, unless it only cut short a run that was merely
 * waiting. `standing` are the findings of the pass before, if nothing was written since.
 */
async function findingsDespite(error: unknown, release: Release, standing: Finding[] | undefined): Promise<Finding[]> {
  if (error instanceof NoIssuerSecret && release.settings.role.precedesHelm) return [awaitedIssuer(error, release)];
  if (!(error instanceof TimeoutError) || !standing) throw error;
  // With nothing pending, it was a change of a target that woke the run, and that change is not dealt with.
  if (!error.isStuck && standing.some(({ waitUntil }) => waitUntil)) return standing;
  await reportFindings(release, standing);
  throw error;
}

/** Sleeps until another pass is due, and returns whether one is. */
async function awaitNextPass(
  { memory, now, deadline }: Release,
  changes: ChangeWatcher,
  pending: Finding[],
  linger: number,
): Promise<boolean> {
  const isWaiting = pending.length > 0;
  const wanted = isWaiting ? nextPoll(pending, memory.startedAt, now()) : memory.startedAt + linger;
  const until = Math.min(wanted, now() + deadline.remaining);
  const hasChanged = (isWaiting || now() < until) && (await changes.sleepUntil(until));
  return hasChanged || isWaiting;
}

/**
 * Makes passes of the loop until nothing is left that may come right by itself. For `linger` it also watches the
 * targets, since Helm may write them after this run has begun.
 */
export async function reconcileAndWait(
  release: Release,
  request: RunRequest,
  { linger, stop }: { linger: number; stop: AbortSignal },
): Promise<RunResult> {
  const { settings, deadline } = release;
  const steps: Step[] = [];
  const io = clusterIo(release, request, (step) => steps.push(step));
  const changes = new ChangeWatcher(release, stop);
  const publisher = new Publisher(release);
  const progress = new Progress(release);
  if (linger > 0)
    changes.followTargets({ targets: settings.targets.map((ref) => ({ ref, named: true, state: 'absent' })) });
  try {
    let findings: Finding[] | undefined;
    let goOn: boolean;
    do {
      const began = performance.now();
      const stepsBefore = steps.length;
      try {
        const current = await runLoop(io, stop);
        await prepareForHelm(release, current);
        await publisher.publish(current.observed);
        findings = current.plan.findings;
      } catch (error) {
        findings = await findingsDespite(error, release, steps.length === stepsBefore ? findings : undefined);
      }
      if (deadline.remaining <= 0) break;
      const pending = stillPending(findings, timeOf(release, began));
      progress.show(pending);
      goOn = await awaitNextPass(release, changes, pending, linger);
    } while (goOn && !stop.aborted);
    if (stop.aborted) throw stoppedError(release, request, steps);
    await reportFindings(release, findings);
    return { steps, findings };
  } finally {
    changes.close();
  }
}
