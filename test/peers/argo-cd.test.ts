// A real Argo CD with the example Applications, and kubectl.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathOf, VALIDATING } from '../support/api.ts';
import { Application } from '../support/argo-application.ts';
import { ArgoCd } from '../support/argo-cd.ts';
import { IMAGE, IMAGE_NAME, render } from '../support/charts.ts';
import { startProbe } from '../support/probe.ts';
import { attempt, MAIN, ROOT, run, until } from '../support/process.ts';
import { api, Release, SERVES_FILL } from '../support/release.ts';

const TRACKING = 'argocd.argoproj.io/tracking-id';
const ONE_POD = { webhook: { replicas: 1, args: ['--no-keep-alive'] } };

const renderOf = (release, values = {}, flags = []) =>
  render([...release.baseValues, values], { release: release.name, namespace: release.name, flags });
const stateOf = async (release) => [await release.secrets(), await release.bundle()];

/** For an action during which the configuration is absent for a while. Returns the requests that were refused. */
async function refusedDuring(t, release, action, endsWith = 'admitted') {
  if (endsWith !== 'admitted') await release.assertAdmits();
  const probe = startProbe(api, release.probeNamespace);
  try {
    await action();
    await (endsWith === 'admitted' ? probe.finish() : release.untilOutcome(endsWith));
  } finally {
    await probe.stop();
  }
  const { admitted, refused, unchecked } = await probe.stop();
  t.diagnostic(`${admitted.length} admitted, ${refused.length} refused, ${unchecked.length} unchecked`);
  return refused;
}

/** Unforced, unlike Argo CD's own apply, so that a field which we own too would be a conflict. */
async function assertNoConflictOrDifference(app) {
  await app.untilGreen();
  const items = (await app.render()).filter(({ metadata }) => !metadata.annotations?.['argocd.argoproj.io/hook']);
  const list = () => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const live = await run('kubectl', ['get', '--output=json', '--filename', '-'], { input: list() });
  JSON.parse(live.stdout).items.forEach(({ metadata: { annotations } }, index) => {
    const { metadata } = items[index];
    metadata.annotations = { ...metadata.annotations, [TRACKING]: annotations[TRACKING] };
  });
  const { code, output } = await attempt(
    'kubectl',
    ['diff', '--server-side', '--field-manager=argocd-controller', '--filename', '-'],
    { input: list() },
  );
  assert.deepEqual([code, output], [0, '']);
}

/** Leaves the status that a failed run after a good one leaves. Argo CD's health check reads nothing else. */
async function failCronJob(release) {
  const [{ metadata }] = await release.objects.list('CronJob');
  const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  const status = { lastSuccessfulTime: ago(2), lastScheduleTime: ago(1) };
  const path = `${pathOf('CronJob', release.name, metadata.name)}/status`;
  await api.must('PATCH', path, { status }, 'application/merge-patch+json');
}

async function deleteAndAwaitSelfHeal(release, app) {
  const { operation } = await app.syncedAfter(() => release.objects.delete(VALIDATING, release.name));
  // Argo CD runs no hooks in a sync of chosen resources.
  assert.partialDeepStrictEqual(operation.sync.resources, [{ kind: VALIDATING }]);
}

