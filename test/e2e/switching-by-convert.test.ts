// The shortest way out of genCA and certgen: switch the chart's cert-manager option on, and add convert.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode, VALIDATING } from '../support/api.ts';
import { HELMS } from '../support/charts.ts';
import { installPlugin } from '../support/convert.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { converting, rollingBack, Switching } from '../support/switching.ts';

const OPTION_ON = { source: 'cert-manager' };

async function assertWorksWithoutUs(release) {
  await release.withHastyKubelet(() => release.untilPodsServeSecret());
  await release.untilOutcome('admitted');
  assert.deepEqual([await release.objects.list('CronJob'), (await release.objects.list('Deployment')).length], [[], 1]);
}

await installPlugin();

test('helm4: from genCA, a failed switch rolls back, and so does one that went through or rotated', async (t) => {
  const release = await Switching.install(t, 'helm4');
  const [first, objects] = [
    await release.state(),
    [...(await release.lasting()), `Secret/${release.secretName}-ca`].sort(),
  ];
  await release.withoutRefusals(t, async () => {
    const output = await release.fails('upgrade', { ...OPTION_ON, broken: true }, [
      ...converting('helm4'),
      rollingBack('helm4'),
    ]);
    assert.match(output, /has been rolled back/);
    await release.untilOnlyLeft(objects);
    await release.upgrade(OPTION_ON, converting('helm4'));
    assert.deepEqual(await release.state(), first);
    await release.helm(['rollback', release.name, '1']);
  });
  assert.deepEqual(await release.state(), first);
  await release.untilOnlyLeft(objects);

  await release.upgrade(OPTION_ON, converting('helm4'));
  await release.cli(['rotate', '--ca', '--nudge']);
  await release.helm(['rollback', release.name, '1']);
  await assertWorksWithoutUs(release);
  assert.deepEqual(await release.state(), first);
});

test('helm3: from genCA, with the Secret marked keep, and back by leave', async (t) => {
  const release = await Switching.install(t, 'helm3');
  const [first, objects] = [await release.state(), await release.lasting()];
  const keep = { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } };
  await release.objects.patch('Secret', release.secretName, keep);
  await release.withAtMostTheGap(t, true, () => release.upgrade(OPTION_ON, [...converting('helm3'), '--wait']));
  // Helm has erased the CA before anything of ours ran, so the bundle holds the certificate itself.
  const [certificate, key, , served] = first;
  assert.deepEqual(await release.state(), [certificate, key, atob(certificate), served]);
  await release.withoutRefusals(t, async () => release.follow(await release.leave(['--to-revision=1'])));
  assert.deepEqual(await release.state(), first);
  await release.untilOnlyLeft(objects);
});

for (const helm of HELMS) {
  test(`${helm}: from certgen nothing is refused, and Helm alone goes on to genCA`, async (t) => {
    const release = await Switching.install(t, helm, { source: 'certgen' });
    const ca = await makeCa();
    const { cert, key } = await makeLeaf(ca, [release.name, `${release.name}.${release.name}.svc`]);
    // As certgen's Jobs do with --cert-name tls.crt and --key-name tls.key.
    const data = encode({ ca: ca.cert, 'tls.crt': cert, 'tls.key': key });
    await release.objects.create('Secret', release.secretName, { data });
    const patch = [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: data.ca }];
    await release.objects.patch(VALIDATING, release.name, patch);
    await release.untilOutcome('admitted');
    await release.withHastyKubelet(() =>
      release.withoutRefusals(t, () => release.upgrade(OPTION_ON, [...converting(helm), '--wait'])),
    );
    assert.equal((await release.objects.list('CronJob')).length, 1);
    await release.upgrade({ secretType: 'Opaque' });
    await assertWorksWithoutUs(release);
  });
}
