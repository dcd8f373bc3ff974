// A chart that needs cert-manager, on a cluster that has none.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decode, encode, VALIDATING } from '../support/api.ts';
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
import { certificateOf, makeCa, makeLeaf } from '../support/pki.ts';
import { run, until } from '../support/process.ts';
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
