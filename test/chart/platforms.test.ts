// What managed clusters and their policies ask of the chart.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  CHART,
  CONFIG_MAP_RULES,
  helmHookOf,
  JOBS_ONLY,
  ofKind,
  podOf,
  render,
  renderError,
} from '../support/charts.ts';
import { makeCa } from '../support/pki.ts';
import { ROOT, run, temporaryFolder } from '../support/process.ts';
import { chartOf, runsOf } from './support.ts';

const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const SERVER = {
  webhook: { image: 'server', serviceAccountName: 'server' },
  webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES }],
};
const EVERY_HOOK = { secret: { deleteOnUninstall: true }, webhookConfiguration: { registerAfterReady: true } };
const specsOf = (objects) => objects.flatMap((object) => podOf(object)?.spec ?? []);

const including = (values, dependency = CHART) =>
  chartOf({
    dependencies: { certs: dependency },
    values: { certs: { library: true }, passed: values },
    template: '{{ include "webhook-certs.resources" (dict "context" $ "values" .Values.passed) }}',
  });

const MODES = {
  'with every hook': (values) => render([SERVER, EVERY_HOOK, { watch: { enabled: true } }, values], { helm: 'helm3' }),
  'through the include, elsewhere and without hooks': (values) =>
    render(
      { passed: values },
      { chart: including({ ...SERVER, namespaceOverride: 'other', hooks: { enabled: false } }) },
    ),
};

for (const [mode, renderWith] of Object.entries(MODES)) {
  test(`${mode}, every pod runs on Linux, and brings its own token`, async () => {
    const specs = specsOf(await renderWith({ nodeSelector: { pool: 'system' } }));
    assert.ok(specs.length >= 3);
    for (const { nodeSelector, automountServiceAccountToken, hostNetwork, volumes, containers } of specs) {
      assert.deepEqual(nodeSelector, { 'kubernetes.io/os': 'linux', pool: 'system' });
      assert.deepEqual([automountServiceAccountToken, hostNetwork], [false, undefined]);
      const mount = containers[0].volumeMounts.find(({ mountPath }) => mountPath === TOKEN_PATH);
      assert.partialDeepStrictEqual(volumes.find(({ name }) => name === mount.name).projected.sources, [
        { serviceAccountToken: { path: 'token' } },
        { configMap: { name: 'kube-root-ca.crt' } },
        { downwardAPI: { items: [{ path: 'namespace' }] } },
      ]);
    }
  });

  test(`${mode}, pods take a runtime class, the node's network and more volumes`, async () => {
    const own = {
      hostNetwork: true,
      volumes: [{ name: 'mine', emptyDir: {} }],
      volumeMounts: [{ name: 'mine', mountPath: `${TOKEN_PATH}/` }],
    };
    const values = { runtimeClassName: 'gvisor', nodeSelector: { 'kubernetes.io/os': '' }, jobs: own, webhook: own };
    const objects = await renderWith(values);
    for (const spec of specsOf(objects)) {
      assert.partialDeepStrictEqual(spec, {
        runtimeClassName: 'gvisor',
        hostNetwork: true,
        dnsPolicy: 'ClusterFirstWithHostNet',
        volumes: own.volumes,
      });
      assert.equal(spec.nodeSelector, undefined);
      const tokens = spec.containers[0].volumeMounts.filter(({ mountPath }) => mountPath.startsWith(TOKEN_PATH));
      assert.deepEqual(tokens, own.volumeMounts);
    }
    for (const { strategy } of ofKind(objects, 'Deployment').map(({ spec }) => spec))
      assert.ok(strategy.type === 'Recreate' || strategy.rollingUpdate.maxUnavailable === 1);
  });
}

test('a webhook with no ServiceAccount gets no token', async () => {
  const [{ volumes }] = specsOf(ofKind(await render(JOBS_ONLY), 'Deployment'));
  assert.doesNotMatch(JSON.stringify(volumes), /serviceAccountToken/);
});

test('configurations take labels and annotations of their own, but not those of an injector', async () => {
  const metadata = {
    labels: { team: 'a' },
    annotations: { 'admissions.enforcer/disabled': 'true', 'cert-manager.io/inject-ca-from': 'none' },
  };
  const rendered = await render({ webhookConfiguration: metadata });
  assert.partialDeepStrictEqual(ofKind(rendered, 'ValidatingWebhookConfiguration'), [{ metadata }]);
  assert.equal(rendered.text.match(/admissions\.enforcer/g).length, 1);
  const [{ data }] = ofKind(await render([EVERY_HOOK, { webhookConfiguration: metadata }]), 'ConfigMap');
  assert.partialDeepStrictEqual(JSON.parse(data['local.json']), [{ metadata }]);
  for (const values of [
    { commonAnnotations: { 'cert-manager.io/inject-ca-from': 'hooks/serving' } },
    { webhookConfiguration: { annotations: { 'service.beta.openshift.io/inject-cabundle': 'true' } } },
  ]) {
    assert.match(await renderError(values), /lets another tool inject the caBundle/);
  }
});

test('a static bundle is not rendered beside any injector', async () => {
  const theirs = { issuer: { type: 'static', caBundle: (await makeCa()).cert }, secret: { name: 'theirs' } };
  for (const [index, [key, value]] of Object.entries({
    'cert-manager.io/inject-ca-from': 'hooks/serving',
    'cert-manager.io/inject-ca-from-secret': 'hooks/ca',
    'cert-manager.io/inject-apiserver-ca': 'true',
    'service.beta.openshift.io/inject-cabundle': 'true',
    'service.alpha.openshift.io/inject-cabundle': 'True',
  }).entries()) {
    const annotations = { [key]: value };
    const values = index % 2 ? { commonAnnotations: annotations } : { webhookConfiguration: { annotations } };
    assert.match(await renderError([theirs, values]), new RegExp(`annotation ${key} lets .* issuer.type static`));
  }
});

