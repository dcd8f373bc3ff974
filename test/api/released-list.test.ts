import assert from 'node:assert/strict';
import { test } from 'node:test';
import { helmInstall, runCronJob, typed, valuesFor } from '../support/installed.ts';
import { RELEASED } from '../support/released.ts';
import { Subject } from '../support/subject.ts';

async function rowOf(subject) {
  const { releases } = (await typed(subject, ['list', '-n', subject.name, '-o', 'json'])).json();
  assert.equal(releases.length, 1);
  return releases[0];
}

for (const version of RELEASED) {
  test(`a release of ${version.name} is listed, and rotated by its name`, async () => {
    const subject = await Subject.create();
    await helmInstall(subject, 'old', valuesFor(subject), { chart: version.chart });
    await runCronJob(subject, version.main);
    await typed(subject, ['rotate', 'old', '--ca', '-n', subject.name]);
    const { name, cas, renewal } = await rowOf(subject);
    assert.deepEqual([name, cas.length, renewal.state], ['old', 2, 'ok']);
    await subject.setBundle('');
    assert.equal((await rowOf(subject)).drift, 'drifted');
  });
}
