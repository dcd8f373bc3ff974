import { formatDuration, SECOND } from '../lib/time.ts';
import type { Finding } from '../plan/model/finding.ts';
import type { Release } from './release.ts';

const REMINDER_INTERVAL = 5 * SECOND;

/** Says what a run waits for. For a person it says so again every few seconds, with the time that is left. */
export class Progress {
  readonly #release: Release;
  readonly #announced = new Set<string>();
  #lastLineAt = 0;

  constructor(release: Release) {
    this.#release = release;
  }

  show(pending: Finding[]): void {
    const { log, settings, deadline, now } = this.#release;
    for (const { reason, message } of pending.filter((each) => !this.#announced.has(each.message))) {
      this.#announced.add(message);
      this.#lastLineAt = performance.now();
      log.info(`Waiting: ${message}`, { reason });
    }
    const [first] = pending;
    if (!first || !settings.role.isByHand || performance.now() - this.#lastLineAt < REMINDER_INTERVAL) return;
    this.#lastLineAt = performance.now();
    const left = Math.min(deadline.remaining, Math.max(...pending.map(({ waitUntil = 0 }) => waitUntil - now())));
    const times = `after ${formatDuration(performance.now())}, for at most ${formatDuration(Math.max(left, 0))} more`;
    const others = pending.length > 1 ? ` (and ${pending.length - 1} more)` : '';
    log.info(`Still waiting ${times}: ${first.message}${others}`, { reason: first.reason });
  }
}
