// What `audit` adds to a verdict: managers, advice, rights, flags and its text. test/e2e/audit.test.ts has the verdicts.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { after, before, test } from 'node:test';
import { createServer as createTlsServer } from 'node:tls';
import { stripVTControlCharacters } from 'node:util';
import { listenOnLoopback, startApiServer } from '../support/api-server.ts';
import { MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { CONFIG_MAP_RULES } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { ca, leaf } from '../support/handmade.ts';
import { addRunner } from '../support/stand-ins.ts';
import { tlsOf } from '../support/many-servers.ts';
import { attempt, MAIN, start, until } from '../support/process.ts';

// A server of its own, since these tests audit all of it.
let server;
const root = ca({ until: 900 });
const ENDED = btoa(ca({ from: -9, until: -2 }).pem);
const LONG_NAME = `a-${'very-'.repeat(20)}long-name`;

const webhook = (name, clientConfig) => ({
  name: `${name}.example.com`,
  clientConfig,
  rules: CONFIG_MAP_RULES,
  objectSelector: { matchLabels: { never: 'set' } },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
});
const calling = (caBundle, namespace = 'hooks') => ({ service: { namespace, name: 'gone' }, caBundle });

function addTarget(name, webhooks, { kind = VALIDATING, annotations = {}, manager = 'tests' } = {}) {
  return server.api.must('POST', `${pathOf(kind)}?fieldManager=${manager}`, {
    metadata: { name, annotations },
    webhooks,
  });
}

const cli = (...args) => attempt(process.execPath, [MAIN, 'audit', '--kubeconfig', server.api.kubeconfig, ...args]);

async function audit(...args) {
  const { code, stdout, output } = await cli('--output', 'json', ...args);
  assert.ok(stdout, output);
  return { code, ...JSON.parse(stdout) };
}

/** `script` gives it a terminal. */
async function onTerminal(columns, args, env = {}) {
  const command = `stty cols ${columns}; "$NODE" "$MAIN" audit ${args}`;
  const variables = { NODE: process.execPath, MAIN, KUBECONFIG: server.api.kubeconfig, TERM: 'xterm' };
  const unset = { NO_COLOR: undefined, FORCE_COLOR: undefined, CI: undefined };
  return (await attempt('script', ['-qec', command, '/dev/null'], { env: { ...variables, ...unset, ...env } })).stdout;
}

before(async () => {
  server = await startApiServer();
  const helm = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'apps' };
  await server.api.within().create('Namespace', 'hooks');
  const ended = [webhook('first', calling(ENDED))];
  await addTarget('by-helm', [...ended, webhook('second', calling(ENDED))], { manager: 'helm', annotations: helm });
  await addTarget('by-certgen', ended, { manager: 'kube-webhook-certgen', annotations: helm, kind: MUTATING });
  const ours = { service: { namespace: 'hooks', name: 'ours' }, caBundle: ENDED };
  await addTarget('by-us', [webhook('first', ours)], { annotations: helm });
  await addRunner(server.api, 'hooks', 'gate', ['--service=ours', '--secret=tls', '--validating-webhook=by-us']);
  await addTarget('by-openshift', ended, { annotations: { 'service.beta.openshift.io/inject-cabundle': 'true' } });
  await addTarget('by-nobody', [webhook('first', calling(undefined))], { manager: 'helm', annotations: helm });
  await addTarget(LONG_NAME, [webhook('first', calling(ENDED, 'elsewhere'))], {
    annotations: { 'cert-manager.io/inject-ca-from': 'none' },
  });
});
after(() => server.stop());

