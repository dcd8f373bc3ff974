import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { HELMS, IMAGE_NAME, render } from '../support/charts.ts';
import { servedBy } from '../support/pki.ts';
import { ROOT, run, until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

const WITHOUT_HOOKS = { hooks: { enabled: false }, ca: { settle: '1s' } };
const WATCH = 'app.kubernetes.io/component=watch';

const watchPods = (release) => release.objects.list('Pod', WATCH);
const isReady = ({ status }) => status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
/** Pods come and go at their own pace, and Helm keeps a record of each revision. */
const objectsOf = async (release) =>
  (await release.leftovers()).filter((name) => !/^(Pod\/|EndpointSlice\/|Secret\/sh\.helm\.)/.test(name));

for (const helm of HELMS) {
  test(`${helm}: a release without hooks`, async (t) => {
    // Its pod waits for the Secret to start, and for the bundle to be ready.
    const parent = { replicas: 1, server: { READY_WITH_BUNDLE_OF: '{{ .Release.Name }}' } };
    const release = await Release.withParent(t, helm, parent, WITHOUT_HOOKS);
    const upgrade = (certs = {}) => release.upgrade({ certs }, ['--wait']);
    await release.install({}, ['--wait']);
    await release.assertAdmits();
    const installed = await objectsOf(release);

    await t.test('is left alone by an upgrade that changes nothing', async (t) => {
      const state = async () => [await release.secrets(), (await watchPods(release)).map((pod) => pod.metadata.uid)];
      const before = await state();
      await release.withoutRefusals(t, upgrade);
      assert.deepEqual(await state(), before);
    });

    await t.test('fails --wait over a mistyped target, says why, and rolls back', (t) =>
      release.withoutRefusals(t, async () => {
        const certs = { targets: { validatingWebhooks: ['mistyped'] }, hooks: { targetWait: '0s' } };
        await release.fails('upgrade', { certs }, ['--wait', '--timeout=5s']);
        const events = ['events', '--namespace', release.name, '--for', `secret/${release.secretName}`];
        await until(
          'the cause',
          async () => /Warning +TargetMissing .*\/mistyped does not exist/.test((await run('kubectl', events)).stdout),
          { every: 500 },
        );
        // On a slow machine Helm gives up before the pod has started, so ask the pod too.
        const [pod] = await until('its address', async () => {
          const pods = await watchPods(release);
          return pods.length === 1 && pods[0].status.podIP && pods;
        });
        const answer = await fetch(`http://${pod.status.podIP}:8080/readyz`);
        assert.deepEqual([answer.status, isReady(pod)], [503, false]);
        assert.match(await answer.text(), /mistyped does not exist/);

        await release.helm(['rollback', release.name, '--wait']);
        assert.deepEqual((await watchPods(release)).map(isReady), [true]);
      }),
    );

    await t.test('has a new CA and certificate when the upgrade that asks for them returns', async (t) => {
      const [[oldCa], old] = [await release.trusted(), await release.certificate()];
      await release.withoutRefusals(t, () =>
        release.withHastyKubelet(async () => {
          await upgrade({ rotation: { ca: 'once' } });
          assert.notEqual((await release.certificate()).issuer, old.issuer);
          await release.untilPodsServeSecret();
        }),
      );
      const trusted = await release.trusted();
      assert.deepEqual([trusted.length, trusted.includes(oldCa)], [2, true]);
    });

    await t.test('switches its hooks on and off again, and keeps nothing of the other mode', async (t) => {
      const secret = await release.secret();
      await release.withoutRefusals(t, async () => {
        await upgrade({ hooks: { enabled: true } });
        const watches = await release.objects.list('Deployment', WATCH);
        assert.deepEqual(
          watches.map(({ metadata }) => metadata.name),
          [`${release.name}-certs-watch`],
        );
        await upgrade();
      });
      assert.deepEqual(await objectsOf(release), installed);
      assert.deepEqual(await release.secret(), secret);
    });

    await t.test('leaves only its Secrets when it is uninstalled', async () => {
      await release.helm(['uninstall', release.name]);
      await until('the watch to end', async () => (await watchPods(release)).length === 0);
      const left = await objectsOf(release);
      assert.deepEqual(left, [`Secret/${release.secretName}`, `Secret/${release.secretName}-ca`]);
    });
  });
}

/** A Service that no target calls, with a pod that never reloads its certificate. */
async function addStuckServer(release, name) {
  const labels = { app: name };
  const ports = [{ port: 443, targetPort: 9443 }];
  await release.objects.create('Service', name, { spec: { selector: labels, ports } });
  const container = {
    name,
    image: IMAGE_NAME,
    command: ['node', '--eval', readFileSync(join(ROOT, 'test/fixtures/consumer/server.cjs'), 'utf8')],
    env: [{ name: 'NEVER_RELOAD', value: 'yes' }],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    volumeMounts: [{ name: 'tls', mountPath: '/tmp/k8s-webhook-server/serving-certs' }],
  };
  const spec = {
    containers: [container],
    volumes: [{ name: 'tls', secret: { secretName: release.secretName } }],
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    terminationGracePeriodSeconds: 1,
  };
  await release.objects.create('Pod', name, { metadata: { labels }, spec });
  return until('the stuck server to serve', async () => {
    const [{ endpoints }] = await release.objects.list('EndpointSlice', `kubernetes.io/service-name=${name}`);
    return servedBy(endpoints[0].addresses[0], 9443);
  });
}

test('applied by kubectl, with namespaceOverride and two Services', async (t) => {
  const release = await Release.alone(t, 'helm4', WITHOUT_HOOKS);
  const { name, probeNamespace: elsewhere } = release;
  release.baseValues.push({
    namespaceOverride: name,
    service: { additionalNames: ['second'] },
    webhook: { replicas: 1 },
    ca: { overlap: '0s' },
  });
  let manifest;
  const kubectl = (...args) => run('kubectl', [...args, '--filename', '-'], { input: manifest });
  async function apply(values = {}) {
    manifest = (await render([...release.baseValues, values], { release: name, namespace: elsewhere })).text;
    await kubectl('apply');
    await run('kubectl', ['rollout', 'status', '--namespace', name, `deployment/${name}-solo-watch`]);
  }
  t.after(() => kubectl('delete', '--wait=false'));

  await apply();
  await release.assertAdmits();
  assert.deepEqual(await api.within(elsewhere).list('Secret'), []);

  await t.test('an entry that is added gets the bundle, and the first keeps it', async () => {
    const bundle = await release.bundle();
    release.baseValues.push({ webhooks: [release.webhook('first'), release.webhook('added')] });
    await apply();
    await until('both bundles', async () => {
      const { webhooks } = await release.objects.get(VALIDATING, name);
      return webhooks.filter(({ clientConfig }) => atob(clientConfig.caBundle) === bundle).length === 2;
    });
    await release.untilOutcome('admitted');
  });

  await t.test('a pod behind the second Service that never reloads keeps the old CA trusted', async (t) => {
    const served = await addStuckServer(release, 'second');
    assert.ok(served.checkHost(`second.${name}.svc`));
    const [old] = await release.trusted();
    // The watch looks at stale pods twice a minute, and at once when a target changes.
    const untilLooking = (what, check) =>
      until(
        what,
        () => release.objects.patch(VALIDATING, name, { metadata: { labels: { look: `${Date.now()}` } } }).then(check),
        { every: 500 },
      );
    await release.withoutRefusals(t, async () => {
      await apply({ rotation: { ca: 'once' } });
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      const [{ metadata }] = await watchPods(release);
      await untilLooking('the old CA to be kept for that pod alone', async () =>
        (await release.logOf(metadata.name)).includes('is still trusted: second still serving under it'),
      );
      assert.ok((await release.trusted()).includes(old));

      await release.objects.delete('Pod', 'second');
      await untilLooking('the old CA to go', async () => !(await release.trusted()).includes(old));
    });
  });
});
