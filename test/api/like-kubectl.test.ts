// kubectl is the judge of a connection: the same set-up has the same outcome, and sends the same credentials.
// The program always runs here with code generation from strings forbidden.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import * as cases from '../support/connection-cases.ts';
import { jwt, Scene } from '../support/connection.ts';
import { run } from '../support/process.ts';

async function tryBoth(t, setUp) {
  const scene = new Scene(t);
  const options = await setUp(scene);
  const file = join(scene.folder, '.kube/config');
  const before = fs.existsSync(file) && fs.readFileSync(file);
  const kubectl = await scene.connect('kubectl', options);
  // kubectl may have stored new tokens.
  if (before) fs.writeFileSync(file, before);
  const ours = await scene.connect('ours', options);
  assert.doesNotMatch(ours.output, /hunter2|PRIVATE KEY|DeprecationWarning/);
  return { kubectl, ours };
}

describe('both connect', { concurrency: 2 }, () => {
  for (const [name, setUp] of Object.entries(cases.CONNECTS))
    test(name, async (t) => {
      const { kubectl, ours } = await tryBoth(t, setUp);
      assert.ok(kubectl.arrival, kubectl.output);
      assert.match(ours.output, /got 401/);
      assert.deepEqual(ours.heard, kubectl.heard);
    });
});

describe('neither connects', { concurrency: 3 }, () => {
  for (const [name, [setUp, message]] of Object.entries(cases.FAILS))
    test(name, async (t) => {
      const { kubectl, ours } = await tryBoth(t, setUp);
      assert.equal(kubectl.arrival, undefined);
      assert.deepEqual(ours.heard, kubectl.heard);
      assert.match(ours.output, message);
    });
});

describe('we differ on purpose', { concurrency: 2 }, () => {
  for (const [name, [setUp, authorization]] of Object.entries(cases.ONLY_WE_CONNECT))
    test(`only we connect with ${name}`, async (t) => {
      const { kubectl, ours } = await tryBoth(t, setUp);
      assert.equal(kubectl.arrival, undefined);
      assert.ok(ours.arrival, ours.output);
      assert.equal(ours.arrival.authorization?.[0], authorization);
    });

  for (const [name, [setUp, message]] of Object.entries(cases.ONLY_KUBECTL_CONNECTS))
    test(`only kubectl connects with ${name}`, async (t) => {
      const { kubectl, ours } = await tryBoth(t, setUp);
      assert.ok(kubectl.arrival, kubectl.output);
      assert.equal(ours.arrival, undefined);
      assert.match(ours.output, message);
    });
});

// The tests' kubectl is older than this policy, so these follow https://kubernetes.io/docs/reference/kubectl/kuberc/.
describe('a kuberc', { concurrency: 2 }, () => {
  const kuberc = (lines, version = 'v1beta1') =>
    `apiVersion: kubectl.config.k8s.io/${version}\nkind: Preference\n${lines}\n`;
  const deny = kuberc('credentialPluginPolicy: DenyAll');
  const allow = (entry) => kuberc(`credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [${entry}]`);
  const KUBERC = '.kube/kuberc';
  for (const [name, files, refusal, env] of [
    ['with DenyAll', { [KUBERC]: deny }, /policy set to 'DenyAll'/],
    ['that KUBERC names', { [KUBERC]: kuberc(''), other: deny }, /DenyAll/, { KUBERC: 'other' }],
    ['that KUBERC names, and is missing', {}, /ENOENT/, { KUBERC: 'other' }],
    ['that denies in its second document', { [KUBERC]: `${kuberc('', 'v9')}---\n${deny}` }, /DenyAll/],
    ['that lists another plugin', { [KUBERC]: allow('{command: echo}, {command: "s*"}') }, /not permitted/],
    ['with an empty list', { [KUBERC]: allow('') }, /allowlist is empty/],
    ['that lists the plugin by its name', { [KUBERC]: allow('{name: sh}') }],
    ['that lists the plugin by its path', { [KUBERC]: allow('{command: /bin/sh}') }, undefined, { PATH: '/bin' }],
    ['of v1alpha1, which has no policy', { [KUBERC]: kuberc('aliases: []', 'v1alpha1') }],
    ['that is switched off', { [KUBERC]: deny }, undefined, { KUBERC: 'off' }],
  ])
    test(`${name} ${refusal ? 'stops the plugin' : 'lets it run'}`, async (t) => {
      const scene = new Scene(t);
      const { exec } = cases.plugin();
      const user = { exec: { ...exec, command: 'sh', args: ['-c', ': >ran; echo "$0"', ...exec.args] } };
      const { output } = await scene.connect('ours', await cases.usual({ user, files, env })(scene));
      assert.match(output, refusal ?? /got 401/);
      assert.equal(fs.existsSync(join(scene.folder, 'ran')), !refusal);
    });
});

