// Durations as Go writes them, which is how cert-manager and a CronJob's `@every` take them.
import { HOUR, MINUTE, SECOND } from './time.ts';

/** Go takes both the micro sign and the Greek letter. */
const UNITS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  '\u00b5s': 1e-3,
  '\u03bcs': 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};
const TERM = new RegExp(`(\\d+(?:\\.\\d*)?|\\.\\d+)(${Object.keys(UNITS).join('|')})`, 'g');
const DURATION = new RegExp(`^[-+]?(?:0|(?:${TERM.source})+)$`);

/** Reads `2160h0m0s` or `1.5h` as milliseconds. Undefined for what Go's time.ParseDuration refuses. */
export function parseGoDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, count, unit = ''] of text.matchAll(TERM)) total += Number(count) * (UNITS[unit] ?? 0);
  return text.startsWith('-') ? -total : total;
}
