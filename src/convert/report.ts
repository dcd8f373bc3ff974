// What convert has to say besides its output.
import { InputError } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';

/** What is likely to break the webhook. `--ignore REASON` turns such a refusal into a warning. */
export const REFUSAL_REASONS = [
  'AmbiguousTarget',
  'CaSecretInUse',
  'CertificateAtRunTime',
  'CertificateController',
  'IssuerInUse',
  'MissingKey',
  'NameMismatch',
  'NoCertificate',
  'PinnedCertificate',
  'UnnamedTarget',
  'WrongInjection',
] as const;

export type RefusalReason = (typeof REFUSAL_REASONS)[number];

export const WARNING_REASONS = [
  'CertificateDiffers',
  'CertManagerRights',
  'HiddenFromHelm',
  'LateTarget',
  'NeedsCertManager',
  'NoTarget',
  'SelfBlocking',
  'UnreadInput',
  'UnusedFlag',
] as const;

type WarningReason = RefusalReason | (typeof WARNING_REASONS)[number];

export interface Warning {
  reason: WarningReason;
  message: string;
}

/** Helm hides what a post-renderer prints, so our objects carry the warnings into the cluster, for `status`. */
const WARNINGS_ANNOTATION = 'webhook-certs/warnings';

/** An object's annotations may take 256 KiB together. */
const MOST_WARNINGS = 30;
const LONGEST_MESSAGE = 800;

export class Report {
  readonly #log: Pick<Log, 'warn'>;
  readonly #ignored: string[];
  readonly #warnings: Warning[] = [];

  constructor(log: Pick<Log, 'warn'>, ignored: string[]) {
    this.#log = log;
    this.#ignored = ignored;
  }

  warn(reason: WarningReason, message: string): void {
    if (this.#warnings.some((each) => each.message === message)) return;
    this.#warnings.push({ reason, message });
    this.#log.warn(message, { reason });
  }

  /** Returns only if the user ignores the reason. */
  refuse(reason: RefusalReason, message: string): void {
    if (!this.#ignored.includes(reason)) throw new InputError(`${message} To go on anyway, give --ignore ${reason}.`);
    this.warn(reason, message);
  }

  /** For whoever reads this run's log. It says nothing about the output, so it does not go into the cluster. */
  advise(reason: WarningReason, message: string): void {
    this.#log.warn(message, { reason });
  }

  asAnnotations(): Record<string, string> {
    const warnings = this.#warnings.slice(0, MOST_WARNINGS).map(({ reason, message }) => ({
      reason,
      message: message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE).toWellFormed()}…` : message,
    }));
    return warnings.length > 0 ? { [WARNINGS_ANNOTATION]: JSON.stringify(warnings) } : {};
  }
}
