import { InputError, messageOf } from '../errors.ts';
import { Clock } from '../kube/clock.ts';
import { TimeoutError } from '../kube/deadline.ts';
import { EXIT, type Connection, type Invocation } from './command.ts';
import { openCluster } from './connect.ts';
import type { Ending } from './exit.ts';
import { recordJobFailure } from './job-failure.ts';
import { createLog } from './logger.ts';
import { exitCodeOfError, printerFor } from './output.ts';
import { parseCommandLine, type CommandLine } from './parse.ts';

function invocationOf({ command, flags, words }: CommandLine, clock: Clock, stop: AbortSignal): Invocation {
  const log = createLog(clock, flags.optional('log-level'), flags.optional('log-format'));
  let connection: Connection | undefined;
  const connect = (): Connection => (connection ??= openCluster({ flags, log, clock }, command.staysRunning));
  return { flags, words, print: printerFor(flags.optional('output')), log, clock, stop, connect };
}

export async function runProgram(args: string[], stop: AbortSignal): Promise<Ending> {
  const clock = new Clock();
  let invocation: Invocation | undefined;
  try {
    const commandLine = parseCommandLine(args);
    if (!commandLine) return { code: EXIT.ok };
    invocation = invocationOf(commandLine, clock, stop);
    if (commandLine.fault) throw new InputError(commandLine.fault);
    return { code: await commandLine.command.run(invocation) };
  } catch (thrown) {
    const log = invocation?.log ?? createLog(clock);
    const error = invocation ? await recordJobFailure(invocation, thrown) : thrown;
    // Last but for the stack, since the end of the log becomes the container's termination message.
    log.error(messageOf(error));
    if (thrown instanceof Error) log.debug(thrown.stack ?? '');
    return { code: exitCodeOfError(error), hasTimedOut: error instanceof TimeoutError };
  }
}
