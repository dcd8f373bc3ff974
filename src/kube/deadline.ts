import { formatDuration } from '../lib/time.ts';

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
 * A wait may go on for this long after the timeout, so that a run's last look at the cluster counts. Reporting how it
 * ended gets as long again. That leaves a second for a busy machine to end the process within two.
 */
const GRACE = 500;
/** An API server that takes longer than this over one request is taken for the cause. */
const SLOW_ANSWER = 400;

/** Holds a process to `--timeout`, counted from its start, and knows what it is waiting for. */
export class Deadline {
  readonly #timeout: number;
  readonly #waits = new Map<Wait, number>();
  #grace = GRACE;

  /** Infinity for a command that does not end. */
  constructor(timeout: number) {
    this.#timeout = timeout;
  }

  get remaining(): number {
    return this.#timeout - performance.now();
  }

  /** The work is over, and its Events remain to be recorded. */
  allowReport(): void {
    this.#grace = 2 * GRACE;
  }

  /**
   * Every wait for something outside the process goes through this, which throws a TimeoutError when the time is up.
   * `work` is then abandoned, not undone: any write is safe to be cut off.
   */
  async during<T>(wait: Wait, work: () => Promise<T>): Promise<T> {
    const left = this.remaining + this.#grace;
    if (left === Infinity) return work();
    if (left <= 0) throw this.#error();
    const overdue = Promise.withResolvers<never>();
    const timer = setTimeout(() => overdue.reject(this.#error()), left);
    this.#waits.set(wait, performance.now());
    try {
      return await Promise.race([work(), overdue.promise]);
    } finally {
      clearTimeout(timer);
      this.#waits.delete(wait);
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
