// How long a Certificate lasts and when it is renewed, by cert-manager's rules.
import { parseGoDuration } from '../../lib/go-duration.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../lib/time.ts';
import type { Format } from '../../settings/reader.ts';
import type { Lifetime } from '../../settings/settings.ts';
import type { Fields } from '../fields.ts';

/** The longest validity that the chart takes. */
export const CENTURY = 36_500 * DAY;

const goDuration: Format = {
  test: (text) => parseGoDuration(text) !== undefined,
  expected: 'a duration in h, m or s, such as 2160h; cert-manager knows no days',
};

const wholeSeconds = (milliseconds: number): number => Math.round(milliseconds / SECOND) * SECOND;

function readDuration(spec: Fields, key: string): number | undefined {
  const duration = parseGoDuration(spec.text(key, goDuration));
  return duration === undefined ? undefined : wholeSeconds(duration);
}

export function readLifetime(spec: Fields): Lifetime {
  const validity = readDuration(spec, 'duration') ?? 90 * DAY;
  if (validity < HOUR || validity > CENTURY) throw spec.refusal('duration', `must be from 1h to ${CENTURY / HOUR}h.`);

  const fixed = readDuration(spec, 'renewBefore');
  const percentage = spec.integer('renewBeforePercentage');
  if (fixed !== undefined && percentage !== undefined)
    throw spec.refusal('renewBeforePercentage', 'excludes spec.renewBefore. Keep one.');
  const renewBefore = fixed ?? wholeSeconds(validity * (percentage === undefined ? 1 / 3 : percentage / 100));
  if (renewBefore < 5 * MINUTE || renewBefore >= validity) {
    const key = fixed === undefined ? 'renewBeforePercentage' : 'renewBefore';
    throw spec.refusal(key, 'must come to at least 5m, and to less than spec.duration.');
  }
  return { validity, renewBefore };
}

/** Exactly, in the largest unit that the chart knows. */
export function toChartDuration(milliseconds: number): string {
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE });
  const [unit, size] = units.find(([, each]) => milliseconds % each === 0) ?? ['s', SECOND];
  return `${milliseconds / size}${unit}`;
}
