// A release with no value set but its names and its image. It runs on a cluster with the fill policy, and on one without.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { HELMS } from '../support/charts.ts';
import { attempt, run } from '../support/process.ts';
import { Release, SERVES_FILL } from '../support/release.ts';

const entries = (count) => ({ webhooks: ['first', 'second', 'third'].slice(0, count) });

function secondConfiguration(release) {
  const { path, ...webhook } = release.webhook('added');
  const clientConfig = { service: { namespace: release.name, name: release.name, path } };
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: VALIDATING,
    metadata: { name: `${release.name}-added` },
    webhooks: [{ ...webhook, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
  };
}

for (const helm of HELMS) {
  test(`${helm}: default values, with ${SERVES_FILL ? 'the fill policy' : 'watch'}`, async (t) => {
    const release = await Release.withParent(t, helm, { replicas: 1 });
    const { name, objects } = release;
    const force = helm === 'helm3' ? ['--force'] : ['--force-replace', '--server-side=false'];
    const jobs = await release.jobsDuring(() => release.install({}, ['--wait']));
    await release.untilOutcome('admitted');

    await t.test('either a pod is resident or the release Job runs', async () => {
      const watches = await objects.list('Deployment', 'app.kubernetes.io/component=watch');
      assert.deepEqual([watches.length, jobs], SERVES_FILL ? [0, ['post', 'pre', 'release']] : [1, ['post', 'pre']]);
    });

    await t.test("the Jobs' account cannot change what the webhook sees", async () => {
      const patch = '[{"op": "add", "path": "/webhooks/0/rules/0/resources/-", "value": "secrets"}]';
      const as = `--as=system:serviceaccount:${name}:${name}-certs`;
      const { stderr } = await attempt('kubectl', ['patch', VALIDATING, name, '--type=json', '-p', patch, as]);
      assert.match(stderr, /webhook-certs may change only the caBundles/);
    });

    await t.test('an upgrade that changes nothing runs one Job, and one with a new value prepares first', (t) =>
      release.withoutRefusals(t, async () => {
        assert.deepEqual(await release.jobsDuring(release.upgrade), ['post']);
        release.baseValues.push({ certs: { certificate: { renewBefore: '31d' } } });
        assert.ok((await release.jobsDuring(release.upgrade)).includes('pre'));
      }),
    );

    await t.test("a platform's addition to a selector does not fail such an upgrade", async () => {
      const [entry] = (await objects.get(VALIDATING, name)).webhooks;
      const exemption = { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] };
      const namespaceSelector = { ...entry.namespaceSelector, matchExpressions: [exemption] };
      const input = JSON.stringify({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: VALIDATING,
        metadata: { name },
        webhooks: [{ name: entry.name, namespaceSelector }],
      });
      const flags = ['--server-side', '--force-conflicts', '--field-manager=platform', '--filename', '-'];
      await run('kubectl', ['apply', ...flags], { input });
      assert.ok((await release.jobsDuring(release.upgrade)).includes('pre'));
    });

    await t.test('an entry is added', (t) => release.withBundleDropped(t, () => release.upgrade(entries(2))));

    await t.test('an entry is added with --no-hooks', (t) =>
      release.withBundleDropped(t, () => release.upgrade(entries(3), ['--no-hooks'])),
    );

    await t.test('a bundle is wiped, and the target is replaced', async (t) => {
      const { stdout } = await release.helm(['get', 'manifest', name]);
      const input = stdout.split(/^---$/m).find((document) => document.includes(`\nkind: ${VALIDATING}`));
      await release.withBundleDropped(t, release.wipeBundle);
      await release.withBundleDropped(t, () => run('kubectl', ['replace', '--filename', '-'], { input }));
      // Helm knows its objects by these.
      const metadata = {
        labels: { 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': name },
      };
      await objects.patch(VALIDATING, name, { metadata });
    });

    await t.test('an upgrade is forced', (t) => release.withBundleDropped(t, () => release.upgrade({}, force)));

    const added = secondConfiguration(release);
    await t.test('an upgrade adds a configuration, renames every object of ours and replaces the CA', async (t) => {
      const before = await release.trusted();
      const targets = { validatingWebhooks: [name, added.metadata.name] };
      const values = { extraObjects: [added], certs: { targets, fullnameOverride: 'renamed', rotation: { ca: '1' } } };
      await release.withHastyKubelet(() =>
        release.withBundleDropped(t, async () => {
          await release.upgrade(values, ['--wait']);
          await release.untilPodsServeSecret();
        }),
      );
      assert.equal((await release.trusted()).length, before.length + 1);
    });

    await t.test('during the overlap, a target is deleted and created again', async (t) => {
      await release.untilQuiet();
      await release.withBundleDropped(t, async () => {
        await objects.delete(VALIDATING, added.metadata.name);
        await objects.create(VALIDATING, added.metadata.name, added);
      });
      assert.match((await release.cli(['status'])).stdout, SERVES_FILL ? /^fill +in effect/m : /^fill +off/m);
    });

    const denied = release.audit().filter(({ responseStatus }) => /AdmissionPolicy/.test(responseStatus?.message));
    assert.deepEqual(denied, []);
  });
}
