import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JOBS_ONLY, ofKind, render, renderError } from '../support/charts.ts';
import { runsOf } from './support.ts';

const scheduleOf = async (values, options?) => ofKind(await render(values, options), 'CronJob')[0].spec.schedule;

function expand(field, last) {
  const [, from, to = from, step = 1] = (field === '*' ? `0-${last}` : field).match(/^(\d+)(?:-(\d+))?(?:\/(\d+))?$/);
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => Number(from) + index * step);
}

/** The distinct gaps between runs, in minutes. */
function gapsOf(schedule) {
  const [minutes, hours, ...days] = schedule.split(' ');
  assert.deepEqual(days, ['*', '*', '*']);
  const times = expand(hours, 23).flatMap((hour) => expand(minutes, 59).map((minute) => hour * 60 + minute));
  return [...new Set(times.map((time, index) => (times[index + 1] ?? times[0] + 1440) - time))];
}

test('the default schedule has six runs in the shortest renewal window', async () => {
  for (const [values, minutes] of [
    [{}, 1440],
    [{ certificate: { validity: '17d' } }, 720],
    [{ certificate: { validity: '2d' } }, 120],
    [{ certificate: { renewBefore: '6h' } }, 60],
    [{ ca: { validity: '6h' } }, 20],
    [{ ca: { validity: '6h' }, issuer: { type: 'ca', secretName: 'theirs' } }, 1440],
    [{ certificate: { validity: '10m' } }, 1],
  ])
    assert.deepEqual(gapsOf(await scheduleOf(values)), [minutes], JSON.stringify(values));
});

test('releases run at different times', async () => {
  const values = { certificate: { validity: '2d' } };
  assert.notEqual(await scheduleOf(values), await scheduleOf(values, { release: 'other' }));
});

test("every run is told of a user's schedule, or that there is none, unless watch renews", async () => {
  for (const [values, expected] of [
    [{}, undefined],
    [{ cronJob: { schedule: '@monthly' } }, '--renewal=@monthly'],
    [{ cronJob: { schedule: '@monthly', enabled: false } }, '--renewal=never'],
    [{ cronJob: { enabled: false }, watch: { enabled: true } }, undefined],
  ]) {
    const told = runsOf(await render([JOBS_ONLY, values])).map((args) =>
      args.find((arg) => arg.startsWith('--renewal')),
    );
    assert.deepEqual(new Set(told), new Set([expected]));
  }
});

test('names that one certificate cannot hold fail the render', async () => {
  // Each takes 197 + 3 bytes, and the Service's four take 44 + 12.
  const name = (index) => `${1000 + index}.${`${'a'.repeat(62)}.`.repeat(3)}com`;
  const values = (count) => ({
    service: { name: 'a' },
    certificate: { dnsNames: Array.from({ length: count }, (_, index) => name(index)) },
  });
  await render(values(249));
  assert.match(
    await renderError(values(250)),
    /254 names take 50056 bytes, and at most 50000 fit.*certificate.dnsNames/,
  );
});

test("the default schedule is in UTC, and a user's keeps the zone that it had", async () => {
  const zoneOf = async (values) => ofKind(await render(values), 'CronJob')[0].spec.timeZone;
  assert.equal(await zoneOf({}), 'Etc/UTC');
  assert.equal(await zoneOf({ cronJob: { schedule: '0 3 * * *' } }), undefined);
});
