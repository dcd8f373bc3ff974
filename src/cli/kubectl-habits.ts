// What kubectl's users type, and yargs would misread.
import { InputError } from '../lib/errors.ts';
import type { Flag } from '../settings/flags.ts';

export function checkSwitches(args: string[], flags: Record<string, Flag>): void {
  // yargs would give a negated flag the value "false", so --no-dns-name would add that name.
  const negated = args.find((arg) => arg.startsWith('--no-') && flags[arg.slice('--no-'.length)]?.type === 'string');
  if (negated)
    throw new InputError(`${negated} is not valid: that flag takes a value, and is no switch. Leave it out.`);
  // yargs reads any value but "true" as false, so --dry-run=yes would write.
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
