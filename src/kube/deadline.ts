import { formatDuration } from '../time.ts';

export class TimeoutError extends Error {
  /** An API server had stopped answering, as opposed to a run that was merely busy or waiting. */
  readonly isStuck: boolean;

  constructor(message: string, isStuck: boolean) {
    super(message);
    this.isStuck = isStuck;
  }
}

/** Something outside the process that is being waited for. */
export interface Wait {
  /** Ends the sentence "Timed out while waiting for…". */
  what: string;
  /** Why the last try failed. */
  failure?: string;
  /** A run goes on well without its answer. */
  isOptional?: boolean;
  /** While it lasts, the requests that are waited for have not even been sent. */
  isCause?: boolean;
}

/**
 * How long after the timeout each part of a run is given up: its last observation, then its Events, then whatever
 * else. That leaves a second for a busy machine to end the process within two.
 */
const GRACE = { observation: 600, events: 900, command: 1000 };
/** An API server that takes longer than this over one request is taken for the cause. */
const SLOW_ANSWER = 450;

/** Holds a process to `--timeout`, counted from its start, and knows what it is waiting for. */
export class Deadline {
  readonly #timeout: number;
  readonly #waits = new Map<Wait, number>();
  /** Only a run that has findings to report gets the grace. */
  #windsUp = false;

  /** Infinity for a command that does not end. */
  constructor(timeout: number) {
    this.#timeout = timeout;
  }

  get remaining(): number {
    return this.#timeout - performance.now();
  }

  /** Names `work` as a possible cause of a timeout, for as long as it takes. */
  async during<T>(wait: Wait, work: () => Promise<T>): Promise<T> {
    this.#waits.set(wait, performance.now());
    try {
      return await work();
    } finally {
      this.#waits.delete(wait);
    }
  }

  /** Throws a TimeoutError if `work` takes too long. It is abandoned, not undone: any write is safe to be cut off. */
  async limit<T>(part: keyof typeof GRACE, work: Promise<T>): Promise<T> {
    if (this.#timeout === Infinity) return work;
    if (part !== 'command') this.#windsUp = true;
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      const check = (): void => {
        const left = this.remaining + (this.#windsUp ? GRACE[part] : 0);
        if (left <= 0) reject(this.#error());
        else timer = setTimeout(check, left);
      };
      timer = setTimeout(check, Math.max(0, this.remaining));
    });
    try {
      return await Promise.race([work, overdue]);
    } finally {
      clearTimeout(timer);
    }
  }

  #error(): TimeoutError {
    const start = `Timed out after ${formatDuration(this.#timeout)} (--timeout)`;
    const waits = [...this.#waits];
    const oldest = waits.find(([{ isCause }]) => isCause) ?? waits[0];
    if (!oldest) return new TimeoutError(`${start}, with work left. Run it again, or allow more time.`, false);
    const [{ what, failure, isOptional }, since] = oldest;
    const isStuck = !isOptional && (failure !== undefined || performance.now() - since > SLOW_ANSWER);
    const advice = failure ? `The last try: ${failure}` : 'Check that it works and can be reached, or allow more time.';
    return new TimeoutError(`${start} while waiting for ${what}. ${advice}`, isStuck);
  }
}
