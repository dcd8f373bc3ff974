// A healthy cluster is quiet. Its API server advertises an address that is not this machine's, as a provider's does.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { ADD_ONS } from '../support/add-ons.ts';
import { startApiServer } from '../support/api-server.ts';
import { MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { crdOf } from '../support/crd.ts';
import { runCommands } from '../support/fixes.ts';
import { ca, dns, ip, leaf } from '../support/handmade.ts';
import { whileRequesting } from '../support/load.ts';
import { tlsOf } from '../support/many-servers.ts';
import { attempt, MAIN, until } from '../support/process.ts';
import { addService, startServer } from '../support/stand-ins.ts';

const METRICS_SERVER = 'v1.metrics.k8s.io';
const EKS_METRICS = 'v1.metrics.eks.amazonaws.com';
const BOILERPLATE = { sideEffects: 'None', admissionReviewVersions: ['v1'] };

let server;
let api;
const servers = {};
const root = ca({ from: -1000, until: 3650 });
const caBundle = btoa(root.pem);

async function audit(...args) {
  const { code, stdout, output } = await attempt(process.execPath, [MAIN, 'audit', ...args, '-o', 'json'], {
    env: { KUBECONFIG: api.kubeconfig },
  });
  assert.ok(stdout, output);
  const report = JSON.parse(stdout);
  const findings = report.entries.flatMap(({ name, findings }) => findings.map((finding) => ({ ...finding, name })));
  return { code, ...report, findings, told: findings.map(({ level, reason, name }) => `${level} ${reason} ${name}`) };
}

/** First as its manifest has it, and then with the caBundle. */
async function register(kind, name, { writer, author = writer, labels, annotations }, build) {
  const create = { metadata: { name, labels, annotations }, ...build(author === writer ? caBundle : undefined) };
  await api.must('POST', `${pathOf(kind)}?fieldManager=${author}`, create);
  await api.within().patch(kind, name, build(caBundle), writer);
}

async function startServerOf(name, { life: [from, until], apiService, isOnControlPlane }) {
  const objects = api.within(name);
  const names = apiService?.skipsVerification ? [dns('localhost')] : [dns(`hook.${name}.svc`), ip(127, 0, 0, 1)];
  servers[name] = await startServer(tlsOf(leaf(root, { names, from, until })));
  await objects.create('Namespace', name);
  await addService(objects, 'hook', servers[name], isOnControlPlane ? undefined : 'hook-0');
}

async function install(name, addOn) {
  const { isOnControlPlane, validating, mutating, crd, apiService } = addOn;
  const service = { namespace: name, name: 'hook' };
  const address = isOnControlPlane ? { url: servers[name].url } : { service };
  for (const [kind, entries] of [
    [VALIDATING, validating],
    [MUTATING, mutating],
  ].filter(([, entries]) => entries))
    await register(kind, name, addOn, (caBundle) => ({
      webhooks: Object.entries(entries).map(([name, entry]) => ({
        name,
        clientConfig: { ...address, caBundle },
        ...BOILERPLATE,
        ...entry,
      })),
    }));
  if (crd)
    await register('CustomResourceDefinition', `routes.${crd}`, addOn, (caBundle) => ({
      spec: crdOf('routes', crd, { service, caBundle }).spec,
    }));
  if (!apiService) return;
  const { group, skipsVerification } = apiService;
  const spec = { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 100, service };
  await register('APIService', `v1.${group}`, addOn, (caBundle) => ({
    spec: { ...spec, ...(skipsVerification ? { insecureSkipTLSVerify: true } : { caBundle }) },
  }));
  await until(`${group} to answer`, () => api.must('GET', `/apis/${group}/v1`));
}

const createPod = () =>
  api.must('POST', `${pathOf('Pod', 'default')}?dryRun=All`, {
    metadata: { name: 'probe' },
    spec: { containers: [{ name: 'probe', image: 'probe' }] },
  });

before(async () => {
  // Nothing dials that address, which is one for documentation.
  server = await startApiServer({ flags: { 'advertise-address': '192.0.2.1' } });
  ({ api } = server);
  await api.within('default').create('ServiceAccount', 'default');
  await Promise.all(Object.entries(ADD_ONS).map(([name, addOn]) => startServerOf(name, addOn)));
  await Promise.all(Object.entries(ADD_ONS).map(([name, addOn]) => install(name, addOn)));
  await until('the platforms to be called', async () => {
    const earlier = [servers.eks.connections, servers.gke.connections];
    await createPod();
    return servers.eks.connections > earlier[0] && servers.gke.connections > earlier[1];
  });
});
after(() => server.stop());

test('it finds one real risk, which --ignore accepts', async () => {
  // Only from 1.36 does the condition of an APIService say that its certificate is trusted.
  const isVerified = parseInt((await api.must('GET', '/version')).minor) >= 36;
  const { code, told, findings } = await audit('--probe-urls');
  assert.deepEqual(
    [code, told],
    [0, [...(isVerified ? [] : [`unknown PodUnseen ${EKS_METRICS}`]), `warning SkipsVerification ${METRICS_SERVER}`]],
  );
  assert.match(findings.at(-1).fix, /^It needs a new certificate first, .* serves one for localhost/);
  const accepted = ['--ignore', `SkipsVerification:${METRICS_SERVER}`, '--ignore', `PodUnseen:${EKS_METRICS}`];
  assert.partialDeepStrictEqual(await audit('--fail-on', 'warning', ...accepted), { code: 0, healthy: true });
  assert.ok((await audit('knative', '--expires-within', '30d')).told.includes('warning Expiring knative'));
});

test('it names each controller, and the name under which that writes', async () => {
  const { entries } = await audit();
  const managers = entries.map(
    ({ server, manager, fieldManager }) => `${server.replace(/[/:].*/, '')} ${manager} ${fieldManager}`,
  );
  assert.deepEqual([...new Set(managers)].sort(), [
    '127.0.0.1 controller eks-internal',
    '127.0.0.1 controller null',
    'cert-manager cert-manager null',
    'eks controller eks-internal',
    'gatekeeper controller gatekeeper',
    'istio controller pilot-discovery',
    'knative controller webhook',
    'kyverno controller kyverno',
    'metrics-server unknown null',
    'olm controller olm',
  ]);
});

test("what is the control plane's own is never dialled from elsewhere", async () => {
  const own = await startServer({});
  const webhooks = [
    { name: 'url.example.com', clientConfig: { url: own.url, caBundle }, ...BOILERPLATE },
    {
      name: 'address.example.com',
      clientConfig: { service: { namespace: 'gke', name: 'own' }, caBundle },
      ...BOILERPLATE,
    },
  ];
  await addService(api.within('gke'), 'own', own);
  await api.within().create(VALIDATING, 'uncalled', { webhooks });
  const { told, findings } = await audit('uncalled', '--probe-urls');
  assert.deepEqual([told, own.connections], [['unknown UrlUnseen uncalled', 'unknown PodUnseen uncalled'], 0]);
  for (const { message, fix } of findings) assert.match(`${message} ${fix}`, /^(?!.*probe-urls).*control plane's own/);
});

test('its own calls vouch for it, but not once one has failed', async (t) => {
  assert.deepEqual((await audit('eks')).told, []);
  servers.eks.status = 500;
  t.after(() => (servers.eks.status = 200));
  await createPod();
  assert.deepEqual((await audit('eks')).told, ['unknown UrlUnseen eks']);
  assert.equal((await whileRequesting(createPod, () => audit('eks'))).told[0], 'error CallsFailing eks');
});

test('a webhook on all writes is a warning, its stall is named, and the command frees the Leases', async (t) => {
  const hook = await startServer(tlsOf(leaf(root, { names: [dns('all.olm.svc')], until: 400 })));
  await addService(api.within('olm'), 'all', hook, 'all-0');
  const rules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: ['*'] }];
  const clientConfig = { service: { namespace: 'olm', name: 'all' }, caBundle };
  const path = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
  await api.must('POST', path, { metadata: { name: 'node' } });
  await api.within().create(VALIDATING, 'all', {
    webhooks: [{ name: 'all.example.com', clientConfig, rules, failurePolicy: 'Ignore', ...BOILERPLATE }],
  });
  t.after(() => api.within().delete(VALIDATING, 'all'));
  const renewal = () => ({ metadata: { annotations: { at: String(Date.now()) } } });
  // The API server hangs up in place of a 504, if the timeout comes while it has begun to answer.
  const renew = () =>
    api.send('PATCH', `${path}/node?timeout=1s`, renewal(), 'application/merge-patch+json').then(
      ({ status }) => status,
      (error) => (error.code === 'ECONNRESET' ? 504 : Promise.reject(error)),
    );
  await until('the webhook to see a Lease', async () => (await renew()) === 200 && hook.connections > 0);
  assert.deepEqual((await audit('all')).told, ['warning ReachesSystem all']);

  hook.status = undefined;
  assert.equal(await renew(), 504);
  const { findings } = await whileRequesting(renew, () => audit('all'));
  assert.match(
    findings[0].message,
    /failing now\. That stalls CREATE, UPDATE of all resources for up to 10s.* Lease updates/,
  );
  await runCommands(findings[1].commands, { env: { KUBECONFIG: api.kubeconfig } });
  await until('a Lease to be renewed', async () => (await renew()) === 200);
});

test('when a bundle is wiped, it points at its controller, and advises neither an edit nor webhook-certs', async () => {
  const names = { istio: 'Istio', knative: 'Knative', gatekeeper: 'Gatekeeper', kyverno: 'Kyverno', olm: 'OLM' };
  for (const name of Object.keys(names)) {
    const kind = ADD_ONS[name].validating ? VALIDATING : MUTATING;
    await api.within().patch(kind, name, [{ op: 'remove', path: '/webhooks/0/clientConfig/caBundle' }]);
  }
  const { findings } = await audit(...Object.keys(names));
  assert.deepEqual(findings.map(({ name }) => name).sort(), Object.keys(names).sort());
  for (const { name, reason, fix, commands } of findings) {
    assert.deepEqual([reason, commands], ['BundleMissing', []]);
    assert.match(fix, new RegExp(`^${names[name]} keeps this certificate and caBundle itself(?!.*webhook-certs)`));
  }
});
