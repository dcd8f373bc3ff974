import assert from 'node:assert/strict';
import { test } from 'node:test';
import { attempt, MAIN } from '../support/process.ts';

async function complaintAbout(line) {
  const env = { KUBECONFIG: '/dev/null', KUBERNETES_SERVICE_HOST: '' };
  const { code, stdout, stderr } = await attempt(process.execPath, [MAIN, ...line.split(' ')], { env });
  assert.deepEqual([code, stdout], [2, ''], line);
  return stderr;
}

test('a mistyped command fails with a guess, even when help is asked for', async () => {
  for (const line of ['stauts', 'stauts --help', 'help stauts'])
    assert.match(await complaintAbout(line), /^error There is no command "stauts"\. Did you mean status\? /);
});

test('a word that is like no command gets their list, and no guess', async () => {
  assert.match(await complaintAbout('photosynthesis'), /"photosynthesis"\. Name a command first: audit, list/);
});

test('a mistyped flag comes back as text in a pipe', async () => {
  assert.match(await complaintAbout('status --nmespace a'), /^error Unknown argument: nmespace\. See .* --help\.\n$/);
  assert.match(await complaintAbout('rotate --dry-run=yes'), /^error --dry-run "yes" is not valid/);
});

test('an empty kubeconfig is not told to choose a context', async () => {
  assert.match(await complaintAbout('list'), /has no context: set KUBECONFIG/);
});

test('it is JSON for a Job, and for whoever asks for that', async () => {
  for (const line of [
    'reconcile --phase=pre --nmespace=a',
    'nmespace --phase=pre',
    'list --log-format json --nmespace',
  ])
    assert.match(JSON.parse(await complaintAbout(line)).message, /nmespace/);
});