test('with no argument it covers the cluster, and names each manager and what to do there', async () => {
  const { code, healthy, entries } = await audit();
  assert.deepEqual([code, healthy], [1, false]);
  assert.deepEqual(Object.fromEntries(entries.map(({ name, manager }) => [name, manager])), {
    'by-helm': 'helm',
    'by-certgen': 'certgen',
    'by-us': 'webhook-certs',
    'by-openshift': 'openshift',
    'by-nobody': 'unknown',
    [LONG_NAME]: 'unknown',
  });
  const entryOf = (name) => entries.find((each) => each.name === name);
  assert.partialDeepStrictEqual(entryOf('by-helm'), {
    kind: VALIDATING,
    entry: 'first.example.com',
    server: 'hooks/gone:443',
    failurePolicy: 'Fail',
    verdict: 'error',
    findings: [{ reason: 'ServiceMissing' }, { level: 'error', reason: 'Expired' }],
  });
  assert.equal(Math.round((Date.now() - Date.parse(entryOf('by-helm').expires)) / 86_400_000), 2);
  assert.equal(entryOf('by-nobody').expires, null);
  const fixOf = (name) => entryOf(name).findings[1].fix;
  assert.match(
    fixOf('by-helm'),
    /genCA, and nothing renews it.* upgrade Helm release shop in apps.* webhook-certs would/,
  );
  assert.match(fixOf('by-certgen'), /certgen .*nothing renews it.* webhook-certs would/);
  assert.match(fixOf('by-us'), /webhook-certs status gate -n hooks/);
  assert.match(fixOf('by-nobody'), /Helm release shop in apps/);
  assert.match(fixOf('by-openshift'), /OpenShift/);
});

test('each entry of a configuration has its own manager', async (t) => {
  const entries = ['first', 'second', 'third', 'fourth'].map((name) => webhook(name, calling(ENDED)));
  await addTarget('shared', entries, { manager: 'helm' });
  t.after(() => server.api.within().delete(VALIDATING, 'shared'));
  for (const [index, manager] of ['kube-webhook-certgen', 'rotator', 'kubectl-patch'].entries()) {
    const patch = [{ op: 'add', path: `/webhooks/${index + 1}/clientConfig/caBundle`, value: btoa(root.pem) }];
    await server.api.within().patch(VALIDATING, 'shared', patch, manager);
  }
  assert.deepEqual(
    (await audit('shared')).entries.map(({ manager, fieldManager }) => `${manager} ${fieldManager}`),
    ['helm null', 'certgen null', 'controller rotator', 'unknown null'],
  );
});

test('for cert-manager it tells whether the Certificate exists and is ready', async (t) => {
  const annotations = { 'cert-manager.io/inject-ca-from': 'default/serving' };
  await addTarget('injected', [webhook('first', calling(undefined))], { annotations });
  t.after(() => server.api.within().delete(VALIDATING, 'injected'));
  async function expectFix(pattern) {
    const [{ manager, findings }] = (await audit('injected')).entries;
    assert.deepEqual([manager, findings[1].reason], ['cert-manager', 'BundleMissing']);
    for (const { fix } of findings) assert.match(fix, pattern);
  }
  await expectFix(/default\/serving does not exist, since cert-manager is not installed.*webhook-certs convert/);
  const { kind, metadata, spec } = crdOf('certificates', 'cert-manager.io');
  await server.api.within().create(kind, metadata.name, { spec: { ...spec, scope: 'Namespaced' } });
  await until('the CRD', () => server.api.must('GET', '/apis/cert-manager.io/v1'));
  await expectFix(/default\/serving does not exist: create it/);
  const path = '/apis/cert-manager.io/v1/namespaces/default/certificates';
  const ready = (status) => ({ status: { conditions: [{ type: 'Ready', status, message: 'No such Issuer' }] } });
  await server.api.must('POST', path, {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    metadata: { name: 'serving' },
    ...ready('False'),
  });
  await expectFix(/is not ready \(No such Issuer\)/);
  await server.api.must('PATCH', `${path}/serving`, ready('True'), 'application/merge-patch+json');
  await expectFix(/exists and is ready/);
});

test('names and -n narrow it, and a name that is wrong is never green', async () => {
  const namesIn = async (...args) => (await audit(...args)).entries.map(({ name }) => name);
  assert.deepEqual(await namesIn('by-us', 'by-certgen'), ['by-us', 'by-certgen']);
  assert.deepEqual(await namesIn('-n', 'elsewhere'), [LONG_NAME]);
  // The API server's errors name the entry.
  assert.deepEqual(await namesIn('second.example.com'), ['by-helm']);
  assert.partialDeepStrictEqual(await audit('v1.apps'), { code: 0, healthy: true });
  for (const [args, message] of [
    [['by-us', 'typo'], /is named .+typo/],
    [[''], /not the name of a target|is empty/],
    [['apiservice/v1.apps'], /without its kind/],
    [['--expires-within', 'soon'], /--expires-within/],
    [['--fail-on', 'ok'], /fail-on/],
    [['--ignore', 'expired'], /--ignore .* such as Expired or/],
    [['--ignore', 'Expired:'], /--ignore .* is not valid/],
  ]) {
    const { code, stderr } = await cli(...args);
    assert.equal(code, 2, stderr);
    assert.match(stderr, message);
  }
});

