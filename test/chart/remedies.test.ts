// Which of watch, the release Job and a restart a release gets when its values leave that open.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { helmHookOf, ofKind, parentChart, render } from '../support/charts.ts';
import { runsOf } from './support.ts';

const WITH_FILL = { flags: ['--api-versions', 'admissionregistration.k8s.io/v1/MutatingAdmissionPolicy'] };
const NO_TARGET = { service: { name: 'a' }, example: { enabled: false }, targets: { required: false } };
const REMOTE = { remote: { kubeconfigSecrets: ['edge'], url: 'https://a.example.com', targets: { crds: ['a.b'] } } };

function runnersIn(objects) {
  const runs = runsOf(objects.filter((object) => !helmHookOf(object) && object.kind !== 'CronJob'));
  return runs.map(([command]) => (command === 'watch' ? 'watch' : 'Job')).sort();
}

for (const [what, values, options, expected] of [
  ['without the fill policy', {}, {}, ['watch']],
  ['with the fill policy', {}, WITH_FILL, ['Job']],
  ['with the policy switched off', { admissionPolicies: { fill: false } }, WITH_FILL, ['watch']],
  ['with a PodMonitor', { watch: { podMonitor: { enabled: true } } }, WITH_FILL, ['watch']],
  ['with a target that the policy does not reach', REMOTE, WITH_FILL, ['watch']],
  ['with a provided certificate', { issuer: { type: 'provided' }, secret: { name: 'a' } }, WITH_FILL, ['watch']],
  ['with no target', NO_TARGET, {}, ['Job']],
  ['with watch switched off', { watch: { enabled: false } }, {}, ['Job']],
  ['with registerAfterReady', { webhookConfiguration: { registerAfterReady: true } }, {}, ['Job', 'watch']],
  ['with a sync wave', { jobs: { argoSyncWave: 1 } }, {}, ['Job', 'watch']],
]) {
  test(`a release ${what} has ${expected.join(' and ')}`, async () => {
    assert.deepEqual(runnersIn(await render(values, options)), expected);
  });
}

test('a watch that nobody asked for gets no alerts, since nobody scrapes it', async () => {
  const { text } = await render({ watch: { alerts: { enabled: true } } });
  assert.match(text, /WebhookCertsRenewalFailing/);
  assert.doesNotMatch(text, /WebhookCertsAbsent/);
});

test('the workloads that are known are restarted, with a right on those alone', async () => {
  const including = { chart: parentChart('examples/parent-chart') };
  for (const [values, options, expected] of [
    [{}, {}, ['demo-webhook-certs']],
    [{ webhook: { image: 'a' }, targets: { required: false } }, {}, ['demo-webhook-certs']],
    [{}, including, ['demo-my-webhook']],
    [{ reload: { restart: { deployments: [] } } }, {}, []],
    [{ reload: { restart: { deployments: ['other'] } } }, {}, ['other']],
    [{ rbac: { create: false }, serviceAccount: { name: 'mine' } }, {}, []],
    [NO_TARGET, {}, []],
  ]) {
    const objects = await render(values, options);
    const flags = expected.map((name) => `--restart=deployment/${name}`);
    for (const args of runsOf(objects))
      assert.deepEqual(
        args.filter((arg) => arg.startsWith('--restart')),
        flags,
      );
    for (const { rules } of ofKind(objects, 'Role')) {
      const onWorkloads = rules.filter(({ apiGroups }) => apiGroups.includes('apps'));
      assert.deepEqual(
        onWorkloads.flatMap(({ resourceNames }) => resourceNames),
        expected,
      );
    }
  }
});

test("a Service's name may start with a digit", async () => {
  const objects = await render({ service: { name: '1password-injector', additionalNames: ['2nd'] } });
  assert.equal(ofKind(objects, 'Service')[0].metadata.name, '1password-injector');
});
