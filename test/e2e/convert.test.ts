// A chart that needs cert-manager, on a cluster that has none. Where a release starts on cert-manager, these tests play
// its part: they install its CRDs, and write the Secret and the caBundles as it does.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { decode, encode, MUTATING, VALIDATING } from '../support/api.ts';
import { IMAGE, IMAGE_NAME } from '../support/charts.ts';
import {
  chartWithCrdsFolder,
  convert,
  installPlugin,
  NEEDS_CERT_MANAGER,
  postRenderer,
  renderShape,
  SHAPES,
} from '../support/convert.ts';
import { crdOf } from '../support/crd.ts';
import { withDeliveryHeld } from '../support/kubelet.ts';
import { runBlocks } from '../support/manual.ts';
import { certificateOf, fingerprintsIn, makeCa, makeLeaf, verifyStrictly } from '../support/pki.ts';
import { ROOT, run, temporaryFolder, until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

const CRD = 'CustomResourceDefinition';
const DAY = 86_400_000;
const OUR_IMAGE = `--set=image.registry=${IMAGE.registry},image.tag=${IMAGE.tag}`;

await installPlugin();

async function releaseOf(t, helm, shape) {
  const release = await Release.create(t, helm);
  release.chart = NEEDS_CERT_MANAGER;
  release.baseValues = [{ image: IMAGE_NAME }, shape];
  return release;
}

const converting = ({ helmProgram }, ...settings) =>
  postRenderer(helmProgram, [OUR_IMAGE, '--set=jobs.linger=0s', ...settings.map((each) => `--set=${each}`)]);

async function assertConverts({ name }) {
  const path = (version) => `/apis/${name}.example.com/${version}/items`;
  await api.must('POST', path('v1'), { apiVersion: `${name}.example.com/v1`, kind: 'Item', metadata: { name: 'one' } });
  assert.equal((await api.must('GET', `${path('v2')}/one`)).converted, true);
  await api.must('DELETE', `${path('v1')}/one`);
}

test('helm4: a self-signed Certificate with several targets works as soon as the install returns', async (t) => {
  const release = await releaseOf(t, 'helm4', SHAPES.selfSigned);
  await release.install({}, [...converting(release), '--wait']);
  await release.untilOutcome('admitted');
  await assertConverts(release);

  const secret = await release.secret();
  const { publicKey, subject, validToDate } = certificateOf(secret);
  assert.equal(publicKey.asymmetricKeyDetails.modulusLength, 2048);
  assert.match(decode(secret.data['tls.key']), /^-----BEGIN RSA PRIVATE KEY/);
  assert.match(subject, /^O=Hooks\\, \\"Inc\.\\"$/m);
  assert.equal(Math.round((validToDate - Date.now()) / DAY), 90);
  assert.equal(secret.metadata.labels['example.com/team'], 'hooks');
  assert.equal(secret.metadata.annotations['example.com/note'], '{{ .Release.Name }} $(HOME)');
});

test("helm4: a Secret that certgen left gets cert-manager's keys too", async (t) => {
  const release = await releaseOf(t, 'helm4', {});
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [`${release.name}.${release.name}.svc`]);
  await release.objects.create('Secret', release.secretName, { data: encode({ ca: ca.cert, cert, key }) });
  await release.install({}, [...converting(release), '--wait']);
  await release.untilOutcome('admitted');
  const { data } = await release.secret();
  assert.deepEqual([data['tls.crt'], data['tls.key']], [data.cert, data.key]);
  assert.ok(certificateOf({ data }).verify(certificateOf({ data }, 'ca.crt').publicKey));
});

test('kubectl: a second Certificate with placeholders and no target is issued by the same runner', async (t) => {
  const release = await Release.create(undefined, 'helm4');
  const { name } = release;
  const { stdout: input } = await convert(await renderShape({ ...SHAPES.metrics, image: IMAGE_NAME }, name, name), [
    OUR_IMAGE,
  ]);
  const kubectl = (...args) => run('kubectl', [...args, '--namespace', name], { input });
  t.after(() => kubectl('delete', '--wait=false', '-f', '-'));
  await kubectl('apply', '-f', '-');
  await kubectl('wait', '--for=condition=Available', '--timeout=240s', 'deployment', '--all');
  await release.untilOutcome('admitted');
  const metrics = await release.objects.get('Secret', 'metrics-tls');
  for (const secret of [metrics, await release.secret()])
    assert.ok(certificateOf(metrics).verify(certificateOf(secret, 'ca.crt').publicKey));
  assert.equal((await release.objects.list('CronJob')).length, 1);
});

