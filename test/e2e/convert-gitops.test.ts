// The examples for Flux and Helmfile, with the fixture in the place of their chart. Helm 4 and Kustomize stand in for
// Flux, which is built of those two.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { CHART, HELM_ENV, IMAGE, IMAGE_NAME, ofKind, valuesFlags } from '../support/charts.ts';
import { convert, installPlugin, NEEDS_CERT_MANAGER, objectsIn, renderShape, toYaml } from '../support/convert.ts';
import { installKustomizer } from '../support/kustomizer.ts';
import { MAIN, ROOT, run, temporaryFolder, until } from '../support/process.ts';
import { Release } from '../support/release.ts';

const EXAMPLES = join(ROOT, 'examples');

/** Flux waits, for Jobs too, unless it is told not to. */
const waitFlags = ({ disableWait } = {}) => (disableWait ? [] : ['--wait', '--wait-for-jobs']);

const untilOnlySecretsAreLeft = (release, secrets) =>
  until('all but the Secrets to go', async () => {
    assert.deepEqual(await release.leftovers(), secrets);
    return true;
  });

test('Flux: the example holds what convert prints, and works from install to uninstall', async (t) => {
  const release = await Release.create(t, 'helm4');
  const { name } = release;
  const { stdout: built } = await run('kustomize', ['build', join(EXAMPLES, 'flux')]);
  const helmReleases = ofKind(objectsIn(built.replaceAll('my-operator', name)), 'HelmRelease');
  const theirs = helmReleases.find(({ spec }) => spec.postRenderers);
  const ours = helmReleases.find(({ metadata }) => metadata.name === theirs.spec.dependsOn[0].name);

  const flags = ['--print-values', '--print-patches', '--set=hooks.enabled=false,image.registry=example.com'];
  const [values, patches] = objectsIn((await convert(await renderShape({}, name, name), flags)).stdout);
  assert.partialDeepStrictEqual(values, ours.spec.values);
  assert.deepEqual(theirs.spec.postRenderers, [{ kustomize: patches }]);

  const postRenderer = await installKustomizer(name, theirs.spec.postRenderers[0]);
  const deploy = (verb, { metadata, spec }, chart, ...more) =>
    release.helm([verb, metadata.name, chart, '--force-conflicts', ...waitFlags(spec[verb]), ...more]);
  const deployBoth = async (verb, more = {}) => {
    await deploy(verb, ours, CHART, ...valuesFlags(ours.spec.values, { image: IMAGE }, more));
    await deploy(verb, theirs, NEEDS_CERT_MANAGER, `--set=image=${IMAGE_NAME}`, postRenderer);
  };
  t.after(() => release.helm(['uninstall', ours.metadata.name, '--ignore-not-found']));
  await deployBoth('install');
  await release.untilOutcome('admitted');

  const before = await release.certificate();
  await release.withoutRefusals(t, () =>
    release.withHastyKubelet(async () => {
      await deployBoth('upgrade', { rotation: { ca: 'once' } });
      await until('a new CA to sign', async () => (await release.certificate()).issuer !== before.issuer);
      await release.untilPodsServeSecret();
    }),
  );

  // Flux corrects drift by applying the stored manifest, with no hook.
  await release.objects.delete(VALIDATING, name);
  const stored = objectsIn((await release.helm(['get', 'manifest', name])).stdout);
  await release.objects.create(VALIDATING, name, ofKind(stored, VALIDATING)[0]);
  await until('the bundle to be back', release.bundle);
  await release.untilOutcome('admitted');

  for (const { metadata } of [theirs, ours]) await release.helm(['uninstall', metadata.name]);
  await untilOnlySecretsAreLeft(release, [`Secret/${name}-tls`, `Secret/${name}-tls-ca`]);
  assert.equal(await release.objects.get(VALIDATING, name), undefined);
});

for (const [helm, file] of Object.entries({ helm4: 'helmfile.yaml', helm3: 'helmfile-helm3.yaml' })) {
  test(`Helmfile with ${helm}: the example syncs, and is destroyed`, async (t) => {
    const release = await Release.create(t, helm);
    const folder = temporaryFolder();
    const text = readFileSync(join(EXAMPLES, 'helmfile', file), 'utf8')
      .replace('registry=example.com', `registry=${IMAGE.registry}, --set=image.tag=${IMAGE.tag}`)
      .replaceAll('my-operator', release.name);
    const [example] = objectsIn(text)[0].releases;
    const releases = [{ ...example, chart: NEEDS_CERT_MANAGER, values: [{ image: IMAGE_NAME }] }];
    writeFileSync(join(folder, file), toYaml({ releases }));

    const env = { ...HELM_ENV, HELM_DATA_HOME: folder, HELMFILE_UPGRADE_NOTICE_DISABLED: 'true' };
    if (helm === 'helm4') await installPlugin(undefined, env);
    else {
      symlinkSync(MAIN, join(folder, 'webhook-certs'));
      env.PATH = folder + delimiter + process.env.PATH;
    }
    const helmfile = (verb) => run('helmfile', ['--helm-binary', helm, '--file', join(folder, file), verb], { env });
    await helmfile('sync');
    await release.untilOutcome('admitted');
    await helmfile('destroy');
    assert.deepEqual(await release.objects.list('CronJob'), []);
    assert.equal(await release.objects.get(VALIDATING, release.name), undefined);
  });
}
