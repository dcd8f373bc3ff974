// The findings that a person has accepted with --ignore.
import { InputError } from '../../lib/errors.ts';
import { REASONS, type Reason } from '../../plan/model/finding.ts';

export interface Ignored {
  reason: Reason;
  /** A target's or an entry's. Without one it holds for all. */
  name?: string;
}

export function parseIgnored(text: string): Ignored {
  const [, code = '', name] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
  const reason = REASONS.find((each) => each === code);
  // A script's unset variable must not mean "everywhere".
  if (reason && name !== '') return { reason, name };
  const meant = REASONS.find((each) => each.toLowerCase() === code.toLowerCase()) ?? 'SkipsVerification';
  throw new InputError(
    `--ignore ${JSON.stringify(text)} is not valid: give a reason code as audit prints it, alone or with the name of a ` +
      `target or an entry, such as ${meant} or ${meant}:my-webhook.`,
  );
}

export const isIgnored = (all: Ignored[], reason: Reason, names: string[]): boolean =>
  all.some((each) => each.reason === reason && (each.name === undefined || names.includes(each.name)));
