// examples/controller-runtime as it is, with its image put together by test/cluster/load-images.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { IMAGE, parentChart } from '../support/charts.ts';
import { until } from '../support/process.ts';
import { api, distantCronJob, Release } from '../support/release.ts';
import { NO_OVERLAP, testCertificateChanges } from './certificate-changes.ts';

const widgets = (version, namespace) => `/apis/example.com/${version}/namespaces/${namespace}/widgets`;
const widgetOf = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'one' }, spec });

/** A size comes back only if the Widget was converted, given its default, and converted again. */
async function tryWidget(api, namespace) {
  const { status, body } = await api.send('POST', `${widgets('v1', namespace)}?dryRun=All`, widgetOf({}));
  if (status !== 201) return { outcome: 'refused', message: body.message };
  return { outcome: body.spec.size === 1 ? 'admitted' : 'unchecked' };
}

test('a controller-runtime operator with admission and conversion webhooks', async (t) => {
  const release = await Release.create(t, 'helm4');
  const { name, objects, probeNamespace } = release;
  release.chart = parentChart('examples/controller-runtime/chart');
  const ours = { image: IMAGE, cronJob: distantCronJob(), ...NO_OVERLAP };
  release.baseValues = [{ image: 'localhost/widget-operator:test', 'webhook-certs': ours }];
  release.pods = () => objects.list('Pod', `app=${name}`);
  t.after(() => objects.delete('CustomResourceDefinition', 'widgets.example.com'));

  await t.test('all three answer as soon as the install returns', async () => {
    await release.install({}, ['--wait']);
    const tooMany = await api.send('POST', widgets('v1', probeNamespace), widgetOf({ size: 11 }));
    assert.match(tooMany.body.message, /denied the request: a Widget may have at most 10 replicas/);
    await api.must('POST', widgets('v1', probeNamespace), { ...widgetOf({ size: 3 }), metadata: { name: 'kept' } });
    const stored = () => api.must('GET', `${widgets('v2', probeNamespace)}/kept`);
    assert.deepEqual((await stored()).spec, { replicas: 3 });
    await until('the controller to see it', async () => (await stored()).status.observedGeneration === 1);
  });

  await testCertificateChanges(t, release, (values) => release.upgrade({ 'webhook-certs': values }), tryWidget);
});
