import { InputError } from '../lib/errors.ts';
import { unique } from '../lib/lists.ts';
import { formatDuration, parseDuration } from '../lib/time.ts';

export interface Format {
  test(value: string): boolean;
  expected: string;
}

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = new RegExp(`^${LABEL}(\\.${LABEL})*$`);

export const dnsLabel: Format = {
  test: (value) => value.length <= 63 && !value.includes('.') && SUBDOMAIN.test(value),
  expected: 'at most 63 lower-case letters, digits and "-", such as my-webhook',
};

export const objectName: Format = {
  test: (value) => value.length <= 253 && SUBDOMAIN.test(value),
  expected: 'at most 253 lower-case letters, digits, "-" and ".", such as my-webhook',
};

const anyText: Format = { test: (value) => value !== '', expected: 'a value that is not empty' };

/** By flag name: a switch, a text or a list of texts. */
export type FlagValues = Record<string, unknown>;

export const defaultsOf = (flags: Record<string, { default?: unknown }>): FlagValues =>
  Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, flag.default]));

const LONGEST_QUOTE = 300;

/** Typed, checked access to parsed flags. Every error names the flag, its value and what would do. */
export class FlagReader {
  /** Without the defaults. */
  readonly given: FlagValues;
  readonly #defaults: FlagValues;

  constructor(given: FlagValues, defaults: FlagValues = {}) {
    this.given = given;
    this.#defaults = defaults;
  }

  /** A reader of other values, with the same defaults. */
  with(given: FlagValues): FlagReader {
    return new FlagReader(given, this.#defaults);
  }

  isOn(flag: string): boolean {
    return (this.given[flag] ?? this.#defaults[flag]) === true;
  }

  all(flag: string, format: Format = anyText): string[] {
    const values = unique([this.given[flag] ?? this.#defaults[flag] ?? []].flat().map(String));
    const wrong = values.find((value) => !format.test(value));
    if (wrong === undefined) return values;
    const quote = wrong.length > LONGEST_QUOTE ? `${wrong.slice(0, LONGEST_QUOTE)}…` : wrong;
    throw new InputError(`--${flag} ${JSON.stringify(quote)} is not valid: give ${format.expected}.`);
  }

  optional(flag: string, format?: Format): string | undefined {
    const values = this.all(flag, format);
    if (values.length > 1) throw new InputError(`--${flag} is given ${values.length} different values: keep one.`);
    return values[0];
  }

  required(flag: string, format: Format = anyText): string {
    const value = this.optional(flag, format);
    if (value === undefined) throw new InputError(`--${flag} is missing: give ${format.expected}.`);
    return value;
  }

  choice<T extends string>(flag: string, choices: readonly T[]): T | undefined {
    const find = (value: string | undefined): T | undefined => choices.find((choice) => choice === value);
    return find(this.optional(flag, { test: (value) => !!find(value), expected: `one of ${choices.join(', ')}` }));
  }

  duration(flag: string, least = 0, most = parseDuration('36500d') ?? 0): number {
    const value = this.required(flag, {
      test(text) {
        const duration = parseDuration(text);
        return duration !== undefined && duration >= least && duration <= most;
      },
      expected: `a duration from ${formatDuration(least)} to ${formatDuration(most)}, in s, m, h or d, such as 90s or 1h`,
    });
    return parseDuration(value) ?? 0;
  }

  port(flag: string): number {
    const test = (value: string): boolean => /^\d+$/.test(value) && Number(value) <= 65535;
    return Number(this.required(flag, { test, expected: 'a port from 0 to 65535' }));
  }
}
