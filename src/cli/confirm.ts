import { createInterface } from 'node:readline/promises';
import { oneLine } from '../lib/terminal-safe.ts';
import type { Flag } from '../settings/flags.ts';
import type { Invocation } from './command.ts';

export const YES_FLAG = {
  yes: { describe: 'Answer yes wherever a terminal would be asked to confirm', type: 'boolean', default: false },
} satisfies Record<string, Flag>;

/** Only a person at a terminal is asked. Elsewhere the answer is no, unless `--yes` is given. */
export async function confirm({ flags, stop }: Invocation, question: string): Promise<boolean> {
  if (flags.isOn('yes')) return true;
  if (!process.stdin.isTTY) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D end the question with an error, and mean no.
  const answer = await prompt.question(`${oneLine(question)} [y/N] `, { signal: stop }).catch(() => '');
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
