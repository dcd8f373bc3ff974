import assert from 'node:assert/strict';
import { test } from 'node:test';
import { helmInstall, runCronJob, typed, valuesFor } from '../support/installed.ts';
import { LAST_RELEASE } from '../support/released.ts';
import { Subject } from '../support/subject.ts';

async function rowOf(subject) {
  const { releases } = (await typed(subject, ['list', '-n', subject.name, '-o', 'json'])).json();
  assert.equal(releases.length, 1);
  return releases[0];
}

test(`a release of ${LAST_RELEASE.name} is listed, and rotated by its name`, async () => {
  const subject = await Subject.create();
  await helmInstall(subject, 'old', valuesFor(subject), { chart: LAST_RELEASE.chart });
  await runCronJob(subject, LAST_RELEASE.main);
  await typed(subject, ['rotate', 'old', '--ca', '-n', subject.name]);
  const { name, cas, renewal } = await rowOf(subject);
  assert.deepEqual([name, cas.length, renewal.state], ['old', 2, 'ok']);
  await subject.setBundle('');
  assert.equal((await rowOf(subject)).drift, 'drifted');
});
