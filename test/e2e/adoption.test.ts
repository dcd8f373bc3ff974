import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { encode, VALIDATING } from '../support/api.ts';
import { example, HELMS, IMAGE, IMAGE_NAME, JOBS_ONLY, parentChart } from '../support/charts.ts';
import { writeFile } from '../support/api-server.ts';
import { certificateOf, makeCa, makeLeaf } from '../support/pki.ts';
import { startProbe } from '../support/probe.ts';
import { api, Release } from '../support/release.ts';

const ONE = { webhook: { replicas: 1 }, jobs: { linger: '0s' } };
const hostOf = ({ name }) => `${name}.${name}.svc`;

test("from a chart in kube-webhook-certgen's shape, and on to a CA of ours, nothing is refused", async (t) => {
  const release = await Release.withParent(t, 'helm3', { server: { CERT: 'cert', KEY: 'key' } }, example('adopt'));
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [release.name, hostOf(release)]);
  const { data } = await release.objects.create('Secret', release.secretName, {
    data: encode({ ca: ca.cert, cert, key }),
  });
  await release.install({ legacy: 'certgen', certs: { enabled: false } }, ['--wait']);
  await release.objects.patch(VALIDATING, release.name, [
    { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: data.ca },
  ]);
  await release.untilOutcome('admitted');

  await release.withHastyKubelet(() =>
    release.withoutRefusals(t, async () => {
      await release.upgrade();
      assert.deepEqual((await release.secret()).data, data);
      await release.cli(['rotate', '--ca', '--leaked']);
    }),
  );
  const secret = await release.secret();
  assert.deepEqual([secret.type, Object.keys(secret.data)], ['Opaque', ['ca', 'cert', 'key']]);
  assert.deepEqual(await release.served(), Array(2).fill(certificateOf(secret, 'cert').fingerprint256));
  assert.equal((await release.trusted()).length, 1);
});

for (const helm of HELMS) {
  test(`${helm}: from a genCA chart, the Secret that Helm would delete is kept`, async (t) => {
    const release = await Release.withParent(t, helm, { replicas: 1 });
    await release.install({ legacy: 'genCA', certs: { enabled: false } }, ['--wait']);
    await release.untilOutcome('admitted');
    const before = await release.secret();
    const probe = startProbe(api, release.probeNamespace);
    await release.upgrade();
    const { refused } = await probe.finish();
    t.diagnostic(`${refused.length} refused`);
    const { metadata, data } = await release.secret();
    assert.deepEqual([metadata.uid, data], [before.metadata.uid, before.data]);
    // Helm 4 removes only fields that it still owns, and the pre hook has taken this one over.
    if (helm === 'helm4') assert.equal(refused.length, 0);
  });
}

test("the user's own material, in each mode", async (t) => {
  const release = await Release.alone(t, 'helm4', ONE);
  const root = await makeCa({ key: 'rsa' });
  const intermediate = await makeCa({ issuer: root });
  const leaf = await makeLeaf(intermediate, [hostOf(release)]);
  await release.objects.create('Secret', 'company-ca', {
    data: encode({ 'tls.crt': intermediate.cert, 'tls.key': intermediate.key, 'ca.crt': root.cert }),
  });
  await release.objects.create('Secret', 'my-certificate', {
    data: encode({ 'tls.crt': leaf.cert + intermediate.cert, 'tls.key': leaf.key, 'ca.crt': root.cert }),
  });
  const theirs = () => Promise.all(['company-ca', 'my-certificate'].map((name) => release.objects.get('Secret', name)));
  const before = await theirs();

  await t.test('static: no Jobs and no rights', async () => {
    await release.install(example('static'), [
      '--wait',
      '--set-file',
      `issuer.caBundle=${writeFile(root.cert.replaceAll('\n', '\r\n'))}`,
    ]);
    await release.untilOutcome('admitted');
    assert.deepEqual(
      (await release.leftovers()).filter((name) => /Job|Role|ServiceAccount/.test(name)),
      [],
    );
  });

  for (const mode of ['provided', 'company-ca']) {
    await t.test(mode, async () => {
      await release.upgrade(example(mode), ['--wait']);
      await release.untilOutcome('admitted');
      assert.equal(await release.bundle(), root.cert);
    });
  }
  assert.equal((await release.certificate()).issuer, certificateOf(before[0]).subject);
  assert.deepEqual(await theirs(), before);
});

test('the example of a parent chart admits as soon as it is installed', async (t) => {
  const release = await Release.create(t, 'helm4');
  release.chart = parentChart(join('examples', 'parent-chart'));
  await release.objects.patch('Namespace', release.probeNamespace, {
    metadata: { labels: { 'example.com/checked-by': release.name } },
  });
  await release.install({ image: IMAGE_NAME, 'webhook-certs': { image: IMAGE } });
  await release.assertAdmits();
});

test("the chart alone runs the user's image, and a no-change upgrade can skip its pre hook", async (t) => {
  const release = await Release.alone(t, 'helm3', example('own-server'));
  release.baseValues.push(ONE, JOBS_ONLY, { webhook: { image: IMAGE_NAME }, hooks: { skipWhenUnchanged: true } });
  await release.objects.patch('Namespace', release.probeNamespace, {
    metadata: { labels: { 'example.com/checked-by': 'my-webhook' } },
  });
  await release.install();
  await release.assertAdmits();
  await release.untilQuiet();
  const preHooks = () => release.writes().filter((write) => write === 'delete jobs').length;
  await release.wipeBundle();
  await release.upgrade();
  assert.equal(preHooks(), 1);
  await release.untilOutcome('admitted');
  await release.upgrade({ certificate: { validity: '100d' } });
  await release.helm(['rollback', release.name, '2']);
  assert.equal(preHooks(), 3);
});