async function testExample(t, argo) {
  const release = await Release.alone(t, 'helm3', { ...ONE_POD, secret: { deleteOnUninstall: true } });
  const app = new Application(argo, release);
  app.writeValues();

  await t.test('no request is refused once the first sync has succeeded', async (t) => {
    let syncedAt;
    const refused = await refusedDuring(t, release, async () => {
      await app.syncedAfter(app.create);
      syncedAt = Date.now();
      await release.assertAdmits();
    });
    assert.deepEqual(
      refused.filter(({ at }) => at >= syncedAt),
      [],
    );
  });

  await t.test('a failed CronJob leaves the Application healthy; a resync passes, and changes nothing', (t) =>
    release.withoutRefusals(t, async () => {
      const earlier = await stateOf(release);
      await failCronJob(release);
      await app.untilGreen();
      await app.sync();
      assert.deepEqual(await stateOf(release), earlier);
    }),
  );

  await t.test('selfHeal brings a deleted configuration back, and no request is refused', async (t) => {
    const earlier = await stateOf(release);
    const refused = await refusedDuring(t, release, () => deleteAndAwaitSelfHeal(release, app));
    if (SERVES_FILL) assert.deepEqual(refused, []);
    assert.deepEqual(await stateOf(release), earlier);
  });

  await t.test('a commit that adds an entry and rotates the CA is applied server-side', (t) =>
    release.withBundleDropped(t, async () => {
      const earlier = await release.certificate();
      const syncOptions = [...app.manifest.spec.syncPolicy.syncOptions, 'ServerSideApply=true'];
      await app.patch({ spec: { syncPolicy: { syncOptions } } });
      app.writeValues({ webhooks: ['first', 'second'].map((name) => release.webhook(name)), rotation: { ca: 'one' } });
      await release.withHastyKubelet(async () => {
        await app.syncedAfter(app.push);
        assert.notEqual((await release.certificate()).issuer, earlier.issuer);
        await release.untilPodsServeSecret();
      });
      const { webhooks, metadata } = await release.objects.get(VALIDATING, release.name);
      assert.equal(webhooks.length, 2);
      assert.partialDeepStrictEqual(metadata.managedFields, [{ manager: 'argocd-controller', operation: 'Apply' }]);
    }),
  );

  await t.test('a rotation by hand makes no conflict or difference, and a resync does not undo it', (t) =>
    release.withoutRefusals(t, async () => {
      await release.cli(['rotate', '--ca']);
      const earlier = await stateOf(release);
      await assertNoConflictOrDifference(app);
      await app.sync(['ServerSideApply=true']);
      await assertNoConflictOrDifference(app);
      assert.deepEqual(await stateOf(release), earlier);
    }),
  );

  await t.test('a sync with Replace=true keeps the certificate and the bundle', (t) =>
    release.withBundleDropped(t, async () => {
      const earlier = await stateOf(release);
      const { syncResult } = await app.sync(['Replace=true']);
      assert.match(syncResult.resources.find(({ kind }) => kind === VALIDATING).message, /replaced$/);
      assert.deepEqual(await stateOf(release), earlier);
    }),
  );

  await t.test(
    'deleting the Application removes the release and its Secrets, and no request fails over a certificate',
    async (t) => {
      const refused = await refusedDuring(t, release, () => app.delete(), 'unchecked');
      assert.deepEqual(
        refused.filter(({ message }) => /x509|tls:/.test(message)),
        [],
      );
      // When its cache lags, Argo CD neither waits for the objects of a PostDelete hook nor deletes them.
      await until('the rest to go', async () => {
        const leftovers = (await release.leftovers()).filter((name) => !name.includes('-cleanup-'));
        assert.deepEqual(leftovers, []);
        return true;
      });
    },
  );
}

