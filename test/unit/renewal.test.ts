// The cases that need more time to pass than a test has.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { watchReport } from '../../src/plan/summary.ts';
import { judgeRenewal } from '../../src/inspect/renewal/renewal.ts';

const NOW = Date.UTC(2030, 5, 15);
const ago = (hours) => NOW - hours * 3_600_000;
const iso = (time) => new Date(time).toISOString().replace('.000', '');
const runner = (kind, more) => ({
  kind,
  name: 'r',
  namespace: 'n',
  createdAt: ago(9000),
  isPaused: false,
  isRunning: false,
  ...more,
});
const cron = (schedule, more) => runner('CronJob', { schedule, ...more });
const ranAt = (time) => ({ scheduledAt: time, succeededAt: time });
const watch = (more) => runner('Deployment', { isRunning: true, ...more });

for (const [what, source, report, state, message] of [
  ['a new CronJob', cron('0 0 * * *', { createdAt: ago(23) }), undefined, 'ok'],
  [
    'one that was due and never ran',
    cron('0 0 * * *', { createdAt: ago(26) }),
    undefined,
    'failing',
    /never succeeded in 26h/,
  ],
  ['a monthly one, 20 days on', cron('@monthly', ranAt(ago(480))), undefined, 'ok'],
  ['a weekly one, 20 days on', cron('@weekly', ranAt(ago(480))), undefined, 'failing', /not succeeded in 20d/],
  ['a run under way', cron('0 0 * * *', { scheduledAt: NOW, succeededAt: ago(24), isRunning: true }), undefined, 'ok'],
  [
    'a run that hangs',
    cron('0 0 * * *', { scheduledAt: ago(48), succeededAt: ago(72), isRunning: true }),
    undefined,
    'failing',
    /in 3d/,
  ],
  [
    'one that may start 9 s late, just after a success',
    cron('0 0 * * *', { ...ranAt(NOW), startingDeadlineSeconds: 9 }),
    undefined,
    'failing',
    /startingDeadlineSeconds is 9.* patch cronjob r -p '{"spec":{"startingDeadlineSeconds":null}}'$/,
  ],
  ['one that may start 10 s late', cron('0 0 * * *', { ...ranAt(NOW), startingDeadlineSeconds: 10 }), undefined, 'ok'],
  [
    'one that a downscaler holds',
    cron('0 0 * * *', { isPaused: true, startingDeadlineSeconds: 0 }),
    undefined,
    'suspended',
    /'{"spec":{"suspend":false,"startingDeadlineSeconds":null}}'$/,
  ],
  ['a watch that reports', watch(), { succeededAt: iso(ago(1.5)) }, 'ok'],
  ['one that cannot publish', watch(), undefined, 'ok'],
  ['one that has gone silent', watch(), { succeededAt: iso(ago(3)) }, 'failing', /no success for 3h/],
  ['one with no pod', watch({ isRunning: false }), undefined, 'failing', /no ready pod/],
  ['one that is starting', watch({ isRunning: false, createdAt: NOW }), undefined, 'ok'],
  ['one scaled to zero', watch({ isPaused: true }), undefined, 'suspended', /--replicas=1/],
  ['a release Job alone', runner('Job', { values: { renewal: 'never' } }), undefined, 'off'],
  ['one that was told of a renewal', runner('Job', { values: {} }), undefined, 'missing', /has been deleted/],
]) {
  test(`${what} is ${state}`, () => {
    const { renewal, findings } = judgeRenewal({ runners: [source], forbidden: [] }, { watch: report }, NOW);
    assert.equal(renewal.state, state);
    assert.match(findings.map((finding) => finding.message).join(), message ?? /^$/);
  });
}

test('watch reports a success once an hour, and at once after a failure', () => {
  const [recent, old] = [{ succeededAt: iso(ago(0.5)) }, { succeededAt: iso(ago(1.1)) }];
  assert.deepEqual(
    [recent, old, { ...recent, failure: 'Failed' }].map((published) => watchReport(published, {}, NOW)),
    [recent, { succeededAt: iso(NOW) }, { succeededAt: iso(NOW) }],
  );
});
