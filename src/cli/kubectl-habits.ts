// What kubectl's users type, and yargs would misread.
import { InputError } from '../errors.ts';
import type { Flag } from '../settings/flags.ts';

/** yargs reads any value but "true" as false, so --dry-run=yes would write. */
export function checkSwitches(args: string[], flags: Record<string, Flag>): void {
  for (const [, name = '', value = ''] of args.map((arg) => /^--([^=]+)=(.*)$/.exec(arg) ?? [])) {
    if (flags[name]?.type === 'boolean' && !['true', 'false'].includes(value)) {
      throw new InputError(`--${name} ${JSON.stringify(value)} is not valid: give true, false, or no value.`);
    }
  }
}

/** Turns `-n NS`, `-n=NS`, `-nNS` and `-Ao json` into long flags, and kubectl's dry runs into ours. */
export function spellOut(arg: string, flags: Record<string, Flag>): string[] {
  if (/^--dry-run=(client|server)$/.test(arg)) return ['--dry-run'];
  const [, letter, rest = ''] = /^-([A-Za-z])(.*)$/s.exec(arg) ?? [];
  const name = letter && Object.keys(flags).find((each) => flags[each]?.short === letter);
  if (!name) return [arg];
  if (rest.startsWith('=') || !rest) return [`--${name}${rest}`];
  return flags[name]?.type === 'string' ? [`--${name}=${rest}`] : [`--${name}`, ...spellOut(`-${rest}`, flags)];
}
