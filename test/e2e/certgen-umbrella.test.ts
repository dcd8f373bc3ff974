// The umbrella chart of docs/switching.md, around a chart that knows nothing of ours.
import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { encode, VALIDATING } from '../support/api.ts';
import { CHART, IMAGE, IMAGE_NAME } from '../support/charts.ts';
import { blockOf } from '../support/manual.ts';
import { certificateOf, makeCa, makeLeaf } from '../support/pki.ts';
import { ROOT, temporaryFolder } from '../support/process.ts';
import { distantCronJob, Release } from '../support/release.ts';

const THEIR_CHART = join(ROOT, 'test', 'fixtures', 'certgen-shaped');

function useUmbrella(release) {
  release.chart = temporaryFolder();
  for (const file of ['Chart.yaml', 'values.yaml'])
    writeFileSync(join(release.chart, file), blockOf('switching.md', file));
  cpSync(THEIR_CHART, join(release.chart, 'charts', 'their-chart'), { recursive: true });
  cpSync(CHART, join(release.chart, 'charts', 'webhook-certs'), { recursive: true });
  release.baseValues = [
    { 'their-chart': { image: IMAGE_NAME }, 'webhook-certs': { image: IMAGE, cronJob: distantCronJob() } },
  ];
}

test('helm4: a first install of the umbrella gives the pods the keys that certgen would have', async (t) => {
  const release = await Release.create(t, 'helm4');
  useUmbrella(release);
  await release.install({}, ['--wait']);
  await release.untilOutcome('admitted');
});

test('helm3: a release of their chart moves into the umbrella and on to our CA, and nothing is refused', async (t) => {
  const release = await Release.create(t, 'helm3');
  const name = `${release.name}-admission`;
  release.secretName = name;
  release.chart = THEIR_CHART;

  // What the two certgen Jobs do.
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [name, `${name}.${release.name}.svc`]);
  const { data } = await release.objects.create('Secret', name, { data: encode({ ca: ca.cert, cert, key }) });
  await release.install({ image: IMAGE_NAME }, ['--wait', '--no-hooks']);
  await release.objects.patch(VALIDATING, name, [
    { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: data.ca },
  ]);
  await release.untilOutcome('admitted');

  useUmbrella(release);
  release.certificate = async () => certificateOf(await release.secret(), 'cert');
  await release.withHastyKubelet(() =>
    release.withoutRefusals(t, async () => {
      await release.upgrade();
      assert.deepEqual((await release.secret()).data, data);
      await release.upgrade({ 'webhook-certs': { rotation: { ca: 'once' } } });
      await release.untilPodsServeSecret();
    }),
  );
  assert.notEqual((await release.secret()).data.ca, data.ca);
});
