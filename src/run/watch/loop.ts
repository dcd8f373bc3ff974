import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus } from '../../kube/errors.ts';
import { InputError, messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { MINUTE, SECOND } from '../../lib/time.ts';
import { isFailure, type Finding } from '../../plan/model/finding.ts';
import { ChangeWatcher } from '../change-watcher.ts';
import { clusterIo } from '../cluster-io.ts';
import { failureSiteOf, reasonOf, recordFailure } from '../failure.ts';
import { prepareForHelm } from '../helm/prepare.ts';
import { runLoop } from '../loop.ts';
import { IssuerChanged } from '../observe.ts';
import { Publisher } from '../publish.ts';
import type { Release } from '../release.ts';
import { reportFindings } from '../report.ts';
import { nextPoll, stillPending, timeOf } from '../waiting.ts';
import { Heartbeat } from './heartbeat.ts';
import { Metrics } from './metrics.ts';
import { Readiness } from './readiness.ts';

const LONGEST_SLEEP = 5 * MINUTE;
const RETRY_FAILURES = 30 * SECOND;
/** Bounds the rate of writes against something that wipes a bundle as fast as we mend it. */
const SHORTEST_PASS = 50;

/** Keeps a release in order until it is stopped. Only wrong settings at its start end it. */
export class WatchLoop {
  readonly metrics = new Metrics();
  /** A pass has got to its end, whatever it found. */
  isReady = false;
  /** Takes the place of `isReady` in a watch that replaces the hooks. */
  readonly readiness = new Readiness();
  readonly #log: Log;
  // Both by the monotonic clock.
  #lastPassAt = performance.now();
  #lastWriteAt = performance.now();
  #backoff = 0;
  #lastError: { message: string; cause: unknown } | undefined;
  #reported = new Set<string>();

  constructor(log: Log) {
    this.#log = log;
  }

  get isLive(): boolean {
    return performance.now() - this.#lastPassAt < 3 * LONGEST_SLEEP;
  }

  /** `open` is called again while it fails, and when a watch that was started by hand finds a new issuer. */
  async run(open: () => Promise<Release>, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      try {
        await this.#keep(await open(), stop);
      } catch (error) {
        if (error instanceof InputError && !this.isReady) throw error;
        await sleep(this.#failed(error), undefined, { signal: stop }).catch(() => undefined);
      }
    }
  }

  /** Returns how long to wait before the next try. */
  #failed(error: unknown): number {
    this.readiness.recordFailure(messageOf(error));
    if (error instanceof IssuerChanged) {
      this.#log.info("The release's issuer has changed. Looking its settings up again.");
    } else {
      this.metrics.recordFailure();
      this.#log.error(messageOf(error));
    }
    this.#lastPassAt = performance.now();
    return (this.#backoff = Math.min(2 * this.#backoff + SECOND, RETRY_FAILURES));
  }

  /** An error gets an Event when it appears, not on every pass. Returns the error to log. */
  async #recordNew(release: Release, error: unknown): Promise<unknown> {
    this.readiness.recordFailure(messageOf(error));
    // An API server that gave no answer takes no Event either.
    if (hasStatus(error, 0)) return error;
    const message = messageOf(error);
    if (this.#lastError?.message !== message) {
      this.#lastError = {
        message,
        cause: await recordFailure(error, failureSiteOf(release), release.now(), this.#log),
      };
    }
    return this.#lastError.cause;
  }

  async #keep(release: Release, stop: AbortSignal): Promise<void> {
    const done = new AbortController();
    const ended = AbortSignal.any([stop, done.signal]);
    const heartbeat = new Heartbeat(release);
    const changes = new ChangeWatcher(release, ended, () => heartbeat.checkSoon());
    const publisher = new Publisher(release);
    changes.followSources();
    void heartbeat.run(ended, () => changes.restart());
    try {
      while (!stop.aborted) {
        const earliestNext = performance.now() + SHORTEST_PASS;
        const wakeAt = await this.#pass(release, changes, publisher, stop).catch(async (error: unknown) => {
          if (error instanceof IssuerChanged) throw error;
          const pause = this.#failed(await this.#recordNew(release, error));
          if (!hasStatus(error, 0)) await publisher.publish(undefined, { failure: reasonOf(error) });
          return release.now() + pause;
        });
        this.#lastPassAt = performance.now();
        await changes.sleepUntil(wakeAt);
        const rest = earliestNext - performance.now();
        if (rest > 0) await sleep(rest);
      }
    } finally {
      done.abort();
      changes.close();
    }
  }

  async #pass(release: Release, changes: ChangeWatcher, publisher: Publisher, stop: AbortSignal): Promise<number> {
    const began = performance.now();
    const { settings, memory } = release;
    const request = settings.role.replacesHooks ? this.readiness.request : {};
    const io = clusterIo(release, request, (step) => {
      this.metrics.recordStep(step);
      this.#lastWriteAt = performance.now();
    });
    const current = await runLoop(io, stop);
    await prepareForHelm(release, current);
    this.#backoff = 0;
    this.#lastError = undefined;
    const { observed, plan } = current;
    const beganAt = timeOf(release, began);
    const findings = settings.role.replacesHooks
      ? this.readiness.recordPass({ observed, plan, settings, memory, now: beganAt })
      : plan.findings;
    this.isReady = true;
    changes.followTargets(observed);
    // A watch by hand may have learned of the bundle Secret only now.
    changes.followSources();
    this.#forgetGonePods(
      release,
      observed.certificates.flatMap(({ pods }) => pods.pods.map(({ name }) => name)),
    );
    const pending = stillPending(findings, beganAt);
    // Pods that are still starting are no failure.
    const counted = findings.filter((finding) => finding.reason !== 'NotAnswering' || !pending.includes(finding));
    this.metrics.recordPass({ ...current, plan: { ...plan, findings: counted } }, release.now());
    const isMerelyPending = (finding: Finding): boolean => pending.includes(finding) && !finding.isUnhealthy;
    await this.#reportNew(
      release,
      findings.map((finding) => (isMerelyPending(finding) ? { ...finding, level: 'info' } : finding)),
    );
    const failure = findings.find((finding) => isFailure(finding) && !pending.includes(finding))?.reason;
    await publisher.publish(observed, { failure });
    const now = release.now();
    const rest = findings.some((finding) => isFailure(finding) || finding.reason === 'StalePod')
      ? RETRY_FAILURES
      : LONGEST_SLEEP;
    return Math.min(plan.nextDeadline + 1, nextPoll(pending, timeOf(release, this.#lastWriteAt), now), now + rest);
  }

  #forgetGonePods({ memory }: Release, names: (string | undefined)[]): void {
    const { nudgedAt } = memory;
    for (const name of nudgedAt.keys()) if (!names.includes(name)) nudgedAt.delete(name);
  }

  /** A finding is logged when it appears, not on every pass. */
  async #reportNew(release: Release, findings: Finding[]): Promise<void> {
    const keyOf = ({ level, message }: Finding): string => `${level} ${message}`;
    const fresh = findings.filter((finding) => !this.#reported.has(keyOf(finding)));
    this.#reported = new Set(findings.map(keyOf));
    await reportFindings(release, fresh);
  }
}
