// Commands for a person to run, in any POSIX shell.
import { oneLine } from './terminal-safe.ts';

/** One word, whatever it holds. A control character is spelt out, which no real name has and no terminal obeys. */
export function quote(word: string): string {
  const safe = oneLine(word);
  return /^[\w/.-][\w/.,:=@+-]*$/.test(safe) ? safe : `'${safe.replaceAll("'", "'\\''")}'`;
}

export const commandLine = (words: string[]): string => words.map(quote).join(' ');
