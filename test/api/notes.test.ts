import assert from 'node:assert/strict';
import { test } from 'node:test';
import { helmInstall, valuesFor } from '../support/installed.ts';
import { run, untilTime } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

test("the notes' command that starts a Job can be given again", async () => {
  const subject = await Subject.create();
  const { stdout } = await helmInstall(subject, 'demo', valuesFor(subject));
  const [command] = stdout.match(/kubectl create job .*/);
  const follow = () => run('sh', ['-c', command], { env: { KUBECONFIG: subject.kubeconfig } });
  await follow();
  await untilTime(Date.now() + 1000);
  await follow();
  const jobs = await subject.objects.list('Job');
  assert.equal(jobs.filter(({ metadata }) => metadata.name.startsWith('repair-')).length, 2);
});
