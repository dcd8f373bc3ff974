// cert-manager issues, and webhook-certs keeps the bundles: `issuer.type: provided`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { certManagerIn } from '../../support/cert-manager.ts';
import { withDeliveryHeld } from '../../support/kubelet.ts';
import { until } from '../../support/process.ts';
import { Release } from '../../support/release.ts';

async function addCa(theirs, name) {
  await theirs.create('Certificate', name, {
    isCA: true,
    commonName: name,
    secretName: name,
    issuerRef: { name: 'self' },
  });
  await theirs.create('Issuer', name, { ca: { secretName: name } });
}

export function testProvided() {
  test('a provided certificate is renewed by cert-manager, and moved to another CA', async (t) => {
    const release = await Release.alone(t, 'helm4', { issuer: { type: 'provided' } });
    const { name, secretName } = release;
    release.baseValues.push({ secret: { name: secretName } });
    const theirs = certManagerIn(name);
    await theirs.create('Issuer', 'self', { selfSigned: {} });
    await Promise.all([addCa(theirs, 'first'), addCa(theirs, 'second')]);
    const dnsNames = [`${name}.${name}.svc`];
    await theirs.create('Certificate', 'serving', { secretName, dnsNames, issuerRef: { name: 'first' } });
    await release.install({}, ['--wait']);
    await release.assertAdmits();

    async function reissue(spec) {
      const { fingerprint256 } = await release.certificate();
      await theirs.change('serving', spec);
      await until('a new certificate', async () => (await release.certificate()).fingerprint256 !== fingerprint256);
    }

    await release.withHastyKubelet(() =>
      release.withoutRefusals(t, async () => {
        await reissue({ dnsNames: [...dnsNames, name] });
        await release.untilPodsServeSecret();
        await release.runCronJob();
      }),
    );
    const writers = (await release.secret()).metadata.managedFields.map(({ manager }) => manager);
    assert.deepEqual([...new Set(writers)], ['cert-manager-certificates-issuing']);

    // cert-manager writes the new CA and its certificate at once, so a run has only until the kubelet delivers them.
    await release.withoutRefusals(t, async () => {
      await withDeliveryHeld(await release.pods(), async () => {
        await reissue({ issuerRef: { name: 'second' } });
        await until('both CAs to be trusted', async () => (await release.trusted()).length === 2, { limit: 60_000 });
      });
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
    });
    assert.equal((await release.certificate()).issuer, 'CN=second');
    await release.helm(['test', name]);
  });
}
