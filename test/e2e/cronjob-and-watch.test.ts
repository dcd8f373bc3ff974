import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode, encode } from '../support/api.ts';
import { JOBS_ONLY, NO_RESTART } from '../support/charts.ts';
import { withDeliveryHeld } from '../support/kubelet.ts';
import { certificatesIn, makeLeaf } from '../support/pki.ts';
import { logLines, until } from '../support/process.ts';
import { Release } from '../support/release.ts';

test('the CronJob, started by its schedule alone, renews a certificate that is due', async (t) => {
  const release = await Release.alone(t, 'helm3', {
    ...JOBS_ONLY,
    cronJob: { schedule: '* * * * *' },
    jobs: { linger: '0s' },
    webhook: { replicas: 0 },
  });
  await release.install();
  await release.untilQuiet();
  const { stdout } = await release.cli(['rotate', '--cert-validity', '10d', '--output', 'json']);
  assert.equal(JSON.parse(stdout).steps[0].action, 'Issue');
  await until(
    'a renewal',
    async () => (await release.objects.list('Event')).some(({ reason }) => reason === 'Expiring'),
    { every: 1000 },
  );
});

/** Signed here with the release's CA: on a slow machine the program would renew a short-lived one before it ended. */
async function expireCertificate(release) {
  const { data } = await release.caSecret();
  const names = (await release.certificate()).subjectAltName.split(', ').map((name) => name.replace('DNS:', ''));
  const { cert, key } = await makeLeaf({ cert: decode(data['ca.crt']), key: decode(data['ca.key']) }, names, {
    days: 0,
  });
  const [{ fingerprint256, validToDate }] = certificatesIn(cert);
  await release.objects.patch('Secret', release.secretName, {
    metadata: { annotations: { 'webhook-certs/issued': fingerprint256.replaceAll(':', '').toLowerCase() } },
    data: encode({ 'tls.crt': cert, 'tls.key': key }),
  });
  await release.untilPast(validToDate.getTime());
}

test('an expired certificate heals with one run, and the run ends only once the pods serve the new one', async (t) => {
  const release = await Release.alone(t, 'helm4', [
    JOBS_ONLY,
    NO_RESTART,
    { reload: { nudge: true, grace: '2m' }, jobs: { linger: '0s' } },
  ]);
  await release.install();
  const nudges = () => release.writes().filter((write) => write === 'patch pods').length;
  for (const heal of [() => release.runCronJob(), () => release.upgrade()]) {
    await release.untilQuiet();
    await expireCertificate(release);
    await release.withHastyKubelet(() => release.untilPodsServeSecret());
    await release.untilOutcome('refused');
    const before = nudges();
    let healing;
    // A sync of the kubelet's own, just after the renewal, would leave the run nothing to nudge.
    await withDeliveryHeld(await release.pods(), () => {
      healing = heal();
      return Promise.race([healing, until('a nudge', () => nudges() > before, { every: 500 })]);
    });
    await healing;
    await release.assertAdmits();
    assert.ok(nudges() > before);
  }
});

test('watch, as the chart runs it, heals a wiped bundle and a deleted Secret', async (t) => {
  const release = await Release.alone(t, 'helm3', {
    watch: { enabled: true },
    jobs: { linger: '0s' },
    webhook: { replicas: 1 },
  });
  await release.install({}, ['--wait']);
  await release.untilQuiet();
  await release.wipeBundle();
  await release.objects.delete('Secret', release.secretName);
  await until('both to be back', async () => (await release.bundle()) && (await release.secret()));
  await release.untilOutcome('admitted');
  const [{ metadata, status }] = await release.objects.list('Pod', 'app.kubernetes.io/component=watch');
  // It counts a repair only after the write has returned.
  await until('the repair to be counted', async () =>
    /repairs_total\{action="PatchBundle"/.test(await (await fetch(`http://${status.podIP}:8080/metrics`)).text()),
  );
  const log = await release.logOf(metadata.name);
  assert.deepEqual(
    logLines(log).filter(({ level }) => level !== 'info'),
    [],
  );
});
