import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { attempt, MAIN, run, temporaryFolder } from '../support/process.ts';

const bin = temporaryFolder();
writeFileSync(join(bin, 'webhook-certs'), `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`, { mode: 0o755 });
// The login shell is not the one that asks.
const env = { PATH: `${bin}${delimiter}${process.env.PATH}`, SHELL: '/bin/zsh' };

const PRESS_TAB = `
  source <(webhook-certs completion bash)
  COMP_WORDS=(webhook-certs "$@") COMP_CWORD=$#
  "$(complete -p webhook-certs | sed 's/.*-F \\([^ ]*\\).*/\\1/')"
  printf '%s\\n' "\${COMPREPLY[@]}"`;

for (const [line, expected] of [
  ['sta', ['status']],
  ['rotate demo --lea', ['--leaked']],
  ['audit -A --fail-on ', ['error', 'unknown', 'warning']],
  ['status -o j', ['json']],
  ['status --help --dry-run=yes --kubec', ['--kubeconfig']],
]) {
  test(`bash completes "${line}"`, async () => {
    const { stdout, stderr } = await run('bash', ['-c', PRESS_TAB, 'bash', ...line.split(' ')], { env });
    assert.deepEqual([stdout.trim().split('\n'), stderr], [expected, '']);
  });
}

test("zsh's script is the default for its users, and gets each word with its meaning", async () => {
  const { stdout } = await run('webhook-certs', ['completion'], { env });
  assert.match(stdout, /^#compdef webhook-certs\n/);
  const [request] = stdout.match(/SHELL=\S+ webhook-certs --get-yargs-completions/);
  const answer = await run('sh', ['-c', `${request} webhook-certs ''`], { env: { ...env, SHELL: '/bin/bash' } });
  assert.match(answer.stdout, /^serve:Run the example admission webhook$/m);
});

test('another shell is refused', async () => {
  const { code, stdout, stderr } = await attempt('webhook-certs', ['completion', 'tcsh'], { env });
  assert.deepEqual([code, stdout], [2, '']);
  assert.match(stderr, /Name bash or zsh/);
});
