import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Subject } from '../support/subject.ts';

test('a Job warns of a renewal that is too rare, in its log and in an Event', async () => {
  const subject = await Subject.create();
  const withRenewal = (schedule) =>
    subject.reconcile('--phase', 'post', '--cert-validity', '30d', `--renewal=${schedule}`);
  const warnings = async (schedule) =>
    (await withRenewal(schedule)).report.findings.filter(({ reason }) => reason === 'RenewalTooRare');
  assert.deepEqual(await warnings('@weekly'), []);
  for (const schedule of ['@monthly', 'never'])
    assert.partialDeepStrictEqual(await warnings(schedule), [{ level: 'warning' }]);
  const events = (await subject.objects.list('Event')).filter(({ reason }) => reason === 'RenewalTooRare');
  assert.deepEqual(
    events.map(({ type }) => type),
    ['Warning', 'Warning'],
  );
  assert.match((await withRenewal('at dawn')).stderr, /The schedule \\"at dawn\\" cannot be read/);
});
