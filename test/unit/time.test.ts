import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Clock } from '../../src/kube/clock.ts';
import { longestGap } from '../../src/settings/schedule.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

test('the longest gap of a schedule, as Kubernetes reads it', async () => {
  const gaps = {
    never: Infinity,
    '* * * * *': MINUTE,
    '*/45 * * * *': 45 * MINUTE,
    '*/90 * * * *': HOUR,
    '5/20 * * * *': 20 * MINUTE,
    '0 9-17 * * *': 16 * HOUR,
    '0 1,23 * * *': 22 * HOUR,
    '0 3 ? * MON-fri': 3 * DAY,
    '0 0 1 * ?': 31 * DAY,
    '0 0 31 * *': 61 * DAY,
    '0 0 1 * 1': 7 * DAY,
    '0 0 */1 * 1': 7 * DAY,
    // A step makes the field a restriction, so either day counts.
    '0 0 */2 * 1': 2 * DAY,
    '0 0 1 jan,jul *': 184 * DAY,
    '0 0 29 2 *': 1461 * DAY,
    '0 0 30 2 *': Infinity,
    '@hourly': HOUR,
    '@midnight': DAY,
    '@weekly': 7 * DAY,
    '@monthly': 31 * DAY,
    '@annually': 366 * DAY,
    '@every 1.5h30m': 2 * HOUR,
    'CRON_TZ=Asia/Tokyo @weekly': 7 * DAY,
    'TZ=UTC  0 0 * * *': DAY,
    '@every day': undefined,
    '@sometimes': undefined,
    '61 * * * *': undefined,
    '* * *': undefined,
  };
  for (const [schedule, gap] of Object.entries(gaps)) assert.equal(longestGap(schedule), gap, schedule);
});

test('the clock keeps the local milliseconds while they agree, and steps back only for a real change', (t) => {
  const start = Date.UTC(2030, 0) + 250;
  let [elapsed, localJump] = [0, 0];
  t.mock.method(performance, 'now', () => elapsed);
  t.mock.method(Date, 'now', () => start + elapsed + localJump);
  const skews = [];
  const clock = Object.assign(new Clock(), { onSkew: (ahead) => skews.push(ahead) });
  const answer = (serverAhead = 0) => {
    const sentAt = (elapsed += 5000) - 10;
    clock.learn(new Date(start + elapsed + serverAhead).toUTCString(), sentAt);
    return clock.now() - (start + elapsed);
  };
  assert.deepEqual([answer(), answer(-1500), answer()], [0, 0, 0]);
  localJump = DAY;
  assert.deepEqual([clock.now(), answer(), answer(), skews], [start + 15_000, 0, 0, [DAY]]);
  assert.ok(Math.abs(answer(-HOUR) + HOUR) < 1000);
  assert.ok(Math.abs(clock.startedAt - (start - HOUR)) < 1000);
});
