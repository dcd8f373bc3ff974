// examples/kopf as it is, with its image put together by test/cluster/load-images.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathOf } from '../support/api.ts';
import { CHART, IMAGE } from '../support/charts.ts';
import { installKustomizer } from '../support/kustomizer.ts';
import { ROOT } from '../support/process.ts';
import { api, distantCronJob, Release } from '../support/release.ts';
import { NO_OVERLAP, testCertificateChanges } from './certificate-changes.ts';

/** Kopf calls the API server by its name, and the test cluster has no DNS. */
async function withHostAlias(name) {
  const { spec } = await api.within('default').get('Service', 'kubernetes');
  const value = [{ ip: spec.clusterIP, hostnames: ['kubernetes.default.svc'] }];
  const patch = JSON.stringify([{ op: 'add', path: '/spec/template/spec/hostAliases', value }]);
  return installKustomizer(name, { kustomize: { patches: [{ target: { kind: 'Deployment' }, patch }] } });
}

test('a Kopf operator with an admission webhook', async (t) => {
  const release = await Release.create(t, 'helm4');
  const { name, objects, probeNamespace } = release;
  await objects.patch('Namespace', probeNamespace, { metadata: { labels: { 'example.com/checked-by': 'kopf' } } });
  release.chart = CHART;
  release.baseValues = [
    join(ROOT, 'examples', 'kopf', 'values.yaml'),
    { image: IMAGE, webhook: { image: 'localhost/kopf-operator:test' }, cronJob: distantCronJob(), ...NO_OVERLAP },
    { fullnameOverride: name, webhookConfiguration: { name } },
  ];
  const flags = ['--wait', '--timeout=90s', await withHostAlias(name)];

  await t.test('it answers as soon as the install returns', async () => {
    await release.install({}, flags);
    await release.assertAdmits();
    const metadata = { name: 'orphan', labels: { owner: 'nobody' } };
    const { body } = await api.send('POST', pathOf('ConfigMap', probeNamespace), { metadata });
    assert.match(body.message, /denied the request: The label "owner" must name someone/);
  });

  await testCertificateChanges(t, release, (values) => release.upgrade(values, flags));
});
