import { InputError, messageOf } from '../errors.ts';
import { Clock } from '../kube/clock.ts';
import { TimeoutError } from '../kube/deadline.ts';
import { recordFailure, type Witness } from '../reconcile/failure.ts';
import { EXIT, type Command } from './command.ts';
import { COMMANDS } from './commands/index.ts';
import { createLog } from './logger.ts';
import { printerFor } from './output.ts';
import { flagsOfAll, parse } from './parse.ts';
import { witnessOfJob } from './witness.ts';

export async function runProgram(args: string[], stop: AbortSignal): Promise<{ code: number; mayBeBusy?: boolean }> {
  const clock = new Clock();
  let log;
  let witness: Witness | undefined;
  try {
    const chosen = await parse(args, COMMANDS);
    if (!chosen) return { code: EXIT.ok };
    const { command, flags, releaseName } = chosen;
    log = createLog(clock, flags.optional('log-level'), flags.optional('log-format'));
    const print = await printerFor(flags.optional('output'));
    const allFlags = flagsOfAll(COMMANDS);
    const onConnect = (found: Witness): void => {
      if ((command.writes || found.isJob) && !flags.isOn('dry-run')) witness = found;
    };
    return { code: await command.run({ flags, releaseName, print, allFlags, log, clock, stop, onConnect }) };
  } catch (thrown) {
    log ??= createLog(clock);
    witness ??= witnessOfJob(args.slice(1), clock);
    const error = witness ? await recordFailure(thrown, witness, clock.now(), log) : thrown;
    // Last but for the stack, since the end of the log becomes the container's termination message.
    log.error(messageOf(error));
    if (thrown instanceof Error) log.debug(thrown.stack ?? '');
    return {
      code: error instanceof InputError ? EXIT.wrongInput : EXIT.failed,
      mayBeBusy: error instanceof TimeoutError && !error.isStuck,
    };
  }
}
