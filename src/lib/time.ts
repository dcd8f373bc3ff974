export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** Reads `90s`, `24h` or `1d12h` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d{1,10}[smhd]){1,4}$/.test(text)) return undefined;
  let total = 0;
  for (const [, count, unit = ''] of text.matchAll(/(\d+)(\D)/g)) total += Number(count) * (UNITS[unit] ?? 0);
  return total;
}

/** Rounds to the largest unit that fits twice, for messages. */
export function formatDuration(milliseconds: number): string {
  const [unit, size] = Object.entries(UNITS).findLast(([, each]) => milliseconds >= 2 * each) ?? ['s', SECOND];
  return `${Math.round(milliseconds / size)}${unit}`;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Two runs read the API server's clock a little differently. */
export const CLOCK_NOISE = 5 * SECOND;
