import assert from 'node:assert/strict';
import { test } from 'node:test';
import { typed } from '../support/installed.ts';
import { Subject } from '../support/subject.ts';

test('audit takes -A, which wins over -n as in kubectl', async () => {
  const subject = await Subject.create();
  const broken = new RegExp(`^error +Validating +${subject.name} `, 'm');
  for (const flags of [['-A'], ['-A', '-n', 'kube-public']])
    assert.match((await typed(subject, ['audit', subject.name, ...flags], 1)).stdout, broken);
  assert.doesNotMatch((await typed(subject, ['audit', '-n', 'kube-public'])).stdout, broken);
});
