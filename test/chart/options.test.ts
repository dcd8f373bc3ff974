import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CONFIG_MAP_RULES, helmHookOf, ofKind, podOf, render, renderError } from '../support/charts.ts';
import { attempt, MAIN, temporaryFolder } from '../support/process.ts';
import { runsOf } from './support.ts';

const THEIRS = { service: { name: 'hook' }, secret: { name: 'pair' }, targets: { validatingWebhooks: ['theirs'] } };
const rulesOf = (objects, resource) =>
  objects.flatMap(({ rules = [] }) => rules).filter(({ resources }) => resources.includes(resource));

test('namespaceOverride moves every object and every reference', async () => {
  const values = {
    namespaceOverride: '{{ .Release.Name }}-system',
    webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES }],
    watch: { enabled: true, podMonitor: { enabled: true }, alerts: { enabled: true } },
    secret: { deleteOnUninstall: true },
    networkPolicy: { enabled: true },
  };
  const objects = await render(values, { namespace: 'of-the-release' });
  assert.doesNotMatch(objects.text, /of-the-release/);
  assert.deepEqual(new Set(objects.map(({ metadata }) => metadata.namespace)), new Set([undefined, 'demo-system']));
  const exempt = (objects) =>
    ofKind(objects, 'ValidatingWebhookConfiguration')[0].webhooks[0].namespaceSelector.matchExpressions[0].values;
  assert.deepEqual(exempt(objects), ['demo-system', 'kube-system']);
  const chosen = { webhookConfiguration: { exemptNamespaces: ['{{ .Release.Namespace }}'] } };
  assert.deepEqual(exempt(await render([values, chosen])), ['hooks']);
  assert.match(await renderError({ namespaceOverride: 'a.b' }), /namespaceOverride "a.b" is not valid/);
});

test("the certificate's options reach every run, and the default command line has none of them", async () => {
  const objects = await render([
    THEIRS,
    {
      service: { additionalNames: ['{{ .Release.Name }}-metrics', 'hook', 'api'] },
      secret: { labels: { 'example.com/a': '' }, annotations: { note: 'a=b, {{ c }}' }, peerTrust: true },
      certificate: {
        keyEncoding: 'pkcs1',
        usages: ['client auth'],
        subject: { commonName: '{{ a }}: "b"', organizations: ['Größe, Inc.', 'Two'], postalCodes: ['01'] },
      },
    },
  ]);
  const plain = runsOf(await render(THEIRS));
  assert.equal(plain.length, 5);
  for (const [index, args] of runsOf(objects).entries()) {
    assert.deepEqual(
      args.filter((arg) => !plain[index].includes(arg)),
      [
        '--additional-service=demo-metrics',
        '--additional-service=api',
        '--key-encoding=pkcs1',
        '--peer-trust',
        '--secret-annotation=note=a=b, {{ c }}',
        '--secret-label=example.com/a=',
        '--subject=CN={{ a }}: "b"',
        '--subject=O=Größe, Inc.',
        '--subject=O=Two',
        '--subject=postalCode=01',
        '--usage=client auth',
      ],
    );
  }
  assert.doesNotMatch(plain.join(), /key-encoding|subject|usage|peer-trust|additional|secret-label/);
  for (const { resourceNames } of rulesOf(objects, 'services'))
    assert.deepEqual(resourceNames, ['hook', 'demo-metrics', 'api']);
  assert.match(await renderError({ secret: { labels: { 'a=b': 'c' } } }), /secret.labels "a=b" is not valid/);
});

test('the program takes the flags of these options', async () => {
  const env = { KUBECONFIG: '', HOME: temporaryFolder(), KUBERNETES_SERVICE_HOST: '' };
  const options = {
    service: { additionalNames: ['api'] },
    secret: { labels: { a: '' }, annotations: { b: 'c=d' }, peerTrust: true },
    certificate: { algorithm: 'ecdsa-p521', keyEncoding: 'pkcs1', usages: ['any'], subject: { countries: ['DE'] } },
  };
  const [watch] = runsOf(await render([THEIRS, options, { hooks: { enabled: false } }]));
  const [job] = runsOf(await render([THEIRS, { cronJob: { schedule: '@monthly' } }]));
  for (const args of [watch, job])
    assert.match((await attempt(process.execPath, [MAIN, ...args], { env })).stderr, /No kubeconfig found/);
});

test('a certificate may have no target, and then needs no right in the cluster and no test', async () => {
  const objects = await render({ ...THEIRS, targets: { required: false }, example: { enabled: false } });
  assert.deepEqual(
    [ofKind(objects, 'CronJob').length, ofKind(objects, 'ClusterRole'), ofKind(objects, 'Pod')],
    [1, [], []],
  );
});

test('without hooks, one watch does the work, and never runs beside an old one', async () => {
  const objects = await render({ ...THEIRS, hooks: { enabled: false }, cronJob: { schedule: '@monthly' } });
  assert.deepEqual(objects.filter(helmHookOf), []);
  assert.deepEqual(
    objects.map(({ kind }) => kind),
    [
      'ServiceAccount',
      'ClusterRole',
      'ClusterRoleBinding',
      'Role',
      'RoleBinding',
      'Deployment',
      'CronJob',
      'ValidatingAdmissionPolicy',
      'ValidatingAdmissionPolicyBinding',
    ],
  );
  const [watch] = ofKind(objects, 'Deployment');
  assert.deepEqual(watch.spec.strategy, { type: 'Recreate' });
  assert.partialDeepStrictEqual(podOf(watch).spec.containers[0], {
    args: ['watch', '--ready-when-trusted'],
    readinessProbe: { periodSeconds: 1 },
  });
  assert.doesNotMatch(objects.text, /--renewal/);
  assert.deepEqual(rulesOf(objects, 'jobs'), []);
  assert.ok(rulesOf(objects, 'secrets')[0].verbs.includes('watch'));
  const [rolling] = ofKind(await render({ ...THEIRS, watch: { enabled: true } }), 'Deployment');
  assert.notEqual(rolling.metadata.name, watch.metadata.name);
  assert.ok(!podOf(rolling).spec.containers[0].args.includes('--ready-when-trusted'));
});

test('an option that needs a hook fails the render without hooks', async () => {
  for (const [group, key] of [
    ['webhookConfiguration', 'registerAfterReady'],
    ['secret', 'deleteOnUninstall'],
    ['hooks', 'waitForWebhook'],
    ['hooks', 'skipWhenUnchanged'],
  ]) {
    const message = await renderError([{ hooks: { enabled: false } }, { [group]: { [key]: true } }]);
    assert.ok(message.includes(`${group}.${key} needs a hook, and hooks.enabled is false`), message);
  }
});
