import { StoppedError } from '../lib/errors.ts';
import { NoIssuerSecret } from '../plan/issuers/ca.ts';
import { TimeoutError } from '../kube/deadline.ts';
import { phaseOf } from '../plan/phases.ts';
import type { Step } from '../plan/steps.ts';
import { isFailure, type Finding, type Reason } from '../plan/model/finding.ts';
import { MINUTE, SECOND } from '../lib/time.ts';
import { recordEvent } from './apply.ts';
import { ChangeWatcher } from './change-watcher.ts';
import { converge } from './converge.ts';
import { Progress } from './progress.ts';
import { Publisher } from './publish.ts';
import type { Release } from './release.ts';

export interface RunResult {
  steps: Step[];
  findings: Finding[];
}

export function stillPending(findings: Finding[], now: number): Finding[] {
  return findings.filter(({ waitUntil = 0 }) => waitUntil > now);
}

const ISSUER_PATIENCE = MINUTE;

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

/** Helm shows no log of a hook that passes, so these warnings would otherwise go unseen. */
const WARNINGS_WITH_EVENTS: Reason[] = ['RenewalTooRare', 'Immutable', 'PortMissing', 'StalePod'];

const hasEvent = (finding: Finding): boolean =>
  isFailure(finding) || (finding.level === 'warning' && WARNINGS_WITH_EVENTS.includes(finding.reason));

export async function reportFindings(release: Release, findings: Finding[]): Promise<void> {
  const { log, deadline } = release;
  for (const finding of findings) {
    const { level, reason, message } = finding;
    log[isFailure(finding) ? 'error' : level === 'warning' ? 'warn' : 'info'](message, { reason });
  }
  deadline.allowReport();
  for (const finding of findings.filter(hasEvent)) {
    await recordEvent(release, { type: 'Warning', reason: finding.reason, message: finding.message });
  }
}

/** Until its first write, only this process knows that a person has asked for a rotation. */
function stoppedError({ settings, memory: { replace } }: Release, steps: Step[]): StoppedError {
  if (phaseOf(settings).isByHand && steps.length === 0) return new StoppedError();
  const isForgotten =
    (replace.ca !== undefined && !steps.some((step) => step.action === 'StoreTrust' && step.newCa)) ||
    (replace.certificate !== undefined && !steps.some((step) => step.action === 'Issue'));
  return new StoppedError(isForgotten ? 'Nothing was rotated, so run it again.' : 'The next run goes on from here.');
}

/** A controller may be about to make the Secret, from an object of an earlier hook. */
function awaitedIssuer({ message }: NoIssuerSecret, { memory }: Release): Finding {
  const advice =
    'If it comes from an ordinary object of this release, Helm creates that only after this hook: ' +
    'set hooks.enabled to false.';
  const waitUntil = memory.startedAt + ISSUER_PATIENCE;
  return { level: 'invalid', reason: 'Missing', message: `${message} ${advice}`, waitUntil };
}

/** Converges within the timeout. If that cuts short a run that was merely waiting, the `last` findings stand. */
async function convergeInTime(
  release: Release,
  steps: Step[],
  last: Finding[] | undefined,
  { stop, publisher }: { stop: AbortSignal; publisher: Publisher },
): Promise<Finding[]> {
  const before = steps.length;
  try {
    const { observed, plan } = await converge(release, (step) => steps.push(step), stop);
    await publisher.publish(observed);
    return plan.findings;
  } catch (error) {
    if (error instanceof NoIssuerSecret && phaseOf(release.settings).waitsForIssuer)
      return [awaitedIssuer(error, release)];
    if (!(error instanceof TimeoutError) || !last || steps.length > before) throw error;
    // With nothing pending, it was a change of a target that woke the run, and that change is not dealt with.
    if (!error.isStuck && last.some(({ waitUntil }) => waitUntil)) return last;
    await reportFindings(release, last);
    throw error;
  }
}

/**
 * Converges, and waits for what may still come right by itself. For `linger` it also watches the targets,
 * since Helm may write them after this run has begun.
 */
export async function runToEnd(release: Release, linger: number, stop: AbortSignal): Promise<RunResult> {
  const { settings, memory, now, deadline } = release;
  const changes = new ChangeWatcher(release, stop);
  const steps: Step[] = [];
  const publisher = new Publisher(release);
  const progress = new Progress(release);
  if (linger > 0)
    changes.followTargets({ targets: settings.targets.map((ref) => ({ ref, named: true, state: 'absent' })) });
  try {
    let findings: Finding[] | undefined;
    let goOn: boolean;
    do {
      const began = performance.now();
      findings = await convergeInTime(release, steps, findings, { stop, publisher });
      if (deadline.remaining <= 0) break;
      const pending = stillPending(findings, timeOf(release, began));
      progress.show(pending);
      const wanted = pending.length > 0 ? nextPoll(pending, memory.startedAt, now()) : memory.startedAt + linger;
      const until = Math.min(wanted, now() + deadline.remaining);
      const changed = (pending.length > 0 || now() < until) && (await changes.sleepUntil(until));
      goOn = changed || pending.length > 0;
    } while (goOn && !stop.aborted);
    if (stop.aborted) throw stoppedError(release, steps);
    await reportFindings(release, findings);
    return { steps, findings };
  } finally {
    changes.close();
  }
}
