import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { withToken } from '../../src/kube/config/login/token-edit.ts';
import { proxyFor } from '../../src/kube/proxy.ts';
import { parseRemoteKubeConfig } from '../../src/kube/config/remote-kubeconfig.ts';
import { mayBlockJobs } from '../../src/cluster/targets/self-blocking.ts';
import { kubeconfigText } from '../support/api-server.ts';

test("NO_PROXY follows Go's rules", () => {
  const cases = [
    ['https://10.96.0.1', '10.96.0.0/12', true],
    ['https://10.96.0.1', 'example.com, 10.0.0.0/16, 10.96.0.0/99', false],
    ['https://[fd00::1]', 'fd00::/8', true],
    ['https://[fd00::1]', 'FD00:0::1', true],
    ['https://[fd00::1]:6443', '[fd00::1]:6443', true],
    ['https://api.example.com', 'example.com', true],
    ['https://example.com', '.example.com', false],
    ['https://badexample.com', 'example.com', false],
    ['https://api.example.com', 'api.example.com:6443', false],
    ['https://api.example.com', '*', true],
    ['https://127.0.0.1:6443', '', true],
  ];
  for (const [server, rules, isDirect] of cases) {
    const proxy = proxyFor(new URL(server), { https_proxy: 'proxy:3128', NO_PROXY: rules });
    assert.equal(proxy, isDirect ? undefined : 'http://proxy:3128/', `${server} with ${rules}`);
  }
  assert.throws(
    () => proxyFor(new URL('https://a.b'), { HTTPS_PROXY: 'ftp://user:hunter2@c' }),
    ({ message }) => /not valid/.test(message) && !message.includes('hunter2'),
  );
});

test("another cluster's kubeconfig may hold only inline credentials", () => {
  const server = 'https://edge.example.com';
  const parse = (cluster, user) => parseRemoteKubeConfig(kubeconfigText({ server, ...cluster }, user), 'It');
  assert.equal(parse({}, { token: 'x' }).cluster.server, server);
  for (const field of ['exec', 'auth-provider', 'tokenFile', 'token-file', 'client-certificate', 'client-key']) {
    assert.throws(() => parse({}, { [field]: 'file' }), new RegExp(`it sets ${field}, but may not`));
  }
  assert.deepEqual(parse({}, { as: 'jo', 'as-groups': ['a'], tokenFile: '' }).user.impersonateGroups, ['a']);
  const merging = kubeconfigText({ server }, 'USER').replace('"USER"', '{ <<: { tokenFile: file } }');
  assert.throws(() => parseRemoteKubeConfig(merging, 'It'), /it sets tokenFile, but may not/);
  assert.throws(() => parse({ 'certificate-authority': 'file' }, {}), /it sets certificate-authority,/);
  assert.throws(() => parse({ server: 'http://edge.example.com' }, {}), /https server/);
  assert.throws(
    () => parseRemoteKubeConfig('users: [\ntoken: hunter2: x: {', 'It'),
    ({ message }) => /is refused/.test(message) && !message.includes('hunter2'),
  );
});

test("a new token goes to one user alone, whatever the kubeconfig's layout", () => {
  const user = (name, config) => `- name: ${name} # Mine.\n  user:\n    auth-provider:\n      config:${config}\n`;
  const [quoted, lacking] = [' { id-token: "old" }', '\n        refresh-token: r'];
  for (const [text, keepsComments] of [
    [`users:\n${user('a', quoted)}${user('b', quoted)}`, true],
    [`users:\n${user('a', lacking)}${user('b', lacking)}`, true],
    [`users:\n${user('a', quoted)}${user('b', ' { refresh-token: r }')}`, true],
    [JSON.stringify(load(`users:\n${user('a', quoted)}${user('b', lacking)}`)), false],
  ]) {
    for (const value of ['new', '1', 'a: "$&" #']) {
      const [expected, written] = [load(text), withToken(text, 'b', 'id-token', value)];
      expected.users[1].user['auth-provider'].config['id-token'] = value;
      assert.deepEqual(load(written), expected);
      if (keepsComments && value === 'new') assert.equal(written.match(/# Mine/g).length, 2);
    }
  }
});

test('a closed webhook could block our Jobs unless something exempts them', () => {
  const rules = [{ operations: ['*'], apiGroups: [''], resources: ['pods'] }];
  const byExpression = (key, operator, values?) => ({
    namespaceSelector: { matchExpressions: [{ key, operator, values }] },
  });
  const cases = [
    [{}, true],
    [{ failurePolicy: 'Ignore' }, false],
    [{ rules: [{ ...rules[0], resources: ['configmaps'] }] }, false],
    [{ objectSelector: { matchLabels: { opt: 'in' } } }, false],
    [byExpression('kubernetes.io/metadata.name', 'NotIn', ['ns']), false],
    [byExpression('kubernetes.io/metadata.name', 'NotIn', ['kube-system']), true],
    [byExpression('opt-in', 'Exists'), false],
    [byExpression('opt-out', 'DoesNotExist'), true],
  ];
  for (const [scope, expected] of cases)
    assert.equal(mayBlockJobs({ rules, ...scope }, 'ns'), expected, JSON.stringify(scope));
});
