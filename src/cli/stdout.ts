// Node reports a failed write to stdout as an event, and crashes if nobody listens.
import { setImmediate } from 'node:timers/promises';
import { codeOf, messageOf } from '../lib/errors.ts';

/**
 * Call it before the first write, and its result after the last. That throws if output was lost, and gives false if
 * only the reader has gone, as `head` does.
 */
export function watchStdout(): () => Promise<boolean> {
  let failure: Error | undefined;
  process.stdout.on('error', (error: Error) => (failure ??= error));
  return async () => {
    if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
    // The event follows the write.
    await setImmediate();
    if (!failure) return true;
    if (codeOf(failure) === 'EPIPE') return false;
    throw new Error(`Cannot write to stdout: ${messageOf(failure)}. Send the output somewhere else.`);
  };
}
