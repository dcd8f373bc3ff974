import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, SECOND } from '../../lib/time.ts';
import type { Release } from '../release.ts';

const INTERVAL = 10 * SECOND;
const SHORTEST_INTERVAL = SECOND;

/** Logs when the API server goes down and when it is back. It has to ask: a quiet watch looks the same as a dead one. */
export class Heartbeat {
  readonly #release: Release;
  #hurry = new AbortController();

  constructor(release: Release) {
    this.#release = release;
  }

  /** Asks at once, since something suggests an outage. */
  checkSoon(): void {
    this.#hurry.abort();
  }

  async run(stop: AbortSignal, onBack: () => void): Promise<void> {
    const { client, log } = this.#release;
    const pause = (time: number, signal: AbortSignal): Promise<void> =>
      sleep(time, undefined, { signal }).catch(() => undefined);
    const isStopped = (): boolean => stop.aborted;
    let downSince: number | undefined;
    while (!isStopped()) {
      if (downSince === undefined) await pause(INTERVAL, AbortSignal.any([stop, this.#hurry.signal]));
      this.#hurry = new AbortController();
      const askedAt = performance.now();
      const why = isStopped() ? undefined : await client.whyDown();
      if (isStopped()) return;
      if (why !== undefined && downSince === undefined) {
        downSince = askedAt;
        log.error(`The API server is down, so nothing can be mended or renewed. ${why}`, { reason: 'Unreachable' });
      } else if (why === undefined && downSince !== undefined) {
        log.info(`The API server is back after ${formatDuration(performance.now() - downSince)}.`);
        downSince = undefined;
        onBack();
      }
      await pause(SHORTEST_INTERVAL, stop);
    }
  }
}