describe('after an OIDC refresh, kubectl reads the same kubeconfig but for the tokens', { concurrency: 2 }, () => {
  const tokens = { 'id-token': jwt(2 ** 33), 'refresh-token': '1e3' };
  const FLOW = 'SETTINGS, refresh-token: first';
  const user = (name, config) =>
    `- name: ${name}\n  user:\n    auth-provider:\n      name: oidc\n      config:${config}\n`;
  const block = (...lines) => user('test', ['', '<<: {SETTINGS}', ...lines].join('\n        '));
  const kubeconfig = (users, port) => `# Mine.
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters:
- name: test
  cluster:
    <<: {server: "https://127.0.0.1:${port}"}
    insecure-skip-tls-verify: yes
    extensions: [{name: mine, extension: {a: 010, b: 2024-01-01, c: 12345678901234567890, d: "on", e: 1_0}}]
users:
${users}`;

  async function setUp(t, users, encode = (text) => text) {
    const scene = new Scene(t);
    const answer = { id_token: tokens['id-token'], refresh_token: tokens['refresh-token'] };
    const issuer = await scene.startProvider(null, () => answer);
    const text = kubeconfig(users, await scene.startServer(cases.serving));
    const file = scene.write(
      '.kube/config',
      encode(text.replaceAll('SETTINGS', `idp-issuer-url: "${issuer}", client-id: cli`)),
    );
    const view = async () =>
      JSON.parse((await run('kubectl', ['config', 'view', '--raw', '-ojson', '--kubeconfig', file])).stdout);
    return { scene, file, view };
  }

  for (const [name, users, encode] of [
    ['in flow style, without an id-token', user('test', ` {${FLOW}}`)],
    ['with an empty id-token', block('id-token: ""', 'refresh-token: first')],
    ['with an id-token that is null', block('refresh-token: first', 'id-token:')],
    ['with a repeated key', block('id-token: a', 'refresh-token: first', 'id-token: b')],
    ['with block scalars', block('id-token: >-', '  old', 'refresh-token: |-', '  first', 'extra-scopes: a')],
    ['with settings that users share', user('other', ` &all {${FLOW}}`) + user('test', ' *all')],
    ['with settings that another user merges', user('test', ` &all {${FLOW}}`) + user('other', ' {<<: *all}')],
    ['with a second document', `${block('refresh-token: first')}---\n# Mine.\nusers: []\n`],
    [
      'in UTF-16, with CRLF',
      block('refresh-token: first'),
      (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
    ],
  ])
    test(name, async (t) => {
      const { scene, file, view } = await setUp(t, users, encode);
      const expected = await view();
      Object.assign(expected.users.find(({ name }) => name === 'test').user['auth-provider'].config, tokens);
      const { arrival, output } = await scene.connect('ours');
      assert.deepEqual(arrival?.authorization, [`Bearer ${tokens['id-token']}`], output);
      assert.deepEqual(await view(), expected);
      assert.equal(fs.readFileSync(file, 'utf8').split('# Mine.').length, users.split('# Mine.').length + 1);
    });

  test('and where no edit is certain, the file stays and its refresh token is not spent', async (t) => {
    const { scene, file, view } = await setUp(t, block(`? !!binary ${btoa('refresh-token')}`, ': first'));
    assert.equal((await view()).users[0].user['auth-provider'].config['refresh-token'], 'first');
    const before = fs.readFileSync(file);
    const { heard, output } = await scene.connect('ours');
    assert.match(output, /could not be stored in .* Let any kubectl command refresh it/);
    assert.deepEqual([heard, fs.readFileSync(file)], [[], before]);
  });
});
