import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { dump as stringify } from 'js-yaml';
import {
  CONFIG_MAP_RULES,
  helmHookOf,
  HELMS,
  ofKind,
  parentChart,
  podOf,
  render,
  renderError,
} from '../support/charts.ts';
import { attempt, MAIN, temporaryFolder, VERSION } from '../support/process.ts';

const hook = (more = {}) => ({ name: 'a.example.com', rules: CONFIG_MAP_RULES, ...more });
const EVERYTHING = {
  webhooks: [hook()],
  watch: { enabled: true, podMonitor: { enabled: true }, alerts: { enabled: true } },
  secret: { deleteOnUninstall: true },
  networkPolicy: { enabled: true },
  webhookConfiguration: { registerAfterReady: true },
};
const podsOf = (objects) => objects.map(podOf).filter(Boolean);
const argsOf = (objects, suffix) =>
  podOf(objects.find(({ metadata }) => metadata.name.endsWith(suffix))).spec.containers[0].args;
const identity = ({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`;
const rulesOf = (objects) => objects.flatMap(({ rules = [] }) => rules);
const unnamed = (objects) =>
  [
    ...new Set(
      rulesOf(objects)
        .filter(({ resourceNames }) => !resourceNames?.length)
        .map(({ verbs, resources }) => `${verbs} ${resources}`),
    ),
  ].sort();

test('both Helms render the same, every time, with no Secret and no caBundle', async () => {
  const [first, ...others] = await Promise.all([...HELMS, ...HELMS].map((helm) => render({}, { helm })));
  // They order admission policies and webhook configurations differently.
  const byIdentity = (objects) => objects.toSorted((a, b) => identity(a).localeCompare(identity(b)));
  for (const other of others) assert.deepEqual(byIdentity(other), byIdentity(first));
  assert.deepEqual(ofKind(first, 'Secret'), []);
  assert.doesNotMatch(first.text, /caBundle"?:/);
  const [{ webhooks }] = ofKind(first, 'ValidatingWebhookConfiguration');
  assert.deepEqual(
    [webhooks[0].failurePolicy, webhooks[0].namespaceSelector.matchExpressions[0].values],
    ['Fail', ['hooks', 'kube-system']],
  );
  assert.partialDeepStrictEqual(ofKind(first, 'Service')[0].spec.ports, [{ port: 443, targetPort: 'https' }]);
  assert.deepEqual((await render({ enabled: false })).length, 0);
});

test('only two rights are unnamed, until wider ones are asked for', async () => {
  assert.deepEqual(unnamed(await render(EVERYTHING)), ['create events', 'list endpointslices']);
  const remote = {
    selector: 'a=b',
    namespaceSelector: 'c',
    url: 'https://example.com',
    kubeconfigSecrets: ['fleet/edge'],
  };
  const wide = await render({
    webhooks: [hook()],
    reload: { nudge: true },
    remote,
    rbac: { allowListingSecrets: true },
  });
  assert.deepEqual(unnamed(wide), [
    'create events',
    'get,list secrets',
    'list endpointslices',
    'list namespaces',
    'patch pods',
  ]);
  const elsewhere = ofKind(wide, 'Role').filter(({ metadata }) => metadata.namespace === 'fleet');
  assert.deepEqual(elsewhere[0].rules, [
    { apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: ['edge'] },
  ]);
});

test("the Jobs may only read the user's Secrets", async () => {
  for (const values of [
    { issuer: { type: 'ca', secretName: 'theirs' } },
    { issuer: { type: 'provided' }, secret: { name: 'theirs' } },
  ]) {
    const rules = rulesOf(await render(values)).filter(({ resourceNames }) => resourceNames?.includes('theirs'));
    assert.deepEqual(
      rules.map(({ verbs }) => verbs),
      [['get', 'watch'], ['get']],
    );
  }
});

test('every pod is confined and bounded, and takes the shared settings', async () => {
  const shared = {
    imagePullSecrets: [{ name: 'pull' }],
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    priorityClassName: 'high',
  };
  const env = [{ name: 'HTTPS_PROXY', value: 'http://proxy:3128' }];
  const metadata = {
    podLabels: { team: 'a' },
    podAnnotations: { note: 'b' },
    commonLabels: { all: 'c' },
    commonAnnotations: { all: 'd' },
  };
  const objects = await render({ ...EVERYTHING, ...shared, ...metadata, env });
  assert.equal(podsOf(objects).length, 9);
  for (const pod of podsOf(objects)) {
    const confined = { securityContext: { readOnlyRootFilesystem: true }, env };
    assert.partialDeepStrictEqual(pod.spec, {
      ...shared,
      securityContext: { runAsNonRoot: true },
      containers: [confined],
    });
    assert.partialDeepStrictEqual(pod.metadata, {
      labels: { team: 'a', all: 'c', 'sidecar.istio.io/inject': 'false' },
      annotations: { note: 'b', 'linkerd.io/inject': 'disabled' },
    });
    assert.deepEqual(Object.keys(pod.spec.containers[0].resources), ['limits', 'requests']);
  }
  assert.doesNotMatch(objects.text, /runAsUser|runAsGroup|fsGroup|subPath/);
  for (const object of objects)
    assert.partialDeepStrictEqual(object.metadata, { labels: { all: 'c' }, annotations: { all: 'd' } });
  for (const { spec } of objects.filter(({ kind }) => ['Job', 'CronJob', 'Pod'].includes(kind))) {
    assert.equal((spec.jobTemplate?.spec ?? spec).activeDeadlineSeconds, 285);
  }
});

test("images come from a private registry, and the user's inherits no digest", async () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const values = {
    global: { imageRegistry: 'registry.example.com' },
    image: { digest },
    webhooks: [hook()],
    webhook: { image: { repository: 'mine', tag: '2' } },
  };
  const images = new Set(podsOf(await render(values)).map(({ spec }) => spec.containers[0].image));
  assert.deepEqual(
    images,
    new Set(['registry.example.com/mine:2', `registry.example.com/webhook-certs:${VERSION}@${digest}`]),
  );
});

test('names fit their limits, and no two releases share one', async () => {
  const long = 'a'.repeat(52);
  const releases = [
    [`${long}1`, 'one'],
    [`${long}2`, 'one'],
    [`${long}1`, 'two'],
    ['1.a', 'one'],
    ['1-a', 'one'],
  ];
  const values = [EVERYTHING, { webhookConfiguration: { registerAfterReady: false } }];
  const objects = (
    await Promise.all(releases.map(([release, namespace]) => render(values, { release, namespace })))
  ).flat();
  assert.equal(new Set(objects.map(identity)).size, objects.length);
  for (const { kind, metadata } of objects)
    assert.match(metadata.name, new RegExp(`^[a-z][-a-z0-9]{0,${kind === 'CronJob' ? 50 : 61}}[a-z0-9]$`));
});

function parentWith(aliases, template) {
  const chart = parentChart('examples/parent-chart');
  const dependencies = aliases.map((alias) => ({ name: 'webhook-certs', version: '*', alias }));
  writeFileSync(
    join(chart, 'Chart.yaml'),
    stringify({ apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies }),
  );
  for (const file of ['values.yaml', 'templates/webhook.yaml', 'templates/webhook-certs.yaml'])
    writeFileSync(join(chart, file), '');
  writeFileSync(join(chart, 'templates/deployment.yaml'), template);
  return chart;
}

for (const helm of HELMS) {
  test(`${helm}: aliased twice, each has its own objects and named templates`, async () => {
    const each = (alias) => `  {{- include "webhook-certs.volume" .Subcharts.${alias} | nindent 2 }}\n`;
    const chart = parentWith(
      ['first', 'secondOne'],
      `kind: Proof\napiVersion: v1\nmetadata: {name: proof}\nvolumes:\n${each('first')}${each('secondOne')}`,
    );
    const valuesOf = (name) => ({
      service: { name: `{{ .Release.Name }}-${name}` },
      targets: { mutatingWebhooks: [name] },
    });
    const objects = await render(
      { global: { theirs: 1 }, first: valuesOf('a'), secondOne: valuesOf('b') },
      { helm, chart },
    );
    assert.equal(new Set(objects.map(identity)).size, objects.length);
    assert.deepEqual(
      [
        ofKind(objects, 'CronJob').length,
        ofKind(objects, 'Service'),
        ofKind(objects, 'Deployment').map(({ metadata }) => metadata.labels['app.kubernetes.io/component']),
      ],
      [2, [], ['watch', 'watch']],
    );
    const { volumes } = ofKind(objects, 'Proof')[0];
    assert.equal(new Set(volumes.flatMap(({ name, secret }) => [name, secret.secretName])).size, 4);
    assert.ok(argsOf(objects, 'first-renew').includes('--service=demo-a'));
  });

  test(`${helm}: a named template fails on any other context`, async () => {
    for (const context of ['.', '.Values', '.Subcharts.typo', '(list . "/path")']) {
      const chart = parentWith(['certs'], `{{ include "webhook-certs.clientConfig" ${context} }}`);
      assert.match(
        await renderError({ certs: { service: { name: 'a' }, targets: { crds: ['b'] } } }, { helm, chart }),
        /its templates take its own context/,
      );
    }
  });
}

test("a user's text stays text, and the program takes every command line that the chart makes", async () => {
  const text = 'a: b\n- "c" #{{ fail }} $(HOME)';
  const objects = await render({
    ...EVERYTHING,
    podAnnotations: { text },
    rotation: { ca: text, certificate: 20301231, leaked: true },
    certificate: { dnsNames: ['*.example.com'], ipAddresses: ['::1'] },
    secret: { name: 'true', caName: '1e3', extraKeys: { certificate: ['a'], privateKey: ['b'], ca: ['c'] } },
    reload: { probe: false, nudge: true, grace: '5s', restart: { statefulSets: ['null'] } },
    remote: { kubeconfigSecrets: ['a/b'], url: 'https://[2001:db8::1]:8443', targets: { crds: ['a.b.c'] } },
  });
  assert.partialDeepStrictEqual(argsOf(objects, '-renew'), [
    `--ca-rotation-token=${text.replace('$', () => '$$')}`,
    '--cert-rotation-token=20301231',
  ]);
  assert.equal(podOf(ofKind(objects, 'Deployment')[0]).metadata.annotations.text, text);
  const env = { KUBECONFIG: '', HOME: temporaryFolder(), KUBERNETES_SERVICE_HOST: '' };
  for (const { spec } of podsOf(objects)) {
    assert.match(
      (await attempt(process.execPath, [MAIN, ...spec.containers[0].args], { env })).stderr,
      /No kubeconfig found|Mount the serving Secret/,
    );
  }
});

test("every hook also carries Argo CD's annotations, and its rights come first", async () => {
  const phases = {
    'pre-install,pre-upgrade,pre-rollback': 'PreSync',
    'post-install,post-upgrade,post-rollback': 'PostSync',
    'pre-delete': 'PreDelete',
    'post-delete': 'PostDelete',
    test: 'Skip',
  };
  const objects = await render(
    { ...EVERYTHING, jobs: { argoSyncWave: 3 }, hooks: { skipWhenUnchanged: true } },
    { flags: ['--is-upgrade'] },
  );
  const hooks = objects.filter((object) => helmHookOf(object) && !object.kind.includes('AdmissionPolicy'));
  assert.deepEqual(new Set(hooks.map(helmHookOf)), new Set(Object.keys(phases)));
  for (const {
    kind,
    metadata: { annotations },
  } of hooks) {
    assert.equal(annotations['argocd.argoproj.io/hook'], phases[annotations['helm.sh/hook']]);
    // Within a wave, Argo CD applies accounts, roles and NetworkPolicies before Jobs.
    const isRight = !['Job', 'Pod'].includes(kind);
    assert.equal(annotations['argocd.argoproj.io/sync-wave'], isRight ? '-10' : annotations['helm.sh/hook-weight']);
    if (isRight) assert.equal(annotations['helm.sh/hook-weight'], '-20');
  }
  const [{ metadata, spec }] = ofKind(objects, 'Job').filter((job) => !helmHookOf(job));
  assert.partialDeepStrictEqual(metadata.annotations, {
    'argocd.argoproj.io/hook': 'Sync',
    'argocd.argoproj.io/sync-wave': '3',
  });
  assert.equal(spec.ttlSecondsAfterFinished, undefined);
});
