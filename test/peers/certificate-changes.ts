// What each example server must get through under load.
import assert from 'node:assert/strict';
import { withoutRefusals } from '../support/probe.ts';
import { logLines, until } from '../support/process.ts';
import { api } from '../support/release.ts';

/** So that a test need not wait a day for the old CA to go. */
export const NO_OVERLAP = { ca: { overlap: '0s' } };

/** `upgrade` takes values of webhook-certs, and `send` sends one request. */
export async function testCertificateChanges(t, release, upgrade, send?) {
  const underLoad = (t, action) =>
    release.withHastyKubelet(() => withoutRefusals(t, api, release.probeNamespace, action, send));
  const lives = async () =>
    (await release.pods()).map(({ metadata, status }) => [metadata.name, status.containerStatuses[0].restartCount]);
  const first = await lives();

  await t.test('the CronJob renews a certificate that is due', (t) =>
    underLoad(t, async () => {
      await release.cli(['rotate', '--cert-validity=1h', '--no-probe-pods']);
      const due = await release.certificate();
      const issued = logLines(await release.runCronJob()).filter(({ action }) => action === 'Issue');
      assert.deepEqual(
        issued.map(({ reason }) => reason),
        ['Expiring'],
      );
      await release.untilPodsServeSecret();
      const renewed = await release.certificate();
      assert.ok(renewed.validToDate - due.validToDate > 300 * 86_400_000);
      assert.equal(renewed.issuer, due.issuer);
    }),
  );

  await t.test('an upgrade rotates the CA, and the old one is dropped', async (t) => {
    const [old] = await release.trusted();
    await underLoad(t, async () => {
      await upgrade({ rotation: { ca: 'once' } });
      await release.untilPodsServeSecret();
      await until('the old CA to go', async () => {
        await release.runCronJob();
        return !(await release.trusted()).includes(old);
      });
    });
    assert.equal((await release.trusted()).length, 1);
    assert.deepEqual(await lives(), first, 'the server reloads, so no pod is restarted');
    await release.helm(['test', release.name]);
  });
}
