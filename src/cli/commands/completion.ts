import { basename } from 'node:path';
import yargs from 'yargs';
import { InputError } from '../../lib/errors.ts';
import { EXIT, type Command } from '../command.ts';

/** The script calls the program with this, and the words that were typed. yargs answers it. */
export const COMPLETION_REQUEST = '--get-yargs-completions';

/** kubectl completes its plugins in another way, so the script is always for this name. */
const PROGRAM = 'webhook-certs';
const SHELLS = ['bash', 'zsh'];

/** yargs chooses both the script and the form of its answers by $SHELL, which is only the login shell. */
function scriptFor(shell: string): string {
  process.env.SHELL = shell;
  let script = '';
  yargs()
    .scriptName(PROGRAM)
    .completion('completion')
    .parseSync(['completion'], {}, (_error, _parsed, output) => {
      script = output;
    });
  return script
    .replaceAll(`${PROGRAM} completion`, `$& ${shell}`)
    .replace(`${PROGRAM} ${COMPLETION_REQUEST}`, `SHELL=${shell} $&`);
}

export const completion: Command = {
  name: 'completion',
  summary: 'Print the script with which a shell completes commands and flags',
  argument: { name: 'SHELL', describe: 'bash or zsh; by default your login shell' },
  flags: {},
  examples: [
    ['bash >> ~/.bashrc', 'For each new bash'],
    ['zsh >> ~/.zshrc', 'For each new zsh, after compinit'],
  ],
  run({ words }) {
    const [shell = basename(process.env.SHELL ?? '')] = words;
    if (!SHELLS.includes(shell))
      throw new InputError(`There is no completion for the shell ${JSON.stringify(shell)}. Name bash or zsh.`);
    process.stdout.write(scriptFor(shell));
    return Promise.resolve(EXIT.ok);
  },
};
