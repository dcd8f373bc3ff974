import { Clock } from '../kube/clock.ts';
import { TimeoutError } from '../kube/deadline.ts';
import { InputError, messageOf } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';
import { VERSION } from '../lib/version.ts';
import { readRunnerArguments } from '../settings/arguments.ts';
import { FlagReader } from '../settings/reader.ts';
import { isJob } from '../settings/role.ts';
import { EXIT, type Connection, type Invocation } from './command.ts';
import { openCluster } from './connect.ts';
import type { Ending } from './exit.ts';
import { recordJobFailure } from './job-failure.ts';
import { createLog } from './logger.ts';
import { exitCodeOfError, printerFor } from './output.ts';
import { parseCommandLine, type CommandLine } from './parse.ts';
import { watchStdout } from './stdout.ts';

/** The chart writes a Job's flags, so only another version of the program would refuse them. */
const OLD_IMAGE_HINT = `This image is version ${VERSION}, and may be older than its chart: check image.tag and image.digest.`;

const stackLines = (thrown: unknown): string[] =>
  thrown instanceof Error && thrown.stack ? thrown.stack.split(/\n(?= +at )/) : [];

function invocationOf({ command, flags, words }: CommandLine, clock: Clock, stop: AbortSignal): Invocation {
  const log = createLog(clock, flags.optional('log-level'), flags.optional('log-format'));
  let connection: Connection | undefined;
  const connect = (): Connection => (connection ??= openCluster({ flags, log, clock }, command.staysRunning));
  return { flags, words, print: printerFor(flags.optional('output')), log, clock, stop, connect };
}

/** A wrong command line is for a person to read, even in a pipe. A Job's log keeps its form. */
function logOfWrongUse(args: string[], clock: Clock): Log {
  const flags = new FlagReader(readRunnerArguments(args).values);
  const asked = ['text', 'json'].find((style) => style === flags.given['log-format']);
  return createLog(clock, undefined, asked ?? (isJob(flags) ? 'auto' : 'text'));
}

export async function runProgram(args: string[], stop: AbortSignal): Promise<Ending> {
  const clock = new Clock();
  const hasOutputArrived = watchStdout();
  let invocation: Invocation | undefined;
  let log = logOfWrongUse(args, clock);
  try {
    const commandLine = parseCommandLine(args);
    let code: number = EXIT.ok;
    if (commandLine) {
      invocation = invocationOf(commandLine, clock, stop);
      const { fault, flags } = commandLine;
      if (fault) throw new InputError(isJob(flags) ? `${fault} ${OLD_IMAGE_HINT}` : fault);
      log = invocation.log;
      code = await commandLine.command.run(invocation);
    }
    return { code: (await hasOutputArrived()) ? code : Math.max(code, EXIT.failed) };
  } catch (thrown) {
    const error = invocation ? await recordJobFailure(invocation, thrown) : thrown;
    // Last but for the stack, since the end of the log becomes the container's termination message.
    log.error(messageOf(error));
    for (const line of stackLines(thrown)) log.debug(line);
    return { code: exitCodeOfError(error), hasTimedOut: error instanceof TimeoutError };
  }
}
