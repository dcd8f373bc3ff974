import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { Client } from '../../src/kube/client.ts';
import { Deadline } from '../../src/kube/deadline.ts';
import { loadAccess } from '../../src/kube/config/kubeconfig.ts';
import { nudgePod, readWorkload, restartWorkload } from '../../src/cluster/pods/workloads.ts';
import { encode, MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { CHART, HELM_ENV } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { apply, CAN_SERVE_POLICIES, PolicyRelease, startPolicyServer } from '../support/policies.ts';
import { attempt } from '../support/process.ts';
import { startStampingWebhook } from '../support/stamping-webhook.ts';
import { sharedApi } from '../support/subject.ts';

const CRD = 'CustomResourceDefinition';
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const POD = { containers: [{ name: 'main', image: 'example.test/server' }], automountServiceAccountToken: false };
const set = (path, value) => [{ op: 'add', path, value }];

async function whereItIsNotServed() {
  test('true says why it cannot be had', async () => {
    const flags = ['--dry-run=server', '--kubeconfig', sharedApi.kubeconfig, '--set', 'admissionPolicies.guard=true'];
    const { stderr } = await attempt('helm4', ['install', 'dry', CHART, ...flags], { env: HELM_ENV });
    assert.match(stderr, /guard is true, but this cluster does not serve ValidatingAdmissionPolicy/);
  });
}

async function whereItIsServed() {
  const { api, stop } = await startPolicyServer();
  after(stop);

  /** Every right that the chart can grant, but for registering. */
  const valuesOf = ({ name }) => ({
    targets: {
      mutatingWebhooks: [name],
      crds: [`things.${name}.test`],
      apiServices: [`v1.api.${name}.test`],
    },
    secret: { deleteOnUninstall: true },
    reload: { nudge: true, restart: { deployments: ['web'], statefulSets: ['web'], daemonSets: ['web'] } },
  });
  const release = await PolicyRelease.create(api, valuesOf);
  const { name, objects, service } = release;
  const [crdName, apiServiceName] = [`things.${name}.test`, `v1.api.${name}.test`];

  const entries = Array.from({ length: 100 }, (_, index) => release.webhook(`w${index}`));
  await objects.create(MUTATING, name, {
    metadata: { labels: { team: 'a' }, annotations: { note: 'a' } },
    webhooks: entries,
  });
  const crd = crdOf('things', `${name}.test`, { service });
  const fields = Array.from({ length: 100 }, (_, index) => [
    `f${index}`,
    { type: 'string', description: 'x'.repeat(2500) },
  ]);
  crd.spec.versions[0].schema.openAPIV3Schema.properties = Object.fromEntries(fields);
  assert.ok(JSON.stringify(crd).length > 500_000);
  await objects.create(CRD, crdName, crd);
  const priorities = { groupPriorityMinimum: 100, versionPriority: 100 };
  await objects.create('APIService', apiServiceName, {
    spec: { group: `api.${name}.test`, version: 'v1', service, ...priorities },
  });
  await objects.create('ServiceAccount', 'default');
  await objects.create('Pod', 'web-0', { spec: POD });
  for (const kind of WORKLOADS) {
    const template = { metadata: { labels: { app: 'web' } }, spec: POD };
    await objects.create(kind, 'web', { spec: { selector: { matchLabels: { app: 'web' } }, template } });
  }
  await release.install();
  const [account, hookAccount, cleanupAccount] = await Promise.all(
    ['-post', '-pre', '-cleanup'].map(release.accountOf),
  );

  const patchAs = (client, kind, target, patch) =>
    client.send(
      'PATCH',
      `${pathOf(kind, name, target)}?dryRun=All`,
      patch,
      `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`,
    );

  /** The guard, and not RBAC or validation, must be what says no. */
  function assertDenied({ status, body }, what) {
    assert.equal(status, 403, `${JSON.stringify(what)}: ${body.message}`);
    assert.match(body.message, /ValidatingAdmissionPolicy .* denied request: webhook-certs ma/, JSON.stringify(what));
  }

  async function assertPatchesDenied(kind, target, patches) {
    for (const patch of patches) {
      assertDenied(await patchAs(account, kind, target, patch), patch);
    }
    assertDenied(await patchAs(hookAccount, kind, target, patches[0]), 'the pre hook');
    assert.equal((await patchAs(api, kind, target, patches[0])).status, 200, 'others are not held back');
  }

  const METADATA = [
    { metadata: { annotations: { 'meta.helm.sh/release-name': 'other' } } },
    { metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'a/b' } } },
    { metadata: { finalizers: ['example.test/hold'] } },
    { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name: 'gone', uid: 'gone' }] } },
    { metadata: { annotations: { 'service.beta.openshift.io/inject-cabundle': 'true' } } },
    { metadata: { annotations: { 'webhook-certs/registered-for': 'a/b' } } },
  ];

  test('of a webhook configuration, nothing but caBundles can be changed', async () => {
    for (const [kind, last] of [
      [MUTATING, 99],
      [VALIDATING, 0],
    ]) {
      const entry = `/webhooks/${last}`;
      await assertPatchesDenied(kind, name, [
        ...METADATA,
        set(`${entry}/failurePolicy`, 'Ignore'),
        set(`${entry}/rules/0/resources`, ['secrets']),
        set(`${entry}/namespaceSelector`, {}),
        set(`${entry}/matchConditions`, [{ name: 'off', expression: 'false' }]),
        set(`${entry}/clientConfig/service/name`, 'other'),
        set(`${entry}/clientConfig`, { url: 'https://other.test/' }),
        set('/webhooks/-', release.webhook('more')),
        [{ op: 'remove', path: `${entry}/rules` }],
        [{ op: 'remove', path: entry }],
      ]);
    }
    await assertPatchesDenied(MUTATING, name, [
      [{ op: 'move', from: '/webhooks/0', path: '/webhooks/1' }],
      { metadata: { labels: { team: 'b' } } },
      { metadata: { labels: null } },
      { metadata: { annotations: null } },
    ]);
  });

  test('nor of a CRD or an APIService', async () => {
    await assertPatchesDenied(CRD, crdName, [
      METADATA[0],
      set('/spec/conversion/webhook/clientConfig/service/name', 'other'),
      set('/spec/conversion', { strategy: 'None' }),
      set('/spec/versions/1/schema/openAPIV3Schema/properties/f99/type', 'integer'),
    ]);
    await assertPatchesDenied('APIService', apiServiceName, [
      METADATA[0],
      { spec: { service: { name: 'other' } } },
      { spec: { groupPriorityMinimum: 20000 } },
      { spec: { caBundle: null, insecureSkipTLSVerify: true } },
    ]);
  });

  test('their ServiceAccount takes nothing but the summary', async () => {
    const own = (await objects.list('ServiceAccount')).map(({ metadata }) => metadata.name);
    const [ours] = own.filter((each) => each.endsWith('-webhook-certs'));
    for (const patch of [
      ...METADATA,
      { metadata: { annotations: { 'eks.amazonaws.com/role-arn': 'other' } } },
      { imagePullSecrets: [{ name: 'other' }] },
      { secrets: [{ name: 'other' }] },
      { automountServiceAccountToken: true },
    ]) {
      assertDenied(await patchAs(account, 'ServiceAccount', ours, patch), patch);
    }
    const key = `webhook-certs/summary-${hash('sha256', 'tls').slice(0, 8)}`;
    const summary = await patchAs(account, 'ServiceAccount', ours, { metadata: { annotations: { [key]: '{}' } } });
    assert.equal(summary.status, 200, summary.body.message);
  });

  test('pods and workloads take nothing but our annotations', async () => {
    await assertPatchesDenied('Pod', 'web-0', [...METADATA, set('/spec/containers/0/image', 'example.test/other')]);
    for (const kind of WORKLOADS) {
      await assertPatchesDenied(kind, 'web', [
        ...METADATA,
        set('/spec/template/spec/containers/0/image', 'example.test/other'),
        set('/spec/template/spec/serviceAccountName', 'other'),
        set('/spec/template/metadata/labels/other', 'a'),
        set('/spec/template/metadata/annotations', { 'sidecar.example.test/inject': 'true' }),
        set('/spec/minReadySeconds', 5),
      ]);
    }
  });

  test('the writes of a nudge and of a restart pass', async () => {
    const client = new Client(loadAccess(account.kubeconfig), {
      requestTimeout: 60_000,
      attempts: 1,
      deadline: new Deadline(Infinity),
    });
    await nudgePod(client, name, 'web-0', 0);
    assert.deepEqual(Object.keys((await objects.get('Pod', 'web-0')).metadata.annotations), [
      'webhook-certs/nudged-at',
    ]);
    for (const kind of WORKLOADS) {
      for (const fingerprint of ['a', 'b']) {
        const workload = await readWorkload(client, name, { kind: kind.toLowerCase(), name: 'web' });
        await restartWorkload(client, name, workload, fingerprint, 0);
      }
      assert.equal((await objects.get(kind, 'web')).metadata.generation, 3);
    }
    client.transport.close();
  });

  test('no token Secret can be made, and no Event can be put on another object or in another name', async () => {
    await objects.delete('Secret', 'tls-policy-bundle');
    const metadata = { name: 'tls-policy-bundle', annotations: { 'kubernetes.io/service-account.name': 'default' } };
    const token = { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/service-account-token', metadata };
    const path = `${pathOf('Secret', name, metadata.name)}?fieldManager=tests`;
    for (const client of [account, hookAccount])
      assertDenied(await client.send('PATCH', path, token, 'application/apply-patch+yaml'), 'a token');
    await assertPatchesDenied('Secret', 'tls-ca', [METADATA[2], METADATA[3], { immutable: true }]);

    const ours = {
      metadata: { generateName: 'a-' },
      involvedObject: { kind: 'Secret', namespace: name, name: 'tls' },
      source: { component: 'webhook-certs' },
      reportingComponent: 'webhook-certs',
    };
    for (const change of [
      { involvedObject: { kind: 'Pod', namespace: name, name: 'web-0' } },
      { source: { component: 'kubelet' } },
      { reportingComponent: 'kubelet' },
    ])
      assertDenied(await account.send('POST', pathOf('Event', name), { ...ours, ...change }), change);
    await account.must('POST', pathOf('Event', name), ours);
  });

  test('a rotation passes, with 100 entries and a CRD of 500 KB', async () => {
    await objects.patch('APIService', apiServiceName, { spec: { caBundle: null, insecureSkipTLSVerify: true } });
    const { report } = await release.runJob('-renew', { flags: ['--ca-rotation-token=1'] });
    const written = new Set(report.steps.map(({ object }) => object.split('/')[0]));
    assert.deepEqual(written, new Set(['Secret', VALIDATING, MUTATING, CRD, 'APIService']));
    const { spec } = await objects.get('APIService', apiServiceName);
    assert.deepEqual([spec.caBundle, spec.insecureSkipTLSVerify], [await release.bundle(), undefined]);
  });

  test('beside a webhook that labels and stamps every write, a rotation, a nudge and a restart pass', async (t) => {
    await startStampingWebhook(t, api, name);
    const { report } = await release.runJob('-renew', { flags: ['--ca-rotation-token=2'] });
    assert.ok(report.steps.some(({ action }) => action === 'Issue'));
    await release.runJob('-renew', { flags: ['--ca-rotation-token=3'] });
    const nudge = { metadata: { annotations: { 'webhook-certs/nudged-at': 'later' } } };
    const restart = { spec: { template: { metadata: { annotations: { 'webhook-certs/restarted-at': 'later' } } } } };
    const written = [
      await objects.get(CRD, crdName),
      await objects.get('APIService', apiServiceName),
      await objects.get('Secret', 'tls'),
      await objects.get('ServiceAccount', `${name}-webhook-certs`),
      (await patchAs(account, 'Pod', 'web-0', nudge)).body,
      (await patchAs(account, 'Deployment', 'web', restart)).body,
    ];
    for (const object of written) assert.equal(object.metadata.labels?.stamped, 'yes', object.message ?? object.kind);
    await assertPatchesDenied(CRD, crdName, [set('/spec/conversion', { strategy: 'None' })]);
  });

  test("a pre hook with other values passes under the previous revision's guard, which covers it too", async () => {
    const leaf = await makeLeaf(await makeCa(), [`moved.${name}.svc`]);
    await objects.create('Secret', 'theirs', {
      metadata: { ...METADATA[3].metadata, ...METADATA[2].metadata },
      type: 'example.test/pair',
      data: encode({ cert: leaf.cert, key: leaf.key }),
    });
    const webhooks = [release.webhook('moved', { service: { ...service, name: 'moved' } })];
    await objects.create(VALIDATING, `${name}-new`, { webhooks });
    await objects.create('Job', 'renamed-release', {
      spec: { template: { spec: { ...POD, restartPolicy: 'Never' } } },
    });
    await release.render({
      fullnameOverride: 'renamed',
      service: { name: 'moved' },
      secret: { name: 'theirs', labels: { team: 'a' }, annotations: { note: 'b' }, deleteOnUninstall: true },
      targets: { validatingWebhooks: [`${name}-new`] },
    });
    await release.applyRights();
    await release.runJob('-pre');
    assert.equal((await objects.get('Secret', 'theirs')).metadata.labels['webhook-certs/origin'], 'adopted');
    assert.ok((await objects.get(VALIDATING, `${name}-new`)).webhooks[0].clientConfig.caBundle);
    assert.equal(await objects.get('Job', 'renamed-release'), undefined);
    const patch = set('/webhooks/0/failurePolicy', 'Ignore');
    assertDenied(await patchAs(await release.accountOf('-pre'), VALIDATING, `${name}-new`, patch), patch);

    const cleaner = await release.accountOf('-cleanup');
    assertDenied(await cleaner.send('DELETE', pathOf('Secret', name, 'theirs')), 'an adopted Secret');
    assert.deepEqual((await release.runJob('-cleanup')).report.deleted, ['theirs-policy-bundle', 'theirs-ca']);
    await cleanupAccount.must('DELETE', pathOf('Secret', name, 'tls'));
  });

  test('configurations that we register are left to RBAC, and the other targets stay guarded', async () => {
    const { rules } = release.webhook('a');
    const registering = await PolicyRelease.create(api, {
      webhooks: [{ name: 'a.example.com', rules, namespaceSelector: { matchLabels: { never: 'true' } } }],
      webhookConfiguration: { registerAfterReady: true },
    });
    await registering.install();
    const configMap = registering.rendered.find(({ kind }) => kind === 'ConfigMap');
    await apply(api, configMap);
    const [{ metadata }] = JSON.parse(configMap.data['local.json']);
    const client = await registering.accountOf('-post');
    const annotations = { 'webhook-certs/registered-for': `${registering.name}/tls` };
    const path = `${pathOf(VALIDATING, '', metadata.name)}?fieldManager=tests`;
    const webhooks = [registering.webhook('stale')];
    const configuration = { apiVersion: 'admissionregistration.k8s.io/v1', kind: VALIDATING, webhooks };
    await client.must(
      'PATCH',
      path,
      { ...configuration, metadata: { ...metadata, annotations } },
      'application/apply-patch+yaml',
    );
    const patch = set('/webhooks/0/failurePolicy', 'Ignore');
    assert.equal((await patchAs(client, VALIDATING, metadata.name, patch)).status, 200);
    await registering.runJob('-unregister', { flags: [`--validating-webhook=${metadata.name}`] });
    assert.equal(await objects.get(VALIDATING, metadata.name), undefined);
    assert.equal(await registering.objects.get('ConfigMap', configMap.metadata.name), undefined);
    const hook = await registering.accountOf('-unregister');
    assertDenied(await patchAs(hook, VALIDATING, registering.name, patch), patch);
  });
}

describe('the guard', CAN_SERVE_POLICIES ? whereItIsServed : whereItIsNotServed);
