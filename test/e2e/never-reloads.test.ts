import assert from 'node:assert/strict';
import { test } from 'node:test';
import { JOBS_ONLY, valuesFlags } from '../support/charts.ts';
import { installPlugin } from '../support/convert.ts';
import { attempt, MAIN, run, until } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { converting, Switching, withUs } from '../support/switching.ts';

const STUCK = { server: { NEVER_RELOAD: 'yes' } };
const QUICK = { ...JOBS_ONLY, jobs: { linger: '0s', backoffLimit: 0 }, hooks: { waitForWebhook: true } };
const rolls = (release) => release.writes().filter((write) => /deployments|statefulsets|daemonsets/.test(write));

test('a server that never reloads', async (t) => {
  const release = await Release.withParent(t, 'helm4', STUCK, { ...QUICK, reload: { grace: '1s' } });
  await release.install({}, ['--wait']);
  await release.untilQuiet();
  const [old] = await release.trusted();

  await t.test('keeps its CA trusted past the overlap, and makes the CronJob fail before its certificate ends', (t) =>
    release.withoutRefusals(t, async () => {
      await release.cli(['rotate', '--ca', '--overlap', '0s']);
      await release.untilOverlapEnds();
      assert.match(await release.runCronJob(), /still serving under it/);
      assert.ok((await release.trusted()).includes(old));
      // With this window the pods' certificate is due, and a renewed one is not.
      await release.upgrade({ certs: { certificate: { validity: '1200d', renewBefore: '400d' } } });
      // Within its second of grace, a stale pod is no failure yet.
      await release.untilPast(Date.now() + 2000);
      const log = await release.runCronJob({ succeeds: false });
      assert.match(
        log,
        /"level":"error","message":"Pod \S+ still serves certificate \w+, which expires at .*reload\.restart/,
      );
    }),
  );

  await t.test('shows in status, in list and in an Event, each with the advice to restart', async () => {
    const { code, stdout } = await release.cli(['status'], attempt);
    assert.equal(code, 1, stdout);
    assert.match(stdout, /replaced, until \S+ \(in 365d\).*Restart it/s);
    const listed = await run(process.execPath, [MAIN, 'list', '-n', release.name]);
    assert.match(listed.stdout, / in 365d .*Restart the pod/s);
    const events = await release.objects.list('Event');
    assert.ok(events.some(({ type, reason }) => type === 'Warning' && reason === 'StalePod'));
  });

  await t.test('is rolled once when named, and Helm sees no drift', async (t) => {
    const restart = { certs: { reload: { restart: { deployments: ['{{ .Release.Name }}'] } } } };
    await release.withoutRefusals(t, async () => {
      await release.upgrade(restart, ['--wait']);
      await release.untilPodsServeSecret();
      await until(
        'the old CA to go',
        async () => (await release.cli(['reconcile'])) && !(await release.trusted()).includes(old),
        { every: 1000 },
      );
    });
    const { spec } = await release.objects.get('Deployment', release.name);
    await release.upgrade(restart);
    assert.deepEqual((await release.objects.get('Deployment', release.name)).spec, spec);
    assert.equal(
      release
        .audit()
        .filter(
          ({ verb, objectRef, responseStatus }) =>
            verb === 'patch' && objectRef.resource === 'deployments' && responseStatus.code === 200,
        ).length,
      1,
    );
  });
});

for (const [kind, key, replicas] of [
  ['StatefulSet', 'statefulSets', 2],
  ['DaemonSet', 'daemonSets', 1],
]) {
  test(`a ${kind} that never reloads is rolled by the CronJob`, async (t) => {
    const reload = { grace: '1s', restart: { [key]: ['{{ .Release.Name }}'] } };
    const release = await Release.withParent(t, 'helm3', { ...STUCK, kind, replicas }, { ...QUICK, reload });
    await release.install({}, ['--wait']);
    await release.untilQuiet();
    await until('its pods', async () => (await release.served()).length === replicas);
    assert.deepEqual(rolls(release), []);
    await release.withoutRefusals(t, async () => {
      // Blind to the pods, or it would roll them itself.
      await release.cli(['rotate', '--no-probe-pods']);
      await release.runCronJob();
      await release.untilPodsServeSecret();
    });
    assert.deepEqual(rolls(release), [`patch ${key.toLowerCase()}`]);
  });
}

test('a StatefulSet of one is rolled only when its certificate is about to expire', async (t) => {
  const reload = { grace: '1s', restart: { statefulSets: ['{{ .Release.Name }}'] } };
  const single = { ...STUCK, kind: 'StatefulSet', replicas: 1 };
  const release = await Release.withParent(t, 'helm4', single, { ...QUICK, reload });
  await release.install({}, ['--wait']);
  await release.untilQuiet();
  await release.withoutRefusals(t, async () => {
    // With this window the pod's 365 days are due for renewal, but more than half of it is left.
    await release.upgrade({ certs: { certificate: { validity: '1200d', renewBefore: '400d' } } });
    await release.untilPast(Date.now() + 2000);
    assert.match(await release.runCronJob(), /Rolling statefulset\/\S+ can leave no pod ready/);
  });
  assert.deepEqual(rolls(release), []);

  await release.upgrade({ certs: { certificate: { validity: '2400d', renewBefore: '800d' } } });
  await release.runCronJob();
  await release.untilPodsServeSecret();
  await release.untilOutcome('admitted');
});

test('convert has a server that never reloads rolled, with no value for it', async (t) => {
  await installPlugin();
  const stuck = { subPaths: ['tls.crt', 'tls.key'] };
  const release = await Switching.install(t, 'helm4', stuck);
  const flags = [...converting('helm4'), '--post-renderer-args=--set=reload.grace=1s', '--wait'];
  await release.upgrade({ ...stuck, source: 'cert-manager' }, flags);
  await release.withoutRefusals(t, async () => {
    // Blind to the pods, so that the release's own account rolls them.
    await release.cli(['rotate', '--no-probe-pods']);
    await release.runCronJob();
    await release.untilPodsServeSecret();
  });
  assert.ok(rolls(release).includes('patch deployments'));
});

test('leave stops at a server that never reloads, and rolls it when told to', async (t) => {
  const stuck = { subPaths: ['tls.crt', 'tls.key'] };
  const release = await Switching.install(t, 'helm4', { ...stuck, ...withUs({ reload: { grace: '1s' } }) });
  const flags = valuesFlags(...release.baseValues, stuck);
  const { stdout: manifests } = await release.helm(['template', release.name, release.chart, ...flags]);
  const before = await release.served();

  await release.withoutRefusals(t, async () => {
    const { code, output } = await release.leave([], manifests, attempt);
    assert.deepEqual([code, /have not all moved .*--restart/.test(output)], [1, true], output);
    assert.deepEqual(await release.served(), before);
    assert.ok(await release.caSecret());

    await release.leave(['--restart', `deployment/${release.name}`], manifests);
  });
  assert.ok(manifests.includes((await release.secret()).data['tls.crt']));
  await release.untilPodsServeSecret();
  assert.equal(await release.caSecret(), undefined);
});
