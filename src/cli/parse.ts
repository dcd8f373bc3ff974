// From the words of a command line to a command and its flags, and the help.
import yargs, { type Argv, type Options } from 'yargs';
import { InputError } from '../lib/errors.ts';
import { PROGRAM } from '../lib/program-name.ts';
import { VERSION } from '../lib/version.ts';
import { PARSER_CONFIGURATION } from '../settings/arguments.ts';
import { LOG_FLAGS, RELEASE_FLAGS, type Flag } from '../settings/flags.ts';
import { defaultsOf, FlagReader, type FlagValues } from '../settings/reader.ts';
import type { Command } from './command.ts';
import { COMPLETION_REQUEST } from './commands/completion.ts';
import { COMMANDS } from './commands/index.ts';
import { checkSwitches, spellOut } from './kubectl-habits.ts';

export interface CommandLine {
  command: Command;
  flags: FlagReader;
  words: string[];
  /** What is wrong with it. The flags are still worth having, since they say where a Job records its failure. */
  fault?: string;
}

/** A person is likely to want these. The other release flags override what the release's own Jobs are told. */
const EVERYDAY_FLAGS = ['namespace', 'context', 'kubeconfig', 'timeout', 'secret'];
const HIDDEN_FLAGS = [...Object.keys({ ...RELEASE_FLAGS, ...LOG_FLAGS }), 'linger', 'delete-job', 'delete-policy'];

const flagsOf = (command: Command): Record<string, Flag> => ({ ...command.flags, ...LOG_FLAGS });

const ALL_FLAGS = Object.fromEntries(COMMANDS.flatMap((command) => Object.entries(flagsOf(command))));

function toOption(name: string, flag: Flag, { shows = [] }: Command): Options {
  const { describe, short, type, choices } = flag;
  const hidden = HIDDEN_FLAGS.includes(name) && ![...EVERYDAY_FLAGS, ...shows].includes(name);
  // The default is only shown: a run by hand must be able to tell it from a flag that was given.
  const defaultDescription = flag.default === undefined ? undefined : JSON.stringify(flag.default);
  return { describe, alias: short, type, choices, hidden, requiresArg: type === 'string', defaultDescription };
}

export function usageOf({ name, argument }: Command): string {
  return argument ? `${name} [${argument.name}${argument.isList ? '..' : ''}]` : name;
}

function describeCommand(parser: Argv, command: Command): Argv {
  const { name, argument, examples = [] } = command;
  for (const [flagName, flag] of Object.entries(flagsOf(command)))
    parser.option(flagName, toOption(flagName, flag, command));
  parser.example(examples.map(([words, purpose]) => [`$0 ${name} ${words}`.trim(), purpose]));
  parser.showHidden('show-hidden', 'With --help, show every flag');
  if (!argument) return parser.strict();
  return parser.positional(argument.name, { describe: argument.describe, type: 'string' }).strictOptions();
}

function whyTooMany({ name, argument }: Command, words: string[]): string | undefined {
  if (!argument || argument.isList || words.length <= 1) return undefined;
  return `${name} takes one ${argument.name.toLowerCase()}, but got: ${words.join(', ')}.`;
}

function toCommandLine(command: Command, parsed: FlagValues & { _: unknown[] }, fault?: string): CommandLine {
  const flags = flagsOf(command);
  const given = Object.fromEntries(Object.entries(parsed).filter(([name]) => Object.hasOwn(flags, name)));
  const named = command.argument && parsed[command.argument.name];
  const words = [named ?? [], parsed._.slice(1)].flat().map(String);
  return {
    command,
    flags: new FlagReader(given, defaultsOf(flags)),
    words,
    fault: fault ? `${fault}. See ${PROGRAM} ${command.name} --help.` : whyTooMany(command, words),
  };
}

function parserFor(args: string[], onFault: (message: string) => void): Argv {
  const parser = yargs(args)
    .scriptName(PROGRAM)
    .version(VERSION)
    .locale('en')
    .wrap(Math.min(process.stdout.columns || Infinity, 120))
    .parserConfiguration(PARSER_CONFIGURATION)
    .recommendCommands()
    .exitProcess(false)
    .fail(onFault);
  // A switch may stand before the command, and must not take that for its value.
  for (const [name, { type }] of Object.entries(ALL_FLAGS))
    if (type === 'boolean') parser.option(name, { type, hidden: true, global: false });
  for (const command of COMMANDS)
    parser.command(usageOf(command), command.summary, (builder) => describeCommand(builder, command));
  // yargs' own help would also take a last word "help", which may be a release's name.
  return parser.help(false).option('help', { describe: 'Show help', type: 'boolean', alias: 'h' });
}

function noCommand(...causes: (string | undefined)[]): InputError {
  const names = COMMANDS.map((each) => each.name).join(', ');
  return new InputError(
    [...causes, `Name a command first: ${names}. See ${PROGRAM} --help.`].filter(Boolean).join(' '),
  );
}

/** Undefined when the answer has been printed already, as for --help. */
export function parseCommandLine(typed: string[]): CommandLine | undefined {
  if (typed[0] === COMPLETION_REQUEST) {
    // A line that is still being typed has no faults.
    parserFor(typed, () => undefined).parseSync();
    return undefined;
  }

  const args = typed.flatMap((arg) => spellOut(arg, ALL_FLAGS));
  // "help status" means "status --help", and "version" means "--version".
  if (args[0] === 'help' || args[0] === 'version') args.push(`--${args.shift() ?? ''}`);
  checkSwitches(args, ALL_FLAGS);

  let fault: string | undefined;
  const parser = parserFor(args, (message) => (fault ??= message.replace(/\s+/g, ' ')));
  const parsed = parser.parseSync();
  if (parsed.version === true && parsed.help !== true) return undefined;
  const [name] = parsed._;
  const command = COMMANDS.find((each) => each.name === name);
  // The fault is then yargs' guess at what was meant.
  if (name !== undefined && !command) throw noCommand(`There is no command ${JSON.stringify(name)}.`, fault);
  if (parsed.help === true) {
    parser.showHelp('log');
    return undefined;
  }
  if (!command) throw noCommand();
  return toCommandLine(command, parsed, fault);
}
