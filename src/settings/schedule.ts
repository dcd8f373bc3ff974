import { CronPattern } from 'croner';
import { parseGoDuration } from '../lib/go-duration.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../lib/time.ts';

/** Eight years hold two leap days. In other years a weekday of certain months can come up to a week later. */
const CALENDAR = { start: Date.UTC(2024, 0), days: 8 * 365.25 };

function readEvery(text: string): number | undefined {
  const interval = parseGoDuration(text);
  return interval === undefined ? undefined : Math.max(Math.floor(interval / SECOND) * SECOND, SECOND);
}

const chosen = (field: number[]): number[] => field.flatMap((isSet, value) => (isSet ? [value] : []));
const longestStep = (sorted: number[]): number =>
  sorted.reduce((most, value, index) => Math.max(most, value - (sorted[index - 1] ?? value)), 0);

function longestDayGap(pattern: CronPattern, fields: string[]): number {
  // When both the day of the month and the weekday are restricted, either one is enough.
  const isOpen = (field = '*'): boolean => field.split(',').some((part) => part === '*' || part === '*/1');
  const needsBoth = isOpen(fields[2]) || isOpen(fields[4]);
  const days: number[] = [];
  for (let day = 0; day < CALENDAR.days; day++) {
    const date = new Date(CALENDAR.start + day * DAY);
    const [byDate, byWeekday] = [!!pattern.day[date.getUTCDate() - 1], !!pattern.dayOfWeek[date.getUTCDay()]];
    if (pattern.month[date.getUTCMonth()] && (needsBoth ? byDate && byWeekday : byDate || byWeekday)) days.push(day);
  }
  return days.length === 0 ? Infinity : longestStep(days);
}

function readCron(schedule: string): number {
  const fields = schedule.replaceAll('?', '*').split(/\s+/);
  if (fields.length !== 5 && !schedule.startsWith('@')) throw new Error('Kubernetes takes five fields');
  // Kubernetes takes a step beyond the end of the minutes or hours, which then picks only the first value.
  const capped = fields.map((field, index) =>
    field.replace(/(?<=\/)\d+/g, (step) => String(Math.min(Number(step), [60, 24, 31, 12, 7][index] ?? 0))),
  );
  const pattern = new CronPattern(capped.join(' '), undefined, { sloppyRanges: true });
  const days = longestDayGap(pattern, fields);
  const times = chosen(pattern.hour).flatMap((hour) =>
    chosen(pattern.minute).map((minute) => hour * HOUR + minute * MINUTE),
  );
  return Math.max(longestStep(times), days * DAY - (times.at(-1) ?? 0) + (times[0] ?? 0));
}

/**
 * The longest time between two runs of a CronJob, leaving daylight saving time aside. Infinity for `never` and for
 * a date that never comes; undefined when the schedule cannot be read.
 */
export function longestGap(text: string): number | undefined {
  const schedule = text.trim().replace(/^(CRON_)?TZ=\S*\s+/, '');
  if (schedule === 'never') return Infinity;
  const every = /^@every (.+)$/.exec(schedule)?.[1];
  try {
    return every ? readEvery(every) : readCron(schedule);
  } catch {
    return undefined;
  }
}