test('watch.port moves the port that watch listens on, and all that leads to it', async () => {
  const watch = { enabled: true, port: 18080, podMonitor: { enabled: true } };
  const objects = await render({ watch, jobs: { hostNetwork: true }, networkPolicy: { enabled: true } });
  const ofWatch = objects.filter(({ metadata }) => /-(watch|jobs)/.test(metadata.name));
  const [{ args, ports, readinessProbe }] = specsOf(ofWatch)[0].containers;
  assert.ok(args.includes('--metrics-port=18080'));
  assert.deepEqual([ports, readinessProbe.httpGet.port], [[{ name: 'metrics', containerPort: 18080 }], 'metrics']);
  assert.doesNotMatch(JSON.stringify(ofWatch), /\b8080/);
});

test('with default values, an uninstall runs no hook', async () => {
  const events = (await render()).flatMap((object) => helmHookOf(object) ?? []);
  assert.ok(events.length > 0);
  assert.doesNotMatch(events.join(), /delete/i);
});

test('a Certificate may be read if a value names it, or if an offline render is for a cluster with cert-manager', async () => {
  const readable = async (secret, flags = []) =>
    ofKind(await render({ secret }, { flags }), 'Role')[0]
      .rules.filter(({ resources }) => resources.includes('certificates'))
      .flatMap(({ resourceNames }) => resourceNames);
  assert.deepEqual(await readable({ name: 'tls' }), []);
  assert.deepEqual(await readable({ certManagerCertificate: 'old' }), ['old']);
  assert.deepEqual(await readable({ certManagerCertificate: ['old', '{{ .Release.Name }}-ca'] }), ['old', 'demo-ca']);
  assert.deepEqual(await readable({ certManagerCertificate: ['{{ .Values.nothing }}'] }), []);
  assert.deepEqual(await readable({ name: 'tls' }, ['--api-versions', 'cert-manager.io/v1']), ['tls']);
});

test('every run is told which Certificates were replaced', async () => {
  const told = runsOf(await render({ secret: { certManagerCertificate: ['old', 'old-ca'] } })).map((args) =>
    args.filter((arg) => arg.startsWith('--replaced-certificate')).join(' '),
  );
  assert.deepEqual(new Set(told), new Set(['--replaced-certificate=old --replaced-certificate=old-ca']));
});

test("global.imageRegistry wins over the published registry, and the user's own over both", async () => {
  const cwd = temporaryFolder();
  const chart = join(cwd, 'chart');
  cpSync(CHART, chart, { recursive: true });
  await run(process.execPath, [join(ROOT, 'scripts', 'set-registry.ts'), 'published'], { cwd });
  const global = { imageRegistry: 'mirror' };
  for (const [values, options, registry] of [
    [{}, { chart }, 'published'],
    [{ global }, { chart }, 'mirror'],
    [{ global, image: { registry: 'mine' } }, { chart }, 'mine'],
    [{ global }, { chart: including(SERVER, chart) }, 'mirror'],
    [{}, { chart: including({ ...SERVER, image: { registry: 'parent' } }, chart) }, 'parent'],
  ]) {
    const [{ containers }] = specsOf(ofKind(await render(values, options), 'CronJob'));
    assert.equal(containers[0].image.split('/')[0], registry);
  }
});

test("an uninstall's hooks bring their own account, look nothing up, and get one short try", async () => {
  const objects = await render([EVERY_HOOK, { networkPolicy: { enabled: true } }]);
  for (const event of ['pre-delete', 'post-delete']) {
    const hooks = objects.filter((object) => helmHookOf(object) === event);
    const [{ spec }] = ofKind(hooks, 'Job');
    const { serviceAccountName, activeDeadlineSeconds, containers } = spec.template.spec;
    assert.equal(serviceAccountName, ofKind(hooks, 'ServiceAccount')[0].metadata.name);
    assert.deepEqual([spec.backoffLimit, activeDeadlineSeconds], [0, 60]);
    assert.ok(containers[0].args.includes('--phase=post'));
    assert.partialDeepStrictEqual(ofKind(hooks, 'Role')[0].rules, [{ resources: ['events'], verbs: ['create'] }]);
    assert.equal(ofKind(hooks, 'NetworkPolicy').length, 1);
  }
});

test('no override renames the owner of the registered configurations', async () => {
  const ownerWith = async (values) =>
    ofKind(await render([EVERY_HOOK, values]), 'ValidatingWebhookConfiguration').map(({ metadata }) => metadata.name);
  const [name] = await ownerWith({});
  const overrides = { fullnameOverride: 'a', namespaceOverride: 'b', secret: { name: 'c' }, service: { name: 'd' } };
  assert.deepEqual(await ownerWith(overrides), [name]);
});

test('the release Job gives up on a missing target after 30 s, or hooks.targetWait if that is longer', async () => {
  for (const [targetWait, idle] of [
    ['5s', '30s'],
    ['2m', '120s'],
  ]) {
    const [{ spec }] = ofKind(await render([JOBS_ONLY, { hooks: { targetWait } }]), 'Job').filter(
      (job) => !helmHookOf(job),
    );
    assert.ok(spec.template.spec.containers[0].args.includes(`--target-idle=${idle}`));
    assert.deepEqual(
      spec.podFailurePolicy.rules.map(({ action }) => action),
      ['Ignore'],
    );
  }
});