test('a URL is called only with --probe-urls, and the exit code goes by --fail-on', async (t) => {
  const received = [];
  const webhookServer = createTlsServer(tlsOf(leaf(root, { from: -300, until: 20 })), (socket) =>
    socket.on('data', (data) => received.push(data)),
  );
  let connections = 0;
  webhookServer.on('connection', () => connections++);
  const clientConfig = { url: `https://127.0.0.1:${await listenOnLoopback(webhookServer)}/`, caBundle: btoa(root.pem) };
  await addTarget('by-url', [webhook('first', clientConfig), webhook('second', clientConfig)]);
  t.after(() => Promise.all([webhookServer.close(), server.api.within().delete(VALIDATING, 'by-url')]));
  async function outcome(...args) {
    const { code, healthy, entries } = await audit('by-url', ...args);
    return [entries[0].verdict, healthy, code];
  }
  assert.deepEqual(await outcome(), ['unknown', false, 0]);
  assert.deepEqual(await outcome('--fail-on', 'unknown'), ['unknown', false, 1]);
  assert.equal(connections, 0);
  assert.deepEqual(await outcome('--probe-urls', '--fail-on', 'unknown'), ['warning', true, 0]);
  assert.equal(connections, 1);
  assert.deepEqual(await outcome('--probe-urls', '--fail-on', 'warning'), ['warning', true, 1]);
  assert.deepEqual(await outcome('--probe-urls', '--fail-on', 'warning', '--expires-within', '10d'), ['ok', true, 0]);
  assert.deepEqual(received, []);
});

test('--ignore shows a finding, and leaves it out of the verdict and the exit code', async () => {
  async function outcome(...ignored) {
    const { code, healthy, entries } = await audit('by-helm', ...ignored.flatMap((each) => ['--ignore', each]));
    const shown = entries.map(({ verdict, findings }) =>
      [verdict, ...findings.map(({ ignored }) => ignored)].join(' '),
    );
    return [code, healthy, ...shown];
  }
  assert.deepEqual(await outcome('ServiceMissing', 'Expired:by-us'), [
    1,
    false,
    'error true false',
    'error true false',
  ]);
  assert.deepEqual(await outcome('ServiceMissing', 'Expired:first.example.com'), [
    1,
    false,
    'error true false',
    'ok true true',
  ]);
  assert.deepEqual(await outcome('ServiceMissing', 'Expired:by-helm'), [0, true, 'ok true true', 'ok true true']);
  const { stdout } = await cli('by-helm', '--ignore', 'ServiceMissing');
  assert.match(
    stdout,
    /^error .* Expired\n[^]*^ {2}ignored ServiceMissing: Service hooks\/gone does not exist\.\n {2}error Expired/m,
  );
});

test('a signal ends it at once', async (t) => {
  const silent = createServer((socket) => socket.on('error', () => undefined).resume());
  await addTarget('silent', [webhook('first', { url: `https://127.0.0.1:${await listenOnLoopback(silent)}/` })]);
  t.after(() => Promise.all([silent.close(), server.api.within().delete(VALIDATING, 'silent')]));
  const running = start(process.execPath, [
    MAIN,
    'audit',
    'silent',
    '--probe-urls',
    '--kubeconfig',
    server.api.kubeconfig,
  ]);
  silent.on('connection', () => running.child.kill('SIGINT'));
  assert.partialDeepStrictEqual(await running.done, { code: 1, stdout: '' });
  assert.match(running.stderr, /Stopped by a signal/);
});