test('helm3: pods that verify each other against ca.crt go on doing so through a change of CA', async (t) => {
  const release = await releaseOf(t, 'helm3', SHAPES.peers);
  const quickly = ['reload.nudge=true', 'reload.grace=8s'];
  await release.install({}, [...converting(release, ...quickly), '--wait']);
  await release.untilOutcome('admitted');
  const aggregated = () => api.must('GET', `/apis/api.${release.name}.example.com/v1`);
  await until('the aggregated API', async () => (await aggregated()).servedBy === 'the fixture');

  const callsByPod = async () =>
    Promise.all(
      (await release.pods()).map(async ({ metadata }) => (await release.logOf(metadata.name)).trim().split('\n')),
    );
  const untilPeersAnswer = (since = []) =>
    until(
      'the pods to reach each other',
      async () => {
        const logs = await callsByPod();
        const isSettled = (lines, pod) =>
          lines.slice(since[pod]?.length).slice(-6).join() === Array(6).fill('peer ok').join();
        return logs.length === 3 && logs.every(isSettled) && logs;
      },
      { every: 500 },
    );
  const start = await untilPeersAnswer();
  const before = await release.certificate();

  await release.withoutRefusals(t, async () => {
    await release.upgrade({}, [...converting(release, ...quickly, 'rotation.ca=once'), '--wait']);
    await until('a new CA to sign', async () => (await release.certificate()).issuer !== before.issuer, { every: 500 });
    await release.untilPodsServeSecret();
  });
  const end = await untilPeersAnswer(await callsByPod());
  const calls = end.flatMap((lines, pod) => lines.slice(start[pod].length));
  t.diagnostic(`${calls.length} calls between pods`);
  assert.deepEqual(new Set(calls), new Set(['peer ok']));
  assert.equal((await release.certificate()).publicKey.asymmetricKeyDetails.namedCurve, 'prime256v1');
});

describe('a target that keeps its inject annotation', () => {
  test('works in crds/ once it is named', async (t) => {
    const release = await releaseOf(t, 'helm4', {});
    const crd = `items.${release.name}.example.com`;
    release.chart = await chartWithCrdsFolder(release.name, release.name);
    t.after(() => release.objects.delete(CRD, crd));
    await release.install({}, [...converting(release, `targets.crds[0]=${crd}`), '--wait']);
    await assertConverts(release);
    await release.runCronJob();
    assert.ok((await release.objects.get(CRD, crd)).metadata.annotations['cert-manager.io/inject-ca-from']);
  });

  test('works when an operator creates it from a ConfigMap, after Helm has ended', async (t) => {
    const release = await releaseOf(t, 'helm4', { embedded: true, issuer: 'ca', injectFrom: 'ca' });
    await release.install({}, converting(release));
    await until('the pod to start', async () => (await release.pods()).length > 0);
    const { data } = await release.objects.get('ConfigMap', 'targets');
    await run('kubectl', ['apply', '-f', '-'], { input: data['targets.yaml'] });
    t.after(() => release.objects.delete(VALIDATING, release.name));
    await release.untilOutcome('admitted');
    await release.wipeBundle();
    await until('the bundle to be back', release.bundle);
  });
});

/** Installs the chart as it is, and does what cert-manager would. Returns the CA that it would have made. */
async function installOnCertManager(release) {
  const { name, objects } = release;
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [`${name}.${name}.svc`, `${name}.${name}.svc.cluster.local`], {
    days: 90,
    subject: '/O=Hooks, "Inc."',
  });
  await objects.create('Secret', release.secretName, {
    type: 'kubernetes.io/tls',
    metadata: { annotations: { 'cert-manager.io/certificate-name': 'serving' } },
    data: encode({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }),
  });
  await objects.create('Secret', `${release.secretName}-ca`, {
    type: 'kubernetes.io/tls',
    data: encode({ 'tls.crt': ca.cert, 'tls.key': ca.key, 'ca.crt': ca.cert }),
  });
  await release.install();
  const inject = (kind, target, path) =>
    objects.patch(
      kind,
      target,
      [{ op: 'add', path: `${path}/caBundle`, value: btoa(ca.cert) }],
      'cert-manager-cainjector',
    );
  for (const kind of [VALIDATING, MUTATING]) await inject(kind, name, '/webhooks/0/clientConfig');
  await inject(CRD, `items.${name}.example.com`, '/spec/conversion/webhook/clientConfig');
  await release.untilOutcome('admitted');
  return ca;
}