async function testLaterWave(t, argo) {
  const annotations = { 'argocd.argoproj.io/sync-wave': '1' };
  const release = await Release.alone(t, 'helm3', ONE_POD);
  release.baseValues.push({ webhookConfiguration: { name: release.name, annotations } });
  const app = new Application(argo, release);
  app.manifest.spec.syncPolicy.retry = { limit: 0 };
  const metadata = { name: 'parent', annotations: { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': '-10' } };
  app.write('chart/templates/parent.yaml', JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata }));

  await t.test('without watch, the sync fails before the target exists, and names the value to set', async () => {
    app.writeValues({ watch: { enabled: false }, jobs: { backoffLimit: 0 } });
    assert.equal((await app.operationAfter(app.create)).phase, 'Failed');
    const { status } = await release.objects.get('Job', `${release.name}-release`);
    assert.notEqual(status.conditions.at(-1).reason, 'DeadlineExceeded');
    const events = (await release.objects.list('Event')).filter(({ reason }) => reason === 'TargetMissing');
    assert.match(events[0]?.message, /later wave, set jobs\.argoSyncWave/);
    assert.equal(await release.objects.get(VALIDATING, release.name), undefined);
  });

  await t.test("a hook that has only Helm's annotations runs beside ours", async () => {
    const { resources } = (await app.get()).status.operationState.syncResult;
    assert.partialDeepStrictEqual(resources, [{ name: 'parent', hookType: 'PreSync', hookPhase: 'Succeeded' }]);
  });

  await t.test('with that value, no request is refused as it comes or goes', async (t) => {
    app.writeValues({ jobs: { argoSyncWave: 1, linger: '0s' } });
    assert.deepEqual(await refusedDuring(t, release, () => app.syncedAfter(app.push)), []);
    assert.deepEqual(await refusedDuring(t, release, () => app.delete(), 'unchecked'), []);
    assert.ok((await release.secrets()).every(Boolean));
  });
}

async function testConvert(t, argo) {
  await argo.startPlugin(join(ROOT, 'examples', 'argo-cd', 'convert', 'plugin.yaml'), { 'webhook-certs': MAIN });
  const release = await Release.create(undefined, 'helm3');
  const app = new Application(argo, release, 'convert/application.yaml');
  const { path, plugin } = app.manifest.spec.source;
  plugin.parameters[0].string = `image.registry=${IMAGE.registry},image.tag=${IMAGE.tag}`;
  app.copy('test/fixtures/needs-cert-manager', path);
  app.write(`${path}/values.yaml`, app.read(`${path}/values.yaml`).replace(/^image: .*/m, `image: ${IMAGE_NAME}`));

  const { syncResult } = await app.syncedAfter(app.create);
  assert.partialDeepStrictEqual(syncResult.resources, [{ kind: 'Job', hookType: 'PostSync', hookPhase: 'Succeeded' }]);
  await release.untilOutcome('admitted');
  await app.untilGreen();
  // There is no policy here, so this is the work of watch.
  const earlier = await stateOf(release);
  await refusedDuring(t, release, () => deleteAndAwaitSelfHeal(release, app));
  assert.deepEqual(await stateOf(release), earlier);
  await app.delete();
}

// One at a time, since several probes at once can overwhelm the API server of a small machine.
describe('Argo CD', () => {
  const argo = new ArgoCd();
  before(() => argo.start());
  after(() => argo.stop());
  test('the example Application', (t) => testExample(t, argo));
  test('a target in a later wave', (t) => testLaterWave(t, argo));
  test('a chart that needs cert-manager syncs through the plugin, and survives selfHeal', (t) => testConvert(t, argo));
});

for (const flag of ['--no-hooks', '--skip-tests']) {
  test(`helm template ${flag} | kubectl apply works, twice`, async (t) => {
    const release = await Release.alone(t, 'helm4', { webhook: { replicas: 1 }, jobs: { linger: '1s' } });
    const { text } = await renderOf(release, {}, [flag]);
    const untilJobsEnd = () =>
      until('the Jobs to end', async () =>
        (await release.objects.list('Job')).every(({ status }) => status.completionTime),
      );
    await run('kubectl', ['apply', '--filename', '-'], { input: text });
    t.after(() => run('kubectl', ['delete', '--wait=false', '--ignore-not-found', '--filename', '-'], { input: text }));
    await release.untilOutcome('admitted');
    // A run still records that its CA is published after the first request has passed.
    await until('that record', async () =>
      (await release.objects.list('Event')).some(({ reason }) => reason === 'Published'),
    );
    await untilJobsEnd();
    const earlier = await stateOf(release);
    await run('kubectl', ['apply', '--filename', '-'], { input: text });
    await untilJobsEnd();
    assert.deepEqual(await stateOf(release), earlier);
    await release.assertAdmits();
  });
}
