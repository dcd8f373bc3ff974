// A person who repairs a release whose Jobs may not nudge.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withDeliveryHeld } from '../support/kubelet.ts';
import { VALIDATING } from '../support/api.ts';
import { JOBS_ONLY, NO_RESTART } from '../support/charts.ts';
import { attempt, logLines, until } from '../support/process.ts';
import { Release } from '../support/release.ts';

const nudgesIn = ({ stderr }) => logLines(stderr).filter(({ action }) => action === 'Nudge');

test('by hand', async (t) => {
  const release = await Release.alone(t, 'helm4', [
    JOBS_ONLY,
    NO_RESTART,
    { jobs: { linger: '0s' }, webhook: { replicas: 1 } },
  ]);
  await release.install({}, ['--wait']);
  await release.untilQuiet();

  await t.test('the example server answers in the version that it is asked in', async () => {
    const ask = (version) =>
      release.objects.patch(VALIDATING, release.name, [
        { op: 'replace', path: '/webhooks/0/admissionReviewVersions', value: [version] },
      ]);
    await release.withoutRefusals(t, () => ask('v1beta1'));
    await ask('v1');
    await release.helm(['upgrade', release.name, release.chart, '--reuse-values', '--force-conflicts', '--no-hooks']);
  });

  await t.test(
    'an expired certificate is replaced, and the pods are nudged if that is allowed and wanted',
    async () => {
      await release.cli(['rotate', '--cert-validity', '20s', '--no-probe-pods']);
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      await release.untilOutcome('refused');
      const [{ metadata }] = await release.objects.list('ServiceAccount', 'app.kubernetes.io/component=certificates');
      const asJob = [
        '--as',
        `system:serviceaccount:${release.name}:${metadata.name}`,
        '--validating-webhook',
        release.name,
      ];

      await withDeliveryHeld(await release.pods(), async () => {
        const refused = await release.cli(['reconcile', ...asJob, '--timeout', '12s'], attempt);
        const warnings = logLines(refused.stderr).filter(({ message }) =>
          /cannot be nudged.*may not patch pods/.test(message),
        );
        assert.deepEqual([refused.code, warnings.length], [1, 1], refused.stderr);
        assert.match(refused.stderr, /Waiting: Pod \S+ is refused: .*has yet to load/);
        assert.doesNotMatch(refused.stderr, /Restart it/);

        const unwanted = await release.cli(['reconcile', '--no-nudge', '--timeout', '5s'], attempt);
        assert.deepEqual([unwanted.code, nudgesIn(unwanted)], [1, []]);
        const status = await release.cli(['status', '--output', 'json'], attempt);
        assert.deepEqual(JSON.parse(status.stdout).steps, []);
        assert.notDeepEqual(nudgesIn(await release.cli(['reconcile', '--timeout', '5s'], attempt)), []);
      });
      await release.cli(['reconcile']);
      await release.assertAdmits();
    },
  );

  await t.test('a leaked CA is gone when rotate ends, and a rotation that waits for nothing nudges nobody', (t) =>
    release.withoutRefusals(t, async () => {
      const [old] = await release.trusted();
      await release.cli(['rotate', '--ca', '--leaked']);
      assert.ok(!(await release.trusted()).includes(old));
      assert.deepEqual(nudgesIn(await release.cli(['rotate'])), []);
    }),
  );

  await t.test('the advice for an immutable Secret brings the pods a certificate that can be renewed', async (t) => {
    await release.objects.patch('Secret', release.secretName, { immutable: true });
    const { stdout } = await release.cli(['status'], attempt);
    const [, caName] = /with a new secret\.name, and with secret\.caName (\S+)\. /.exec(stdout);
    release.secretName = 'renewable';
    await release.withoutRefusals(t, async () => {
      await release.upgrade({ secret: { name: 'renewable', caName } }, ['--wait']);
      await until('the old pod to go', async () => (await release.pods()).length === 1);
      await release.cli(['rotate', '--nudge']);
      await release.untilPodsServeSecret();
    });
  });
});
