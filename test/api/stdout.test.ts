import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, MAIN, start } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

// No entry calls this namespace, so an audit of it passes.
const subject = await Subject.create({ withTarget: false });
const AUDIT = ['audit', '--namespace', subject.name];
const env = { KUBECONFIG: subject.kubeconfig };

const writingTo = (file, args, input) =>
  attempt('sh', ['-c', `"$@" >${file}`, 'sh', process.execPath, MAIN, ...args], { env, input });

for (const [args, input] of [[AUDIT], [['--help']], [['convert'], '# Nothing of cert-manager.\n']]) {
  test(`${args[0]} fails on a full disk, and says why without a stack trace`, async () => {
    assert.equal((await writingTo('/dev/null', args, input)).code, 0);
    const { code, stderr } = await writingTo('/dev/full', args, input);
    assert.equal(code, 1);
    assert.equal(stderr.match(/Cannot write to stdout: ENOSPC/g)?.length, 1, stderr);
    assert.doesNotMatch(stderr, /^ +at /m);
  });
}

test('when the reader has gone, a command fails and says nothing', async () => {
  const running = start(process.execPath, [MAIN, ...AUDIT], { env });
  running.child.stdout.destroy();
  const { code, stderr } = await running.done;
  assert.deepEqual([code, stderr], [1, '']);
});
