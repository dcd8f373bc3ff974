// From cert-manager to webhook-certs and back, as docs/convert.md and docs/switching.md say.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode, VALIDATING } from '../../support/api.ts';
import { certManagerIn } from '../../support/cert-manager.ts';
import { HELMS, IMAGE_NAME, valuesFlags } from '../../support/charts.ts';
import { NEEDS_CERT_MANAGER, SHAPES } from '../../support/convert.ts';
import { withDeliveryHeld } from '../../support/kubelet.ts';
import { runBlocks } from '../../support/manual.ts';
import { run, until } from '../../support/process.ts';
import { api, Release } from '../../support/release.ts';
import { converting, Switching, withUs } from '../../support/switching.ts';

const ON_CERT_MANAGER = { source: 'cert-manager' };
const keysOf = async (release) => (({ data }) => [data['tls.crt'], data['tls.key']])(await release.secret());
const withoutRefusals = (t, release, action) => release.withHastyKubelet(() => release.withoutRefusals(t, action));

/** Its conversion webhook is asked too. */
async function assertConverts({ name }) {
  const item = { apiVersion: `${name}.example.com/v2`, kind: 'Item', metadata: { name: 'one' } };
  assert.equal((await api.must('POST', `/apis/${name}.example.com/v2/items?dryRun=All`, item)).converted, true);
}

async function installOnCertManager(t, helm, shape) {
  const release = await Release.create(t, helm);
  release.chart = NEEDS_CERT_MANAGER;
  release.baseValues = [{ image: IMAGE_NAME }, shape];
  await release.install({}, ['--wait']);
  await release.untilOutcome('admitted');
  return release;
}

/** cert-manager writes its Secret a moment before the caBundle, so no pod gets that until the injector has acted. */
async function goBack(release, values) {
  await withDeliveryHeld(await release.pods(), async () => {
    await release.upgrade(values);
    await certManagerIn(release.name).untilReady('serving');
    const ca = decode((await release.secret()).data['ca.crt']);
    await until('the injector', async () => (await release.bundle()).includes(ca));
  });
  await release.withHastyKubelet(() => release.untilPodsServeSecret());
  const { status } = await certManagerIn(release.name).get('serving');
  assert.equal(Date.parse(status.notAfter), (await release.certificate()).validToDate.getTime());
  assert.ok(status.renewalTime < status.notAfter, 'cert-manager will renew it');
  assert.deepEqual(await release.objects.list('CronJob'), []);
}

export function testSwitching() {
  for (const helm of HELMS) {
    test(`${helm}: a chart with placeholders switches by convert, and goes back once its CRD has none`, async (t) => {
      const release = await installOnCertManager(t, helm, { ...SHAPES.selfSigned, ...SHAPES.caChain, guard: 'fail' });
      const [keys, theirCa] = [await keysOf(release), await release.caSecret()];
      await withoutRefusals(t, release, async () => {
        if (helm === 'helm3')
          await runBlocks('convert.md', ['Take the placeholder out of the record'], helm, {
            NS: release.name,
            RELEASE: release.name,
          });
        await release.upgrade({}, [...converting(helm), '--wait']);
      });
      assert.deepEqual([await keysOf(release), await release.caSecret()], [keys, theirCa]);
      assert.deepEqual(await certManagerIn(release.name).list(), []);
      await assertConverts(release);

      assert.match(await release.fails('upgrade'), /Invalid value: "Cg==": unable to load root certificates/);
      await release.untilOutcome('admitted');
      await assertConverts(release);
      await goBack(release, { placeholder: '' });
      await release.untilOutcome('admitted');
      await assertConverts(release);
      assert.deepEqual(await keysOf(release), keys, 'cert-manager keeps a certificate that fits');
    });

    test(`${helm}: by the include, to a CA of ours, and back by Helm alone, with no request refused`, async (t) => {
      const release = await Switching.install(t, helm, ON_CERT_MANAGER);
      const keys = await keysOf(release);
      await withoutRefusals(t, release, async () => {
        await release.upgrade(withUs({ secret: { certManagerCertificate: 'serving' } }));
        assert.deepEqual(await keysOf(release), keys);
        await release.cli(['rotate', '--ca', '--nudge']);
      });
      assert.match((await release.certificate()).issuer, /webhook-certs/);
      await release.withoutRefusals(t, () => goBack(release, ON_CERT_MANAGER));
      assert.doesNotMatch((await release.certificate()).issuer, /webhook-certs/);
    });
  }

  test('a release that never had cert-manager leaves for it, with no request refused', async (t) => {
    const release = await Switching.install(t, 'helm4', withUs());
    const flags = ['--dry-run=server', '--is-upgrade', ...valuesFlags(...release.baseValues, ON_CERT_MANAGER)];
    const { stdout: manifests } = await release.helm(['template', release.name, release.chart, ...flags]);
    await release.withoutRefusals(t, async () => {
      await release.leave([], manifests);
      await goBack(release, ON_CERT_MANAGER);
    });
    assert.doesNotMatch((await release.certificate()).issuer, /webhook-certs/);
    assert.equal(await release.caSecret(), undefined);
  });

  test('a Secret that its Certificate owns is kept, if the Certificate is deleted as the manual says', async (t) => {
    const release = await installOnCertManager(t, 'helm4', {});
    const { name, objects, secretName } = release;
    const keys = await keysOf(release);
    // As with --enable-certificate-owner-ref.
    const { apiVersion, kind, metadata } = await certManagerIn(name).get('serving');
    const ownerReferences = [{ apiVersion, kind, name: 'serving', uid: metadata.uid, controller: true }];
    await objects.patch('Secret', secretName, { metadata: { ownerReferences } });
    await release.withoutRefusals(t, async () => {
      await run('kubectl', ['delete', 'certificate', 'serving', '-n', name, '--cascade=orphan']);
      await release.upgrade({}, [...converting('helm4'), '--wait']);
    });
    assert.deepEqual(await keysOf(release), keys);
    await release.wipeBundle();
    await until('the bundle', async () => (await objects.get(VALIDATING, name)).webhooks[0].clientConfig.caBundle);
  });
}
