// The API server is the judge: each set-up gets real requests, and then `audit` must say the same. At the end
// each broken one gets the printed commands, or has its advice followed by hand, and then requests must pass.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { load as parse } from 'js-yaml';
import { kubeconfigOf, untilAllowed } from '../support/accounts.ts';
import { inlineCluster, kubeconfigText, writeFile } from '../support/api-server.ts';
import { MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { CONFIG_MAP_RULES, IMAGE_NAME } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { runCommands } from '../support/fixes.ts';
import { openLaptop } from '../support/laptop.ts';
import { whileRequesting } from '../support/load.ts';
import { createNamespace, removeNamespace, startServers, storeServers } from '../support/many-servers.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, MAIN, randomName, ROOT, until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';
import { routeCases } from '../support/route-cases.ts';
import { testIncidents } from './audit/incidents.ts';

const namespace = randomName('audit');
const objects = api.within(namespace);
const { servers, portOf, ...cases } = routeCases(namespace);
const groupOf = ({ name, kind }) => `${name}.${kind.toLowerCase()}.${namespace}.example.com`;
const clusterWide = [];

const PODS = {
  a: { labels: { pair: 'yes', aOrUnready: 'yes' }, ports: [{ name: 'https', containerPort: portOf.good }] },
  b: { labels: { pair: 'yes' }, ports: [{ name: 'https', containerPort: portOf.good }] },
  unready: { labels: { unready: 'yes', aOrUnready: 'yes' } },
  leaving: { labels: { leaving: 'yes' } },
  node: { labels: { onNode: 'yes' }, hostNetwork: true },
};

async function createClusterWide(kind, name, object) {
  await objects.create(kind, name, object);
  clusterWide.push([kind, name]);
}

const addressOf = async (pod) => (await objects.get('Pod', pod)).status.podIP;

async function createService({ name, server, service, endpoints }) {
  const selector = endpoints ? undefined : { pair: 'yes' };
  const ports = [{ port: 443, targetPort: portOf[server] }];
  await objects.create('Service', name, { spec: { selector, ports, ...service } });
  if (!endpoints) return;
  await objects.create('EndpointSlice', name, {
    metadata: { labels: { 'kubernetes.io/service-name': name } },
    addressType: 'IPv4',
    ports: [{ name: endpoints.name, port: portOf[endpoints.port] }],
    endpoints: [{ addresses: [await addressOf('a')] }],
  });
}

function clientConfigOf({ name, port, bundle, clientConfig = { service: { namespace, name, port } } }) {
  return { ...clientConfig, caBundle: btoa(bundle) };
}

const webhookOf = (kind) => (each) => ({
  name: `${each.name}.example.com`,
  clientConfig: clientConfigOf(each),
  failurePolicy: each.failurePolicy,
  timeoutSeconds: each.timeoutSeconds ?? 30,
  rules: CONFIG_MAP_RULES,
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
  objectSelector: { matchLabels: { [kind]: each.name } },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
});

function createCrd(each) {
  const { kind, metadata, spec } = crdOf('items', groupOf(each), clientConfigOf(each));
  if (each.hasOneVersion) spec.versions.pop();
  return createClusterWide(kind, metadata.name, { spec });
}

/** Each makes one request, and gives the `pod` that took it or the `failure`. */
const admit = (kind) => async (each) => {
  const metadata = { name: 'probe', labels: { [kind]: each.name } };
  const { status, headers, body } = await api.send('POST', `${pathOf('ConfigMap', namespace)}?dryRun=All`, {
    metadata,
  });
  const pod = /pod=(\w+)/.exec(headers.warning ?? '')?.[1];
  return status === 201 ? { pod, failure: pod ? undefined : 'skipped' } : { failure: body.message };
};

async function convert(each) {
  const apiVersion = `${groupOf(each)}/${each.hasOneVersion ? 'v1' : 'v2'}`;
  const item = { apiVersion, kind: 'Item', metadata: { name: 'probe' } };
  const { status, body } = await api.send('POST', `/apis/${apiVersion}/items?dryRun=All`, item);
  return status === 201 ? { pod: body.pod ?? 'none' } : { failure: body.message ?? body };
}

async function aggregate(each) {
  const { status, body } = await api.send('GET', `/apis/${groupOf(each)}/v1`);
  if (status === 200) return { pod: body.pod };
  const { conditions } = (await objects.get('APIService', `v1.${groupOf(each)}`)).status;
  return { failure: `${body.message ?? body} ${conditions[0].message}` };
}

/** Sends requests until one fails or every pod was reached. The API server's caches may be behind at first. */
function confirm({ name, fails, pods }, request) {
  return until(`the API server to agree on ${name}`, async () => {
    const reached = new Set();
    for (let count = 0; count < 100; count++) {
      const { pod, failure } = await request();
      if (failure) return !assert.match(failure, fails ?? /^$/);
      reached.add(pod);
      if (!fails && count >= 5 && reached.size >= pods.length) return !assert.deepEqual(reached, new Set(pods));
    }
    return false;
  });
}

const REQUESTS = { validating: admit('validating'), mutating: admit('mutating'), crd: convert, apiService: aggregate };
const ENTRY_KEYS = {
  validating: ({ name }) => `${VALIDATING} ${namespace} ${name}.example.com`,
  mutating: ({ name }) => `${MUTATING} ${namespace} ${name}.example.com`,
  crd: (each) => `CustomResourceDefinition items.${groupOf(each)} conversion`,
  apiService: (each) => `APIService v1.${groupOf(each)} service`,
};
const LASTING_KINDS = ['validating', 'mutating', 'crd'];
const LASTING_NAMES = [namespace, ...cases.crd.map((each) => `items.${groupOf(each)}`)];

/** `instead` gives the outcome of a case that this audit cannot see as the others do. */
function assertVerdicts({ entries }, kinds, instead = () => undefined) {
  const outcome = ({ verdict, reason }) => [verdict, reason].join(' ').trim();
  const found = Object.fromEntries(
    entries.map(({ kind, name, entry, verdict, findings }) => [
      `${kind} ${name} ${entry}`,
      outcome({ verdict, reason: findings[0]?.reason }),
    ]),
  );
  const expected = kinds.flatMap((kind) =>
    cases[kind].map((each) => [ENTRY_KEYS[kind](each), instead(each) ?? outcome(each)]),
  );
  const differing = expected.filter(([key, wanted]) => (found[key] ?? 'not listed') !== wanted);
  assert.deepEqual(
    differing.map(([key, wanted]) => `${key}: ${found[key]}, not ${wanted}`),
    [],
  );
}

async function audit(args, cli = (all) => attempt(process.execPath, [MAIN, ...all])) {
  const { code, stdout, output } = await cli(['audit', '--output', 'json', ...args]);
  assert.ok(stdout, output);
  return { code, ...JSON.parse(stdout) };
}

/** An address that is no pod's is not dialled from there, so only calls can vouch for `no-selector`. */
function auditFrom(laptop, args) {
  const call = () => REQUESTS.validating({ name: 'no-selector' });
  return whileRequesting(call, () => audit(args, (all) => laptop.cli(all, attempt)));
}

const isExternal = ({ clientConfig, service }) => clientConfig !== undefined || service?.type === 'ExternalName';
/** For an audit with -n, and without --probe-urls. */
const withoutUrls = (each) => (each.clientConfig ? 'not listed' : isExternal(each) ? 'unknown UrlUnseen' : undefined);

/** An account with the example roles. That for port-forward holds only in our namespace. */
async function accountWith(name, ...examples) {
  await objects.create('ServiceAccount', name);
  for (const example of examples) {
    const { rules } = parse(readFileSync(join(ROOT, 'examples/rbac', `${example}.yaml`), 'utf8'));
    const role = `${namespace}-${name}-${example}`;
    const binding = {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    };
    await createClusterWide('ClusterRole', role, { rules });
    await (example === 'audit'
      ? createClusterWide('ClusterRoleBinding', role, binding)
      : objects.create('RoleBinding', role, binding));
    const [{ apiGroups, resources }] = rules;
    const [resource, subresource] = resources[0].split('/');
    await untilAllowed(api, namespace, name, { namespace, verb: 'get', group: apiGroups[0], resource, subresource });
  }
  return ['--kubeconfig', await kubeconfigOf(api, namespace, name)];
}

before(async () => {
  await createNamespace(api, namespace, { tier: 'system' });
  await storeServers(objects, servers);
  for (const [name, pod] of Object.entries(PODS))
    await startServers(objects, name, { ...pod, readyPort: portOf.ready });
  await until('the pods', async () => {
    const pods = await objects.list('Pod');
    return pods.every(
      ({ metadata, status }) => status.containerStatuses[0][metadata.name === 'unready' ? 'started' : 'ready'],
    );
  });
  await objects.delete('Pod', 'leaving');
  const withService = Object.values(cases)
    .flat()
    .filter(({ service, clientConfig }) => service !== null && !clientConfig);
  for (const each of new Map(withService.map((each) => [each.name, each])).values()) await createService(each);
  await createClusterWide(VALIDATING, namespace, { webhooks: cases.validating.map(webhookOf('validating')) });
  await createClusterWide(MUTATING, namespace, { webhooks: cases.mutating.map(webhookOf('mutating')) });
  for (const each of cases.crd) await createCrd(each);
  // Those that work come first: a Service that kube-proxy has not learnt of yet would also refuse a connection.
  const all = LASTING_KINDS.flatMap((kind) => cases[kind]);
  for (const each of [...all.filter(({ fails }) => !fails), ...all.filter(({ fails }) => fails)])
    await confirm(each, () => REQUESTS[each.kind](each));
});

after(async () => {
  for (const [kind, name] of clusterWide) await api.send('DELETE', pathOf(kind, undefined, name));
  await removeNamespace(api, namespace);
});

test('on the node, each verdict on admission and conversion is that of the API server', async () => {
  const handshakes = async () =>
    (await api.must('GET', `${pathOf('Pod', namespace, `a:${portOf.ready}`)}/proxy/handshakes`))[
      `sound.${namespace}.svc`
    ];
  const earlier = await handshakes();
  const report = await audit([...LASTING_NAMES, '--probe-urls']);
  assertVerdicts(report, LASTING_KINDS);
  assert.partialDeepStrictEqual(report, { code: 1, healthy: false });
  assert.equal(await handshakes(), earlier + 1, 'three entries call this name');

  const findingOf = (entry) => report.entries.find((each) => each.entry === `${entry}.example.com`).findings[0];
  assert.match(findingOf('stale-pod').message, /^Pod b \(1 of 2\): .*unknown authority.* blocks CREATE of configmaps/);
  assert.match(findingOf('stale-pod').fix, new RegExp(`kubectl -n ${namespace} delete pod b"`));
  assert.match(findingOf('ignored').message, /skips the webhook without a word/);
  assert.match(findingOf('expiring-ca').message, /its CA expires in 10d/);
  assert.deepEqual(
    report.entries.flatMap(({ findings }) => findings).filter(({ fix }) => !fix),
    [],
  );
});

/** Without the sentence on earlier failures, since a call may have failed while the pods started. */
const untestedIn = ({ untested }) => untested.filter((each) => !/^Whether calls of .* still fail/.test(each));

test('from a laptop, with the example roles, it says the same where it can, and only reads', async (t) => {
  const laptop = await openLaptop(t, api);
  const rights = await accountWith('laptop', 'audit', 'audit-port-forward');
  const report = await auditFrom(laptop, ['--namespace', namespace, ...rights]);
  const isUnseen = ({ name, needsAddresses }) => needsAddresses && name !== 'no-selector';
  assertVerdicts(report, LASTING_KINDS, (each) => (isUnseen(each) ? 'unknown PodUnseen' : withoutUrls(each)));
  assert.deepEqual(untestedIn(report), []);

  const requests = new Release(undefined, namespace).audit().filter(({ user }) => user.username.endsWith(':laptop'));
  const distinct = (part) => [...new Set(requests.map(part))].sort();
  assert.deepEqual(
    distinct(({ verb }) => verb),
    ['get', 'list'],
  );
  assert.deepEqual(
    requests.filter(
      ({ objectRef, responseStatus }) => objectRef?.resource === 'secrets' || responseStatus.code === 403,
    ),
    [],
  );
});

test('a port-forward that is cut or stalls is not blamed on the server', async (t) => {
  const [laptop, ca] = [await openLaptop(t, api), await makeCa()];
  await laptop.setFirewall('reject with tcp reset');
  const serving = await makeLeaf(ca, [laptop.gateway]);
  const name = `${namespace}-tunnel`;
  await createClusterWide(VALIDATING, name, {
    webhooks: [{ ...webhookOf('none')(cases.validating[0]), name: 'tunnel.example.com', timeoutSeconds: 1 }],
  });
  async function outcomeWith(relay) {
    const proxy = await startProxy(t, api, serving, laptop.gateway);
    proxy.relayTunnels(relay);
    const cluster = inlineCluster({ server: `https://${laptop.gateway}:${proxy.port}`, ca: ca.cert });
    const flags = ['--kubeconfig', writeFile(kubeconfigText(cluster, { token: api.token }))];
    const [{ verdict, findings }] = (await audit([name, ...flags], (args) => laptop.cli(args, attempt))).entries;
    return `${verdict} ${findings[0]?.message ?? ''}`;
  }
  const [cut, stalled, slow] = await Promise.all([
    outcomeWith((client) => client.once('data', () => client.destroy())),
    outcomeWith((client) => client.resume()),
    outcomeWith((client, onward) => {
      client.pipe(onward);
      onward.on('data', (data) => setTimeout(() => client.write(data), 1500));
    }),
  ]);
  assert.match(cut, /^unknown .*by port-forward: it was cut/);
  assert.match(stalled, /^unknown .*by port-forward: it is too slow/);
  assert.equal(slow, 'ok ');
});

test('with no right to port-forward, a pod sees all, and a laptop names the right', async (t) => {
  const rights = await accountWith('reader', 'audit');
  const container = { name: 'audit', image: IMAGE_NAME, args: ['audit', '--namespace', namespace, '--output', 'json'] };
  await objects.create('Pod', 'audit', {
    spec: { serviceAccountName: 'reader', restartPolicy: 'Never', containers: [container] },
  });

  const laptop = await openLaptop(t, api);
  const { entries } = await auditFrom(laptop, [namespace, ...rights]);
  assert.deepEqual(
    entries.filter(({ verdict }) => verdict === 'ok').map(({ entry }) => entry),
    ['no-selector.example.com'],
  );
  const entryOf = (name) => entries.find(({ entry }) => entry === `${name}.example.com`);
  assert.equal(entryOf('sound').verdict, 'unknown');
  assert.match(entryOf('sound').findings[0].message, /"get" and "create" on pods\/portforward in namespace/);
  for (const name of ['wrong-port', 'no-pod', 'placeholder', 'expired-ca'])
    assert.equal(entryOf(name).verdict, 'error', name);

  await until('the audit in a pod', async () => (await objects.get('Pod', 'audit')).status.phase === 'Failed');
  const log = await api.must('GET', `${pathOf('Pod', namespace, 'audit')}/log`);
  assertVerdicts(JSON.parse(log), LASTING_KINDS, withoutUrls);
  assert.match(
    untestedIn(JSON.parse(log)).join('\n'),
    /^Whether the control plane can reach .*pods\/proxy in [\w-]+\.$/,
  );
});

test('a webhook is said to block its own pods exactly when the API server would ask it about one', async () => {
  const [sound] = cases.validating;
  const exempting = (key, value) => ({ matchExpressions: [{ key, operator: 'NotIn', values: [value] }] });
  const inNamespace = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  const scopes = {
    blocking: {},
    'by-namespace': { namespaceSelector: { ...inNamespace, ...exempting('tier', 'system') } },
    // The Service does not select by this label, so only the pod itself shows it.
    'by-pod': { objectSelector: exempting('exempt', 'yes') },
  };
  for (const pod of ['a', 'b']) await objects.patch('Pod', pod, { metadata: { labels: { exempt: 'yes' } } });
  const rules = [{ ...CONFIG_MAP_RULES[0], resources: ['pods'] }];
  const webhooks = Object.entries(scopes).map(([name, scope]) => ({
    ...webhookOf('any')(sound),
    name: `${name}.example.com`,
    rules,
    objectSelector: {},
    ...scope,
  }));
  const name = `${namespace}-pods`;
  const { metadata, spec } = await objects.get('Pod', 'a');
  const isAsked = async () => {
    const pod = { metadata: { name: 'again', labels: metadata.labels }, spec };
    return (
      (await api.send('POST', `${pathOf('Pod', namespace)}?dryRun=All`, pod)).headers.warning?.includes('pod=') === true
    );
  };
  await createClusterWide(VALIDATING, name, { webhooks });
  await until('the webhook to be asked', isAsked);
  const { code, entries } = await audit([name]);
  assert.equal(code, 0);
  assert.deepEqual(
    entries.map(({ entry, verdict, findings }) => [entry, verdict, findings[0]?.reason]),
    [
      ['blocking.example.com', 'warning', 'SelfBlocking'],
      ['by-namespace.example.com', 'ok', undefined],
      ['by-pod.example.com', 'ok', undefined],
    ],
  );
  assert.equal((await audit([name, '--fail-on', 'warning'])).code, 1);
  await objects.patch(VALIDATING, name, [{ op: 'remove', path: '/webhooks/0' }]);
  await until('the others not to be asked', async () => !(await isAsked()));
});

testIncidents();

const API_NAMES = cases.apiService.map((each) => `v1.${groupOf(each)}`);

// A broken APIService holds up discovery for the whole cluster, so these come last.
test('so is each verdict on aggregation, and on a webhook behind the API server itself', async () => {
  const [sound] = cases.apiService;
  const service = { namespace: 'default', name: 'kubernetes', path: `/apis/${groupOf(sound)}/v1/reviews` };
  const looping = { ...sound, name: 'loopback', bundle: '', clientConfig: { service } };
  await createClusterWide(VALIDATING, `${namespace}-loopback`, { webhooks: [webhookOf('validating')(looping)] });
  for (const each of cases.apiService) {
    const spec = { group: groupOf(each), version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
    await createClusterWide('APIService', `v1.${groupOf(each)}`, {
      spec: { ...spec, ...clientConfigOf(each), insecureSkipTLSVerify: each.skipsVerification },
    });
  }
  await Promise.all(cases.apiService.map((each) => confirm(each, () => aggregate(each))));
  await confirm(looping, () => REQUESTS.validating(looping));
  const report = await audit([...API_NAMES, `${namespace}-loopback`]);
  assertVerdicts(report, ['apiService']);
  assert.equal(report.entries.find(({ entry }) => entry === 'loopback.example.com').verdict, 'ok');
});

function patchEntry(each, fields) {
  const place = cases[each.kind].indexOf(each);
  const [kind, name, pointer] = {
    validating: [VALIDATING, namespace, `/webhooks/${place}/clientConfig`],
    mutating: [MUTATING, namespace, `/webhooks/${place}/clientConfig`],
    crd: ['CustomResourceDefinition', `items.${groupOf(each)}`, '/spec/conversion/webhook/clientConfig'],
    apiService: ['APIService', `v1.${groupOf(each)}`, '/spec'],
  }[each.kind];
  const operations = Object.entries(fields).map(([key, value]) => ({ op: 'add', path: `${pointer}/${key}`, value }));
  return objects.patch(kind, name, operations);
}

const mendPort = (pod, port, like) =>
  api.must('GET', `${pathOf('Pod', namespace, `${pod}:${portOf.control}`)}/proxy/mend?port=${port}&like=${like}`);

/** What a person would do, by the keys of a case's `byHand`. */
const BY_HAND = {
  server: ({ server }) => Promise.all(['a', 'b', 'node'].map((pod) => mendPort(pod, portOf[server], portOf.good))),
  ready: () => mendPort('unready', portOf.ready, portOf.control),
  ca: (each, pem) => patchEntry(each, { caBundle: btoa(`${each.bundle}\n${pem}`) }),
  config: patchEntry,
  service: ({ name }, spec) => objects.patch('Service', name, { spec }),
  slice: ({ name }) => objects.patch('EndpointSlice', name, [{ op: 'add', path: '/ports/0/name', value: '' }]),
  async newService({ name, server }) {
    await api.send('DELETE', pathOf('Service', namespace, name));
    await createService({ name, server });
  },
};

test('after the commands, or the advice where there are none, every broken set-up passes requests', async () => {
  const { entries } = await audit([...LASTING_NAMES, ...API_NAMES, '--probe-urls']);
  const broken = Object.values(cases)
    .flat()
    .filter(({ fails }) => fails);
  for (const each of broken) {
    const key = ENTRY_KEYS[each.kind](each);
    const [{ fix, commands }] = entries.find(({ kind, name, entry }) => `${kind} ${name} ${entry}` === key).findings;
    assert.equal(commands.length > 0, !each.byHand, `${key}: ${fix} ${commands}`);
    if (each.byHand) assert.match(fix, each.advice, key);
    await runCommands(commands);
    for (const [step, value] of Object.entries(each.byHand ?? {})) await BY_HAND[step](each, value);
  }
  // The API server would check them again only after up to 30 s.
  for (const name of API_NAMES) await objects.patch('APIService', name, { metadata: { labels: { mended: 'yes' } } });
  const passes = async (each) => {
    for (let count = 0; count < 10; count++) assert.equal((await REQUESTS[each.kind](each)).failure, undefined);
    return true;
  };
  for (const each of broken) await until(`requests to pass at ${each.kind} ${each.name}`, () => passes(each));
});
