import { createLogger, format, transports, type Logform } from 'winston';
import type { Clock } from '../kube/clock.ts';
import type { Log } from '../lib/log.ts';
import { oneLine, withEscapes } from '../lib/terminal-safe.ts';
import { withoutKeys } from '../lib/without-keys.ts';
import { LOG_LEVELS } from '../settings/flags.ts';

const asText = format.printf(({ level, message, reason, object }) => {
  const prefix = [reason, object].filter((part) => typeof part === 'string').join(' ');
  return oneLine(`${level.padEnd(5)} ${prefix ? `${prefix}: ` : ''}${String(message)}`);
});

const asJson = (clock: Clock): Logform.Format =>
  format.printf(({ level, message, ...fields }) => {
    const time = new Date(clock.now()).toISOString();
    return withEscapes(JSON.stringify({ time, level, message: withoutKeys(String(message)), ...fields }));
  });

/** Logs go to stderr, which leaves stdout to the result. */
export function createLog(clock: Clock, level?: string, style: string = 'auto'): Log {
  const isText = style === 'auto' ? process.stderr.isTTY : style === 'text';
  const logger = createLogger({
    // A mistyped level must not hide the error that says so.
    level: LOG_LEVELS.find((each) => each === level) ?? 'info',
    format: isText ? asText : asJson(clock),
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- winston types it as an interface
    transports: [new transports.Console({ stderrLevels: [...LOG_LEVELS] })],
  });
  // As one object, so that winston never reads a user's "%s" as a placeholder.
  const at =
    (name: string): Log['info'] =>
    (message, fields) =>
      void logger.log({ ...fields, level: name, message });
  return { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
}
