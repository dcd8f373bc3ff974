import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { decode, restoreSecret, VALIDATING } from '../support/api.ts';
import { crdOf } from '../support/crd.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { fingerprintsIn, makeCa, makeLeaf } from '../support/pki.ts';
import { ROOT, until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const HELM_OWNED = { annotations: { 'meta.helm.sh/release-name': 'old', 'argocd.argoproj.io/tracking-id': 'old' } };
const LEFT_BY = {
  'kube-webhook-certgen': { keys: ['cert', 'key', 'ca'], type: 'Opaque' },
  Knative: { keys: ['server-cert.pem', 'server-key.pem', 'ca-cert.pem'], type: 'Opaque' },
  genCA: { keys: ['tls.crt', 'tls.key'], type: 'kubernetes.io/tls', metadata: HELM_OWNED },
  'cert-manager': {
    keys: ['tls.crt', 'tls.key', 'ca.crt'],
    type: 'kubernetes.io/tls',
    metadata: {
      annotations: { 'cert-manager.io/certificate-name': 'gone' },
      ownerReferences: [{ apiVersion: 'cert-manager.io/v1', kind: 'Certificate', name: 'gone', uid: '1' }],
    },
  },
};

async function leftBy(tool, more = {}) {
  const [subject, ca] = [await Subject.create(), await makeCa()];
  const { keys, ...rest } = LEFT_BY[tool];
  const leaf = await makeLeaf(ca, [subject.host]);
  const parts = keys.map((key, index) => [key, [leaf.cert, leaf.key, ca.cert][index]]);
  const secret = await subject.addSecret(
    'tls',
    { ...Object.fromEntries(parts), unrelated: 'stays' },
    { ...rest, ...more },
  );
  await subject.setBundle(ca.cert);
  return { subject, secret, ca, keys };
}

for (const tool of Object.keys(LEFT_BY)) {
  test(`a Secret left by ${tool} keeps its certificate, then its shape under a CA of ours`, async () => {
    const { subject, secret, ca, keys } = await leftBy(tool);
    assert.equal((await subject.reconcile()).steps.at(-1), 'UpdateSecret Adopted');
    const { data, type, metadata } = await subject.secret();
    assert.deepEqual([data, type, metadata.ownerReferences], [secret.data, secret.type, undefined]);
    const protections = ['helm.sh/resource-policy', 'argocd.argoproj.io/sync-options'].flatMap(
      (key) => metadata.annotations[key] ?? [],
    );
    assert.deepEqual(protections, tool === 'genCA' ? ['keep', 'Prune=false'] : []);
    assert.deepEqual((await subject.reconcile()).steps, []);

    // Beside a certificate that Helm rendered, our CA is made only now.
    assert.equal((await subject.trusted()).length, tool === 'genCA' ? 1 : 2);
    const { steps } = await subject.reconcile('--dns-name', 'new.example.com');
    assert.deepEqual(
      [steps[0], steps.includes('Issue NameMissing')],
      [tool === 'genCA' ? 'StoreTrust Missing' : 'Issue NameMissing', true],
    );
    const reissued = await subject.secret();
    assert.deepEqual([reissued.type, decode(reissued.data.unrelated)], [secret.type, 'stays']);
    assert.deepEqual(
      Object.keys(reissued.data).sort(),
      [...keys, ...(tool === 'genCA' ? ['ca.crt'] : []), 'unrelated'].sort(),
    );
    assert.ok((await subject.trusted()).includes(fingerprintsIn(ca.cert)[0]));
    await subject.verify(keys[0], 'new.example.com');
    assert.deepEqual((await subject.run('cleanup')).report.deleted, ['tls-ca']);
  });
}

test('an adopted Secret that is deleted comes back with its key names', async () => {
  const { subject } = await leftBy('kube-webhook-certgen');
  await subject.reconcile();
  await subject.objects.delete('Secret', 'tls');
  await subject.reconcile();
  await subject.verify('cert');
  await subject.run('rotate');
  const { data } = await subject.secret();
  assert.deepEqual([data.cert, data.key, data.ca], [data['tls.crt'], data['tls.key'], data['ca.crt']]);
});

test('an empty Secret that a chart made for its controller is filled, and an immutable one is explained', async () => {
  const subject = await Subject.create();
  await subject.addSecret('tls', { 'server-cert.pem': '' });
  await subject.reconcile();
  await subject.verify('server-cert.pem');
  await subject.objects.patch('Secret', 'tls', { immutable: true });
  assert.match(
    await subject.refuses(['--cert-rotation-token', 'x']),
    /tls is immutable, so it cannot be renewed.*new secret\.name/,
  );
});

test('a cert-manager that still manages the Secret, or injects the target, is not fought', async (t) => {
  const { metadata, spec } = crdOf('certificates', 'cert-manager.io');
  await sharedApi
    .within()
    .create('CustomResourceDefinition', metadata.name, { spec: { ...spec, scope: 'Namespaced' } });
  const { subject } = await leftBy('cert-manager', {
    metadata: { annotations: { 'cert-manager.io/certificate-name': 'live' } },
  });
  const certificates = `/apis/cert-manager.io/v1/namespaces/${subject.name}/certificates`;
  await until('the CRD', () =>
    sharedApi.must('POST', certificates, {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Certificate',
      metadata: { name: 'live' },
    }),
  );
  assert.match(await subject.refuses(), /cert-manager still manages Secret .*Delete Certificate live/);
  await subject.refuses(['--phase', 'pre'], 0);
  const proxy = await startProxy(t, sharedApi);
  proxy.decide = ({ path }) => path.includes('/certificates/') && 403;
  assert.match(
    await subject.refuses(['--kubeconfig', proxy.kubeconfig]),
    /may not read its Certificate.*secret.certManagerCertificate/,
  );

  await sharedApi.must('DELETE', `${certificates}/live`);
  const inject = (value) =>
    subject.objects.patch(VALIDATING, subject.name, {
      metadata: { annotations: { 'cert-manager.io/inject-ca-from': value } },
    });
  const target = await inject('ns/live');
  assert.match(
    (await subject.run('reconcile', [], { code: 2 })).stderr,
    /Remove its annotation cert-manager.io\/inject-ca-from/,
  );
  assert.deepEqual(await subject.target(), target);
  await inject(null);
  await subject.reconcile();
  assert.equal((await subject.trusted()).length, 2);

  // An annotation that names a Certificate which we have replaced counts only while that Certificate exists.
  const other = await Subject.create();
  const theirs = `/apis/cert-manager.io/v1/namespaces/${other.name}/certificates`;
  await sharedApi.must('POST', theirs, {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    metadata: { name: 'old' },
  });
  const annotations = { 'cert-manager.io/inject-ca-from': `${other.name}/old` };
  await other.objects.patch('ValidatingWebhookConfiguration', other.name, { metadata: { annotations } });
  const replaced = ['--replaced-certificate', 'old'];
  assert.match(await other.refuses(replaced), /OtherManager/);
  await sharedApi.must('DELETE', `${theirs}/old`);
  assert.match(await other.refuses(['--replaced-certificate', 'another']), /OtherManager/);
  await other.reconcile(...replaced);
  await other.verify();
  assert.deepEqual((await other.target()).metadata.annotations, annotations);
});

test('Secrets of format version 1 open whole', async () => {
  const saved = JSON.parse(readFileSync(join(ROOT, 'test', 'fixtures', 'format-1', 'secrets.json'), 'utf8'));
  const subject = await Subject.create({ withTarget: false });
  await subject.addTarget({ name: 'format-1', webhooks: [subject.webhook('first', { url: saved.url })] });
  for (const secret of saved.items) await restoreSecret(subject.objects, secret);
  subject.targetFlags = ['--url', saved.url, '--ca-rotation-token', 'second', '--cert-rotation-token', 'second'];
  const state = JSON.parse(decode((await subject.caSecret()).data['state.json']));

  // They were made in another namespace, so the certificate is reissued: by the stored key, under the stored names.
  const { issuer } = await subject.certificate();
  assert.deepEqual((await subject.reconcile()).steps, ['PatchBundle BundleDrift', 'Issue NameMissing']);
  assert.equal((await subject.certificate('cert')).issuer, issuer);
  const bundle = decode((await subject.objects.get(VALIDATING, 'format-1')).webhooks[0].clientConfig.caBundle);
  assert.deepEqual(
    fingerprintsIn(bundle),
    fingerprintsIn(state.trusted.map(({ certificate }) => certificate).join('')),
  );
});