function followTheManual({ name }) {
  const [steps] = readFileSync(join(ROOT, 'docs', 'convert.md'), 'utf8').match(/^record=[^`]+/m);
  return run('bash', ['-eo', 'pipefail', '-c', steps.replace(/\b(NS|RELEASE)\b/g, name)], { cwd: temporaryFolder() });
}

describe('a release with placeholders switches from cert-manager with no request refused', () => {
  const plurals = ['certificates', 'issuers'];
  test.before(async () => {
    for (const plural of plurals) {
      const { metadata, spec } = crdOf(plural, 'cert-manager.io');
      await api.within().create(CRD, metadata.name, { spec: { ...spec, scope: 'Namespaced' } });
      await until(plural, () => api.must('GET', `/apis/cert-manager.io/v1/${plural}`));
    }
  });
  test.after(() => Promise.all(plurals.map((plural) => api.within().delete(CRD, `${plural}.cert-manager.io`))));

  for (const helm of ['helm4', 'helm3']) {
    test(helm, async (t) => {
      const release = await releaseOf(t, helm, { ...SHAPES.selfSigned, ...SHAPES.caChain, guard: 'fail' });
      const ca = await installOnCertManager(release);
      const before = await release.secrets();
      await release.withoutRefusals(t, async () => {
        if (helm === 'helm3') await followTheManual(release);
        await release.upgrade({}, [...converting(release), '--wait']);
      });
      const [secret, theirCa] = await release.secrets();
      assert.deepEqual([secret.data, theirCa], [before[0].data, before[1]]);
      const trusted = await release.trusted();
      assert.equal(trusted.length, 2);
      assert.ok(trusted.includes(fingerprintsIn(ca.cert)[0]));
      await verifyStrictly(
        decode(secret.data['tls.crt']),
        await release.bundle(),
        `${release.name}.${release.name}.svc`,
      );
      await assertConverts(release);
      assert.deepEqual(
        (await api.must('GET', `/apis/cert-manager.io/v1/namespaces/${release.name}/certificates`)).items,
        [],
      );
    });
  }

  test('a Secret that its Certificate owns is kept, if the Certificate is deleted as the manual says', async (t) => {
    const release = await releaseOf(t, 'helm4', SHAPES.selfSigned);
    const { name, objects, secretName } = release;
    await installOnCertManager(release);
    const path = `/apis/cert-manager.io/v1/namespaces/${name}/certificates/serving`;
    const { apiVersion, kind, metadata } = await api.must('GET', path);
    const ownerReferences = [{ apiVersion, kind, name: 'serving', uid: metadata.uid, controller: true }];
    const before = await objects.patch('Secret', secretName, { metadata: { ownerReferences } });
    await release.withoutRefusals(t, async () => {
      await run('kubectl', ['delete', 'certificate', 'serving', '-n', name, '--cascade=orphan']);
      await release.upgrade({}, [...converting(release, `secret.caName=${name}-our-ca`), '--wait']);
    });
    assert.deepEqual((await release.secret()).data, before.data);
  });

  test('the way back to a cert-manager that does not merge bundles ends the refusals at once', async (t) => {
    const release = await releaseOf(t, 'helm4', {});
    const { name, objects, secretName } = release;
    await release.install({}, [...converting(release), '--wait']);
    await release.untilOutcome('admitted');
    await release.upgrade();

    // It reissues a Secret that lacks its annotations, and its injector replaces the bundle.
    await withDeliveryHeld(await release.pods(), async () => {
      const ca = await makeCa();
      const { cert, key } = await makeLeaf(ca, [`${name}.${name}.svc`]);
      await objects.patch('Secret', secretName, {
        data: encode({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }),
      });
      await objects.patch(VALIDATING, name, [
        { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa(ca.cert) },
      ]);
      await release.untilOutcome('refused');
    });
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    const path = `/apis/cert-manager.io/v1/namespaces/${name}/certificates/serving`;
    await api.must('PATCH', path, { status }, 'application/merge-patch+json');

    const variables = { NS: name, SECRET: secretName, PODS: 'app.kubernetes.io/component=webhook' };
    await runBlocks('switching.md', ['Finish going back to cert-manager'], 'helm4', variables);
    const recipeEnded = Date.now();
    await release.untilOutcome('admitted');
    t.diagnostic(`admitted ${Date.now() - recipeEnded} ms after the recipe`);
    assert.ok((await release.pods()).every(({ metadata }) => metadata.annotations['refreshed-at']));
    assert.deepEqual([await release.caSecret(), await objects.list('CronJob')], [undefined, []]);
  });
});
