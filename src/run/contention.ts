import { MINUTE, SECOND } from '../lib/time.ts';

const FREE_REWRITES = 3;
const LONGEST_HOLD = 5 * MINUTE;

interface History {
  content: string;
  rewrites: number;
  lastAt: number;
}

const holdAfter = ({ rewrites }: History): number =>
  rewrites < FREE_REWRITES ? 0 : Math.min(SECOND * 2 ** (rewrites - FREE_REWRITES), LONGEST_HOLD);

/** Notices when someone keeps putting their own content over ours, and says how long to stand back. */
export class Contention {
  /** Until when to leave each object alone. The planner reads it. */
  readonly contestedUntil = new Map<string, number>();
  readonly #histories = new Map<string, History>();

  /** A wiped bundle does not count as `overwritten`: the webhook is down until it is mended. */
  recordWrite(object: string, content: string, overwritten: boolean, now: number): void {
    const last = this.#histories.get(object);
    const isRepeat = overwritten && last?.content === content && now < last.lastAt + holdAfter(last) + MINUTE;
    const history = { content, rewrites: isRepeat ? last.rewrites + 1 : 0, lastAt: now };
    this.#histories.set(object, history);
    this.contestedUntil.set(object, holdAfter(history) > 0 ? now + holdAfter(history) : 0);
  }
}
