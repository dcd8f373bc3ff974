// What Helm's own commands must do. A file for each Helm runs these, so that the two go side by side.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { decode, MUTATING, VALIDATING } from '../../support/api.ts';
import { CHART, JOBS_ONLY } from '../../support/charts.ts';
import { verifyStrictly } from '../../support/pki.ts';
import { attempt, logLines, until } from '../../support/process.ts';
import { publishChart } from '../../support/registry.ts';
import { Release } from '../../support/release.ts';

const untilLeftovers = (release, expected) =>
  until('the leftovers', async () => !assert.deepEqual(await release.leftovers(), expected), { every: 1000 });

export function testLifecycle(helm) {
  test(`${helm}: the life of a release`, async (t) => {
    const release = await Release.alone(t, helm, JOBS_ONLY);
    const webhooks = [release.webhook('first'), release.webhook('changer', { type: 'mutating', path: '/mutate' })];
    release.baseValues.push({ webhooks });
    release.chart = `${await publishChart(t, helm)}/webhook-certs`;
    await release.install({}, ['--wait', '--plain-http']);
    release.chart = CHART;

    await t.test('it admits as soon as the install returns, with a chain that verifies strictly', async () => {
      await release.assertAdmits();
      const mutating = await release.objects.get(MUTATING, release.name);
      assert.equal(decode(mutating.webhooks[0].clientConfig.caBundle), await release.bundle());
      await verifyStrictly(
        decode((await release.secret()).data['tls.crt']),
        await release.bundle(),
        `${release.name}.${release.name}.svc`,
      );
      assert.match((await release.helm(['test', release.name])).output, /first\.example\.com .* ok/);
      assert.match(
        (await release.helm(['test', release.name, '--logs'])).stdout,
        /POD LOGS.*first\.example\.com .* ok/s,
      );
    });

    await t.test('upgrades, a failed upgrade and a rollback refuse nothing and write nothing', async (t) => {
      await release.untilQuiet();
      const [secrets, writesBefore] = [await release.secrets(), release.writes().length];
      await release.withoutRefusals(t, async () => {
        await release.upgrade();
        await release.upgrade({ podAnnotations: { roll: 'the pods' } }, ['--wait']);
        const broken = { webhook: { replicas: 2, readinessProbe: { tcpSocket: { port: 1, host: 5 } } } };
        assert.match(await release.fails('upgrade', broken), /UPGRADE FAILED/);
        await release.helm(['rollback', release.name, '2', '--wait']);
      });
      assert.deepEqual(await release.secrets(), secrets);
      assert.deepEqual(release.writes().slice(writesBefore), Array(4).fill('delete jobs'));
    });

    await t.test('each pre hook ran under its own account', () => {
      const deletions = release.audit().filter(({ verb }) => verb === 'delete');
      assert.deepEqual(
        deletions.map(({ user }) => user.username.includes('-pre-')),
        Array(5).fill(true),
      );
    });

    await t.test("no key is in Helm's records or in an Event", async () => {
      const records = await release.objects.list('Secret', 'owner=helm');
      const texts = records.map(({ data }) => gunzipSync(Buffer.from(decode(data.release), 'base64')).toString());
      const [serving, ca] = await release.secrets();
      const everything = texts.join() + JSON.stringify(await release.objects.list('Event'));
      assert.equal(texts.length, 5);
      for (const key of [serving.data['tls.key'], ca.data['ca.key']]) {
        assert.ok(!everything.includes(key) && !everything.includes(decode(key).split('\n')[2]));
      }
    });

    await t.test('a new webhook entry gets the bundle', async () => {
      await release.upgrade({ webhooks: [...webhooks, release.webhook('second')] });
      const { webhooks: live } = await release.objects.get(VALIDATING, release.name);
      assert.deepEqual(
        live.map(({ clientConfig }) => decode(clientConfig.caBundle)),
        Array(2).fill(await release.bundle()),
      );
      await release.assertAdmits();
    });

    await t.test('an upgrade mends a wiped bundle and a deleted Secret, and drops an entry', async () => {
      await release.untilQuiet();
      await release.wipeBundle();
      await release.objects.delete('Secret', release.secretName);
      await release.untilOutcome('refused');
      const { code, stdout, stderr } = await release.helm(['test', release.name, '--logs'], attempt);
      assert.equal(code, 1);
      assert.match(stdout, /POD LOGS.*the caBundle is empty/s);
      // Helm prints this copy without --logs too.
      assert.match(stderr, /the caBundle is empty/);
      await release.upgrade();
      assert.ok(await release.secret());
      await release.assertAdmits();
    });

    await t.test('a forced replacement ends in a working webhook', async () => {
      await release.upgrade({}, helm === 'helm3' ? ['--force'] : ['--force-replace', '--server-side=false']);
      await release.assertAdmits();
    });

    await t.test('an uninstall leaves only the test pod and the Secrets, which a reinstall reuses', async () => {
      const secrets = await release.secrets();
      const [{ metadata: testPod }] = await release.objects.list('Pod', 'webhook-certs/test');
      await release.helm(['uninstall', release.name]);
      const kept = [`Pod/${testPod.name}`, `Secret/${release.secretName}`, `Secret/${release.secretName}-ca`];
      await untilLeftovers(release, kept);
      await release.objects.delete('Pod', testPod.name);
      assert.equal((await release.objects.list('Secret', 'webhook-certs/role')).length, 2);
      await release.install({ secret: { deleteOnUninstall: true }, webhook: { replicas: 1 } });
      await release.assertAdmits();
      assert.deepEqual(await release.secrets(), secrets);
    });

    await t.test('with clean-up on, it leaves nothing', async () => {
      await release.helm(['uninstall', release.name]);
      await untilLeftovers(release, []);
    });
  });
}

