import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { decode, restoreSecret, VALIDATING } from '../support/api.ts';
import { JOBS_ONLY, NO_RESTART } from '../support/charts.ts';
import { withDeliveryHeld } from '../support/kubelet.ts';
import { until } from '../support/process.ts';
import { Release } from '../support/release.ts';

test('two replicas refuse nothing, whatever happens to the certificates', async (t) => {
  const release = await Release.alone(t, 'helm4', [JOBS_ONLY, NO_RESTART, { jobs: { linger: '0s' } }]);
  await release.install();
  await release.untilQuiet();
  const event = (name, action) =>
    t.test(name, (t) =>
      release.withHastyKubelet(() =>
        release.withoutRefusals(t, async () => {
          await action();
          await release.untilPodsServeSecret();
        }),
      ),
    );
  const status = async () => JSON.parse((await release.cli(['status', '--output', 'json'])).stdout);

  await event('a renewal', async () => {
    const [before, trusted] = [await release.certificate(), await release.trusted()];
    await release.cli(['rotate']);
    assert.notEqual((await release.certificate()).fingerprint256, before.fingerprint256);
    assert.deepEqual(await release.trusted(), trusted);
  });

  await event('a CA rotation, to its end', async () => {
    const [old] = await release.trusted();
    await release.cli(['rotate', '--ca', '--overlap', '2s']);
    await release.untilPodsServeSecret();
    await release.untilOverlapEnds();
    await release.runCronJob();
    assert.deepEqual(
      (await release.trusted()).map((each) => each === old),
      [false],
    );
  });

  for (const suffixes of [['-ca'], [''], ['', '-ca']]) {
    await event(`the deletion of ${suffixes.map((suffix) => `<secret>${suffix}`).join(' and ')}`, async () => {
      const before = await release.certificate();
      for (const suffix of suffixes) await release.objects.delete('Secret', release.secretName + suffix);
      await release.runCronJob();
      assert.equal((await release.certificate()).issuer !== before.issuer, suffixes.includes('-ca'));
    });
  }

  const backup = await release.secrets();
  await event('a restore of older Secrets, within the overlap', async () => {
    await release.cli(['rotate', '--ca']);
    await release.untilPodsServeSecret();
    for (const secret of backup) await restoreSecret(release.objects, secret);
    assert.match(await release.runCronJob(), /UnknownCa/);
  });

  await event('a leaked key: every old CA goes as soon as the pods have moved on', async () => {
    await release.cli(['rotate', '--ca', '--leaked']);
    const { cas, pods } = await status();
    assert.deepEqual(
      [cas.length, (await release.trusted()).length, pods.map(({ current }) => current)],
      [1, 1, [true, true]],
    );
  });

  await t.test('a restore of Secrets whose CA was dropped, mended before the kubelet delivers them', (t) =>
    release.withoutRefusals(t, async () => {
      const served = await release.served();
      await withDeliveryHeld(await release.pods(), async (volumes) => {
        for (const secret of backup) await restoreSecret(release.objects, secret);
        // The worst moment for a sync, on purpose: it shows that the hold works.
        const isRestored = (volume) =>
          readFileSync(join(volume, 'tls.crt'), 'utf8') === decode(backup[0].data['tls.crt']);
        await release.withHastyKubelet(() => until('the kubelet to sync', () => volumes.every(isRestored)));
        await release.runCronJob();
        assert.deepEqual(await release.served(), served);
      });
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
    }),
  );

  await event('a rotation by a token, and a rollback across it', async () => {
    const before = await release.certificate();
    await release.upgrade({ rotation: { ca: 'once' } });
    const rotated = await release.certificate();
    assert.notEqual(rotated.issuer, before.issuer);
    await release.helm(['rollback', release.name, '1']);
    assert.equal((await release.certificate()).fingerprint256, rotated.fingerprint256);
  });

  await t.test('each change left an Event with its reason', async () => {
    const events = (await release.objects.list('Event')).filter(
      ({ involvedObject }) => involvedObject.name === release.secretName,
    );
    const reasons = new Set(events.map(({ reason }) => reason));
    for (const reason of [
      'Missing',
      'Requested',
      'BundleDrift',
      'Published',
      'CaChanged',
      'Retired',
      'Dropped',
      'UnknownCa',
    ]) {
      assert.ok(reasons.has(reason), reason);
    }
  });
});

test("a move to another Service with a new CA refuses nothing, at the kubelet's real pace", async (t) => {
  const release = await Release.withParent(
    t,
    'helm3',
    { extraServices: ['moved'] },
    { hooks: { waitForWebhook: true } },
  );
  await release.install({}, ['--wait']);
  const old = await release.certificate();
  await release.withoutRefusals(t, () =>
    release.upgrade({ certs: { service: { name: 'moved' }, rotation: { ca: 'too' } } }),
  );
  const { webhooks } = await release.objects.get(VALIDATING, release.name);
  const certificate = await release.certificate();
  assert.equal(webhooks[0].clientConfig.service.name, 'moved');
  assert.notEqual(certificate.issuer, old.issuer);
  assert.ok(certificate.checkHost(`${release.name}.${release.name}.svc`), 'the old name stays for a rollback');
  assert.deepEqual(await release.served(), Array(2).fill(certificate.fingerprint256));
});
