import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { IMAGE } from '../support/charts.ts';
import { run, until, VERSION } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { assertKeeps, fieldsOf, FIRST_RELEASE, LAST_RELEASE, parentWith, WORKING_TREE } from '../support/released.ts';

const VALUES = { ca: { overlap: '1h' }, jobs: { linger: '0s' } };

// These upgrades replace the pods, and on a busy node kube-proxy may route to an old one for more than 5 s.
const SLOW_TO_END = { args: ['--no-keep-alive', '--shutdown-delay=15s'] };

const stateOf = async (release) => ({
  certificate: (await release.certificate()).fingerprint256,
  caKey: (await release.caSecret()).data['ca.key'],
  trusted: await release.trusted(),
});

// `valuesFor` puts our values where that chart takes them.
const SHAPES = {
  'helm3, the chart alone': async (t) => ({
    release: await Release.alone(t, 'helm3', { ...VALUES, webhook: SLOW_TO_END }),
    chartOf: ({ chart }) => chart,
    valuesFor: (values) => values,
  }),
  'helm4, as a dependency': async (t) => ({
    release: await Release.withParent(t, 'helm4', {}, VALUES),
    // The parent was written against the release, and does not change.
    chartOf: ({ chart }) => parentWith(join(LAST_RELEASE.folder, 'test', 'fixtures', 'consumer'), chart),
    valuesFor: (certs) => ({ certs }),
  }),
};

for (const [shape, make] of Object.entries(SHAPES)) {
  test(`${shape}: from ${LAST_RELEASE.name} to the working tree and back, nothing is refused`, async (t) => {
    const { release, chartOf, valuesFor } = await make(t);
    async function assertRuns({ image }) {
      const [{ spec }] = await release.objects.list('CronJob');
      assert.equal(spec.jobTemplate.spec.template.spec.containers[0].image.split(':').at(-1), image.tag);
    }
    const step = (name, action) =>
      t.test(name, (t) => release.withHastyKubelet(() => release.withoutRefusals(t, action)));

    release.chart = chartOf(LAST_RELEASE);
    await release.install(valuesFor({ image: LAST_RELEASE.image }), ['--wait']);
    await release.untilOutcome('admitted');
    await assertRuns(LAST_RELEASE);
    const installed = await stateOf(release);
    release.chart = chartOf(WORKING_TREE);

    await step('an upgrade with the same values replaces nothing', async () => {
      await release.upgrade({}, ['--wait']);
      await assertRuns(WORKING_TREE);
      assert.deepEqual(await stateOf(release), installed);
    });

    await t.test('status and check describe real pods with the same fields', async () => {
      await until('the old pods to go', async () => {
        const pods = await release.objects.list('Pod', 'app.kubernetes.io/component=webhook');
        return pods.length === 2;
      });
      const flags = ['--namespace', release.name, '--service', release.name, '--secret', release.secretName];
      for (const command of ['status', 'check']) {
        const fields = async ({ main }) =>
          fieldsOf(JSON.parse((await run(process.execPath, [main, command, ...flags, '--output=json'])).stdout));
        assertKeeps(await fields(LAST_RELEASE), await fields(WORKING_TREE), `fields of ${command}`);
      }
    });

    await step('a rollback in the middle of a CA rotation keeps both CAs, and its CronJob agrees', async () => {
      await release.cli(['rotate', '--ca', '--overlap', '1h']);
      const rotated = await stateOf(release);
      assert.equal(rotated.trusted.length, 2);
      assert.notEqual(rotated.caKey, installed.caKey);
      await release.helm(['rollback', release.name, '1', '--wait']);
      await assertRuns(LAST_RELEASE);
      await release.untilPodsServeSecret();
      assert.doesNotMatch(await release.runCronJob(), /Unreadable|UnknownCa|"level":"error"/);
      assert.deepEqual(await stateOf(release), rotated);
    });

    if (release.helmProgram !== 'helm4') return;
    await step('an upgrade with --reuse-values, which lacks every new default, can end the old CAs', async () => {
      const before = await stateOf(release);
      const values = valuesFor({ image: WORKING_TREE.image, rotation: { ca: 'again', leaked: true } });
      release.baseValues = [];
      await release.upgrade(values, ['--reuse-values']);
      await assertRuns(WORKING_TREE);
      await release.untilPodsServeSecret();
      await release.runCronJob();
      assert.deepEqual(
        (await release.trusted()).map((each) => before.trusted.includes(each)),
        [false],
      );
    });
  });
}

test("a node that holds the first release's image under its version can upgrade with the default tag", async (t) => {
  const named = (tag) => `${IMAGE.registry}/${IMAGE.repository}:${tag}`;
  // In this order, the old image would win if the two had one version.
  for (const [{ image }, version] of [
    [WORKING_TREE, VERSION],
    [FIRST_RELEASE, '0.1.0'],
  ])
    await run('ctr', ['--namespace=k8s.io', 'images', 'tag', '--force', named(image.tag), named(version)]);
  const values = { ...VALUES, image: { tag: '' }, webhook: { ...SLOW_TO_END, replicas: 1 } };
  const release = await Release.alone(t, 'helm4', values);
  const image = async () =>
    (await release.objects.list('CronJob'))[0].spec.jobTemplate.spec.template.spec.containers[0].image;

  release.chart = FIRST_RELEASE.chart;
  await release.install({}, ['--wait']);
  await release.untilOutcome('admitted');
  assert.equal(await image(), named('0.1.0'));
  const installed = await stateOf(release);
  release.chart = WORKING_TREE.chart;
  await release.withoutRefusals(t, () => release.upgrade({}, ['--wait']));
  assert.deepEqual(await stateOf(release), installed);
  assert.equal(await image(), named(VERSION));
});