export function testAsDependency(helm) {
  test(`${helm}: as a dependency`, async (t) => {
    const server = { READY_WITH_BUNDLE_OF: '{{ .Release.Name }}' };
    const release = await Release.withParent(
      t,
      helm,
      { server, replicas: 1 },
      // --wait knows that a pod is ready, but not that the Service leads to it yet.
      { jobs: { backoffLimit: 0 }, hooks: { targetWait: '1s', waitForWebhook: true } },
    );

    await t.test('install --wait ends although the pod is not ready without the bundle', async () => {
      await release.install({}, ['--wait']);
      await release.assertAdmits();
    });

    await t.test('a target that never appears fails the release, and Helm shows why', async (t) => {
      const secrets = await release.secrets();
      await release.withoutRefusals(t, async () => {
        const output = await release.fails('upgrade', { certs: { targets: { mutatingWebhooks: ['never-made'] } } });
        assert.match(output, /MutatingWebhookConfiguration\/never-made does not exist/);
      });
      assert.deepEqual(await release.secrets(), secrets);
    });

    await t.test('so does one that points at another Service; a rollback mends it', async () => {
      const output = await release.fails('upgrade', { callsService: 'other' });
      assert.match(
        output,
        new RegExp(
          `points at other.${release.name}.svc, but the certificate is for ${release.name}.${release.name}.svc`,
        ),
      );
      await release.helm(['rollback', release.name, '1', '--wait']);
      await release.untilOutcome('admitted');
    });
  });
}

export function testExpiry(helm) {
  test(`${helm}: the CronJob renews what runs out, and the pods serve it without a restart`, async (t) => {
    // Short lives are given by hand, so that how long Helm takes does not matter. The windows are the chart's.
    const release = await Release.alone(t, helm, [JOBS_ONLY, { ca: { overlap: '1s' }, jobs: { linger: '0s' } }]);
    await release.install();
    await release.untilQuiet();
    const pods = async () =>
      (await release.pods()).map(({ metadata, status }) => [metadata.uid, status.containerStatuses[0].restartCount]);
    const podsBefore = await pods();
    const reasons = (log) => logLines(log).map(({ action, reason }) => `${action} ${reason}`);

    await release.withHastyKubelet(() =>
      release.withoutRefusals(t, async () => {
        await release.cli(['rotate', '--cert-validity', '10d']);
        await release.untilPodsServeSecret();
        const [expiring, caSecret, bundle] = [
          await release.certificate(),
          await release.caSecret(),
          await release.bundle(),
        ];
        assert.ok(reasons(await release.runCronJob()).includes('Issue Expiring'));
        assert.ok((await release.certificate()).validToDate > expiring.validToDate);
        assert.deepEqual([await release.caSecret(), await release.bundle()], [caSecret, bundle]);
        await release.untilPodsServeSecret();

        await release.cli(['rotate', '--ca', '--ca-validity', '60d', '--overlap', '1s']);
        const shortLived = await release.trusted();
        assert.ok(reasons(await release.runCronJob()).includes('StoreTrust Expiring'));
        await release.untilPodsServeSecret();
        await release.untilOverlapEnds();
        await release.runCronJob();
        const trusted = await release.trusted();
        assert.equal(trusted.length, 1);
        assert.ok(!shortLived.includes(trusted[0]));
      }),
    );
    assert.deepEqual(await pods(), podsBefore);
  });
}
