import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { Subject } from '../support/subject.ts';

test('rotate says that it is done only when no pod is seen with the old certificate', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const pod = await startLoopbackPod(subject);
  const lastLine = async (...flags) => {
    const { stderr } = await subject.run('rotate', flags);
    return JSON.parse(stderr.trim().split('\n').at(-1)).message;
  };
  assert.equal(await lastLine('--ca'), 'Done.');

  await pod.freeze();
  for (const flags of [['--ca'], []])
    assert.match(await lastLine(...flags), /not every pod serves it yet.* webhook-certs status -n \S+ --secret tls$/);
});