test('with fewer rights it does what it can, and names the rest', async () => {
  const blind = await audit('--as', 'jo');
  assert.deepEqual([blind.code, blind.healthy, blind.findings.length], [1, false, 4]);

  const objects = server.api.within();
  await addTarget('unseen', [webhook('first', calling(btoa(root.pem), 'private'))]);
  const rules = [{ apiGroups: ['admissionregistration.k8s.io'], resources: ['*'], verbs: ['list'] }];
  await objects.create('ClusterRole', 'jo', { rules });
  await objects.create('ClusterRoleBinding', 'jo', {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'jo' },
    subjects: [{ kind: 'User', name: 'jo' }],
  });
  const { code, healthy, entries, findings, untested } = await until('the right', async () => {
    const report = await audit('--as', 'jo', '-n', 'private');
    return report.findings.length === 2 && report;
  });
  await objects.delete(VALIDATING, 'unseen');
  assert.deepEqual([code, healthy, entries.map(({ verdict }) => verdict)], [0, false, ['unknown']]);
  assert.deepEqual(untested, [
    `Whether the API server's own calls succeed, past the handshake: it needs "get" on the URL /metrics.`,
  ]);
  const fixes = [...findings, ...entries[0].findings].map(({ fix }) => fix).join('\n');
  for (const right of [
    '"list" on customresourcedefinitions',
    '"list" on apiservices',
    'list endpointslices',
    'get services',
  ])
    assert.ok(fixes.includes(right), `${right} in ${fixes}`);
  assert.match(
    (await cli('--as', 'jo', '-n', 'private')).stdout,
    /You may not list apiservices[^]*could not be read is unknown/,
  );
});

test('a namespace that does not exist is an error', async () => {
  const { code, stdout, stderr } = await cli('-n', 'mistyped');
  assert.equal(code, 2);
  assert.match(stdout + stderr, /Namespace \S*mistyped\S* does not exist/);
  assert.equal((await cli('-n', 'kube-public')).code, 0);
});

test('text from the cluster cannot steer a request or the terminal', async (t) => {
  const service = { namespace: 'hooks', name: 'a),b\u001b[2J' };
  await addTarget('odd', [webhook('first', { service, caBundle: btoa(root.pem) })]);
  t.after(() => server.api.within().delete(VALIDATING, 'odd'));
  const { stdout } = await cli('odd', '--output', 'wide');
  assert.match(stdout, /ServiceMissing/);
  assert.ok(!stdout.includes('\u001b'));
});

test('the text is a table, worst first, then the findings, then a count', async (t) => {
  const self = { service: { namespace: 'default', name: 'kubernetes' } };
  await addTarget('a-mixed', [
    webhook('sound', self),
    webhook('url', { url: 'https://127.0.0.1:1/' }),
    webhook('gone', calling(ENDED)),
  ]);
  t.after(() => server.api.within().delete(VALIDATING, 'a-mixed'));
  const { stdout, stderr } = await cli('a-mixed', 'by-helm');
  const [table, ...rest] = stdout.trimEnd().split('\n\n');
  assert.deepEqual(
    table.split('\n').map((line) => line.split(/ {2,}/)),
    [
      ['VERDICT', 'KIND', 'NAME', 'ENTRIES', 'MANAGER', 'EXPIRES', 'REASON'],
      ['error', 'Validating', 'a-mixed', '1', 'unknown', 'expired', 'ServiceMissing'],
      ['error', 'Validating', 'by-helm', '2', 'helm', 'expired', 'ServiceMissing'],
      ['unknown', 'Validating', 'a-mixed', '1', 'unknown', '-', 'UrlUnseen'],
      ['ok', 'Validating', 'a-mixed', '1', 'unknown', '-', '-'],
    ],
  );
  assert.equal(rest[1].match(/Service hooks\/gone does not exist/g).length, 1);
  assert.match(rest[1], /first.example.com, second.example.com[^]*blocks CREATE of configmaps[^]*Fix: /);
  assert.equal(rest.at(-1), '5 entries: 3 error, 1 unknown, 1 ok.');
  assert.equal(stderr, '');
  assert.match(
    (await cli('by-helm', '--output', 'wide')).stdout,
    /first.example.com,second.example.com +hooks\/gone:443 +Fail/,
  );
});

test('on a terminal it shows progress, fits, and has colour unless NO_COLOR is set', async () => {
  const red = '\u001b[31merror';
  const coloured = await onTerminal(70, '-n hooks');
  assert.ok(coloured.includes(red), coloured);
  assert.match(coloured, /Reading the targets/);
  const plain = await onTerminal(70, '', { NO_COLOR: '1' });
  assert.ok(!plain.includes(red), plain);
  const lines = stripVTControlCharacters(plain.slice(plain.indexOf('VERDICT'))).split('\r\n');
  assert.match(lines.join('\n'), /^error +Validating +a-very-\S*…\S*-name +ServiceMissing$/m);
  assert.deepEqual(
    lines.filter((line) => line.length > 70 && !/^ *\S+$/.test(line)),
    [],
  );
});
