// Flux's helm-controller with the shipped example, and with a chart that has the include and its hooks.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { CHART, IMAGE, IMAGE_NAME, ofKind, parentChart } from '../support/charts.ts';
import { convert, NEEDS_CERT_MANAGER, objectsIn, renderShape, toYaml } from '../support/convert.ts';
import { Flux, helmRelease } from '../support/flux.ts';
import { ROOT, run, until } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { withUs } from '../support/switching.ts';

const flux = new Flux();
before(() => Promise.all([flux.start(), flux.addChart('./chart', CHART)]));
after(() => flux.stop());

const apply = (objects) => run('kubectl', ['apply', '-f', '-'], { input: toYaml(...objects) });

async function driftsOf({ objects }) {
  return (await objects.list('Event')).filter(({ reason }) => reason === 'DriftDetected').map(({ message }) => message);
}

/** `rotate` asks for a new CA. `releases` are in the order of their install. */
async function testLife(t, release, releases, rotate) {
  const { name, objects } = release;
  const reconcile = () => Promise.all(releases.map((each) => each.reconcile()));

  await t.test('it sees no drift in what runs write', async (t) => {
    await release.withoutRefusals(t, reconcile);
    assert.deepEqual(await driftsOf(release), []);
  });

  await t.test('a commit rotates the CA', async (t) => {
    const { issuer } = await release.certificate();
    await release.withHastyKubelet(() =>
      release.withoutRefusals(t, async () => {
        await rotate();
        await until('a new CA to sign', async () => (await release.certificate()).issuer !== issuer);
        await release.untilPodsServeSecret();
        await reconcile();
      }),
    );
    assert.deepEqual(await driftsOf(release), []);
  });

  await t.test('it corrects an edited configuration, and keeps the caBundle', async (t) => {
    await objects.patch(VALIDATING, name, [{ op: 'add', path: '/webhooks/0/sideEffects', value: 'NoneOnDryRun' }]);
    await release.withoutRefusals(t, reconcile);
    assert.equal((await objects.get(VALIDATING, name)).webhooks[0].sideEffects, 'None');
    assert.notDeepEqual(await driftsOf(release), []);
  });

  await t.test('it brings a deleted configuration back with no upgrade, and that gets its caBundle', async () => {
    const revisions = () => Promise.all(releases.map((each) => each.revision()));
    const before = await revisions();
    await objects.delete(VALIDATING, name);
    await reconcile();
    await release.untilOutcome('admitted');
    assert.deepEqual(await revisions(), before);
  });

  await t.test('an uninstall leaves only the Secrets', async () => {
    for (const each of releases.toReversed()) await each.delete();
    const others = async () => (await release.leftovers()).filter((each) => !each.startsWith(`Secret/${name}-tls`));
    await until('the rest to go', async () => !assert.deepEqual(await others(), []), { limit: 60_000 });
    assert.equal((await release.secrets()).filter(Boolean).length, 2);
    assert.equal(await objects.get(VALIDATING, name), undefined);
  });
}

describe('Flux', { concurrency: 2 }, () => {
  test('the example, for a chart that needs cert-manager', { concurrency: 1 }, async (t) => {
    const release = await Release.create(undefined, 'helm4');
    const { name } = release;
    const { stdout: built } = await run('kustomize', ['build', join(ROOT, 'examples', 'flux')]);
    const example = objectsIn(built.replaceAll('my-operator', name));
    const theirs = ofKind(example, 'HelmRelease').find(({ spec }) => spec.postRenderers);
    const ours = ofKind(example, 'HelmRelease').find(({ metadata }) => metadata.name === theirs.spec.dependsOn[0].name);

    const flags = ['--print-values', '--print-patches', '--set=hooks.enabled=false,image.registry=example.com'];
    const [values, patches] = objectsIn((await convert(await renderShape({}, name, name), flags)).stdout);
    assert.partialDeepStrictEqual(values, ours.spec.values);
    assert.deepEqual(theirs.spec.postRenderers, [{ kustomize: patches }]);

    await flux.addChart(name, NEEDS_CERT_MANAGER);
    [ours.spec.values.image, theirs.spec.values] = [IMAGE, { image: IMAGE_NAME }];
    await apply(example);
    const releases = [ours, theirs].map(({ metadata }) => helmRelease(name, metadata.name));
    await releases[1].untilReady();
    await release.untilOutcome('admitted');
    await testLife(t, release, releases, () => releases[0].setValues({ rotation: { ca: 'once' } }));
  });

  test('a chart with the include, on its default values', { concurrency: 1 }, async (t) => {
    const release = await Release.create(undefined, 'helm4');
    const { name } = release;
    await flux.addChart(name, parentChart('test/fixtures/switching'));
    const spec = {
      interval: '10m',
      driftDetection: { mode: 'enabled' },
      chart: { spec: { chart: name, sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
      values: { image: IMAGE_NAME, ...withUs({ jobs: { linger: null } }) },
    };
    await apply([
      { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata: { name, namespace: name }, spec },
    ]);
    const only = helmRelease(name, name);
    await only.untilReady();
    await release.assertAdmits();
    await testLife(t, release, [only], () => only.setValues({ certs: { rotation: { ca: 'once' } } }));
  });
});
