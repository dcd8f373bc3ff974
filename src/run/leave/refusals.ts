// What `leave` stops at, unless the person has weighed it.
import { InputError } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';

export const LEAVE_REASONS = ['Expiring', 'Leaked', 'NoSecret', 'Unverified'] as const;
type LeaveReason = (typeof LEAVE_REASONS)[number];

export class Refusals {
  readonly #log: Log;
  readonly #ignored: string[];

  constructor(log: Log, ignored: string[]) {
    this.#log = log;
    this.#ignored = ignored;
  }

  ignores(reason: LeaveReason): boolean {
    return this.#ignored.includes(reason);
  }

  /** Returns only if the person ignores the reason. */
  refuse(reason: LeaveReason, message: string, Failure: new (message: string) => Error = InputError): void {
    if (!this.ignores(reason)) throw new Failure(`${message} To go on anyway, give --ignore ${reason}.`);
    this.#log.warn(message, { reason });
  }
}
