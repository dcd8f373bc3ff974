import { Parser } from 'yargs/helpers';
import { RUNNER_FLAGS, type Flag } from './flags.ts';
import type { FlagValues } from './reader.ts';

/** Flags stay as they were typed: one key for each, and text that looks like a number is text. */
export const PARSER_CONFIGURATION = {
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-numbers': false,
  'parse-positional-numbers': false,
  'strip-aliased': true,
};

const flagsOfType = (type: Flag['type']): string[] =>
  Object.keys(RUNNER_FLAGS).filter((name) => RUNNER_FLAGS[name]?.type === type);

/** Reads the arguments of a CronJob, watch or release Job in the cluster. It may be of another version, so none is refused. */
export function readRunnerArguments(args: string[]): { values: FlagValues; unknownArguments: string[] } {
  const { _: words, ...values }: { _: unknown[] } & FlagValues = Parser(args, {
    string: flagsOfType('string'),
    boolean: flagsOfType('boolean'),
    configuration: PARSER_CONFIGURATION,
  });
  const unknownFlags = Object.keys(values).filter((name) => !Object.hasOwn(RUNNER_FLAGS, name));
  return { values, unknownArguments: [...unknownFlags.map((name) => `--${name}`), ...words.map(String)] };
}
