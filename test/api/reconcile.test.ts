import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode, MUTATING, restoreSecret, VALIDATING } from '../support/api.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { certificateOf, makeCa } from '../support/pki.ts';
import { logLines, until, untilTime } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const DAY = 86_400_000;
const daysLeft = ({ validToDate }) => Math.round((validToDate - Date.now()) / DAY);
const namesOf = ({ subjectAltName }) => subjectAltName.split(', ').map((name) => name.replace(/^.*?:/, ''));

test('a first run makes both Secrets and patches our entries alone; a second changes nothing', async () => {
  const subject = await Subject.create({ withTarget: false });
  const theirs = subject.webhook('theirs', { service: { namespace: subject.name, name: 'other' } });
  await subject.addTarget({ webhooks: [subject.webhook(), theirs] });
  await subject.addTarget({ kind: MUTATING });
  subject.targetFlags.push('--mutating-webhook', subject.name);

  const dry = await subject.reconcile('--dry-run');
  assert.deepEqual(await subject.objects.list('Secret'), []);
  const { steps } = await subject.reconcile();
  assert.deepEqual(steps, [
    'StoreTrust Missing',
    'PatchBundle BundleDrift',
    'PatchBundle BundleDrift',
    'StoreTrust Published',
    'Issue Missing',
  ]);
  assert.deepEqual(dry.steps, steps);

  await subject.verify();
  const [secret, caSecret, target] = [await subject.secret(), await subject.caSecret(), await subject.target()];
  assert.equal(secret.type, 'kubernetes.io/tls');
  assert.match(decode(secret.data['tls.key']), /^-----BEGIN PRIVATE KEY-----/);
  assert.equal(decode(secret.data['ca.crt']), await subject.bundle());
  assert.deepEqual(namesOf(certificateOf(secret)), [
    'svc',
    `svc.${subject.name}`,
    subject.host,
    `${subject.host}.cluster.local`,
  ]);
  assert.deepEqual([daysLeft(certificateOf(secret)), daysLeft(certificateOf(caSecret, 'ca.crt'))], [365, 3650]);
  assert.equal(target.webhooks[1].clientConfig.caBundle, undefined);
  assert.equal(
    (await subject.objects.get(MUTATING, subject.name)).webhooks[0].clientConfig.caBundle,
    target.webhooks[0].clientConfig.caBundle,
  );
  const events = await subject.objects.list('Event');
  assert.deepEqual(events.map(({ reason }) => reason).sort(), steps.map((step) => step.split(' ')[1]).sort());

  assert.deepEqual((await subject.reconcile('--key-algorithm', 'rsa-2048', '--cert-validity', '90d')).steps, []);
  assert.deepEqual(
    [await subject.secret(), await subject.caSecret(), await subject.target()],
    [secret, caSecret, target],
  );
});

for (const [algorithm, details] of [
  ['ecdsa-p384', { namedCurve: 'secp384r1' }],
  ['rsa-2048', { modulusLength: 2048, publicExponent: 65537n }],
]) {
  test(`${algorithm} is accepted by the API server, and kept by a rotation that names none`, async (t) => {
    const subject = await Subject.create({ withTarget: false });
    const webhook = await subject.startWebhook(t);
    await subject.addTarget({ webhooks: [subject.webhook('first', { url: webhook.url })] });
    await subject.reconcile('--key-algorithm', algorithm, '--url', webhook.url, '--extra-certificate-key', 'cert');
    const first = await subject.certificate();
    subject.targetFlags = [];
    await subject.run('rotate', ['--ca']);
    const second = await subject.certificate();
    assert.notEqual(second.issuer, first.issuer);
    assert.deepEqual([second.publicKey.asymmetricKeyDetails, namesOf(second)], [details, namesOf(first)]);
    assert.equal((await subject.certificate('cert')).fingerprint256, second.fingerprint256);
    assert.deepEqual(Object.keys((await subject.secret()).data), ['ca.crt', 'cert', 'tls.crt', 'tls.key']);
    await webhook.reload();
    await subject.untilAdmitted();
  });
}

test('faults of the serving Secret are mended under the same CA', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const [caSecret, target] = [await subject.caSecret(), await subject.target()];
  const faults = [
    ['Issue Unreadable', () => subject.patchSecret('tls', { 'tls.crt': 'nonsense' })],
    ['UpdateSecret KeysDrift', () => subject.patchSecret('tls', { 'ca.crt': '' })],
    ['Issue Missing', () => subject.objects.delete('Secret', 'tls')],
  ];
  for (const [step, inject] of faults) {
    await inject();
    assert.deepEqual((await subject.reconcile()).steps, [step]);
    await subject.verify();
  }
  assert.deepEqual((await subject.reconcile('--dns-name', 'Hook.Example.com', '--ip-address', '2001:DB8:0::1')).steps, [
    'Issue NameMissing',
  ]);
  assert.equal((await subject.certificate()).checkIP('2001:db8::1'), '2001:db8::1');
  assert.deepEqual((await subject.reconcile()).steps, []);
  assert.deepEqual([await subject.caSecret(), await subject.target()], [caSecret, target]);

  await subject.patchSecret('tls', { 'tls.key': (await makeCa()).key });
  assert.deepEqual((await subject.reconcile()).steps, ['Issue KeyMismatch', 'Issue KeyKept']);
  await subject.verify();
  assert.partialDeepStrictEqual([await subject.caSecret(), await subject.target()], [{ data: caSecret.data }, target]);
});

test('a certificate and a CA that have really run out are replaced', async () => {
  const subject = await Subject.create();
  await subject.reconcile('--ca-validity', '9s');
  const ca = certificateOf(await subject.caSecret(), 'ca.crt');
  assert.ok((await subject.certificate()).validToDate <= ca.validToDate);
  await untilTime(ca.validToDate);
  const { steps } = await subject.reconcile();
  assert.deepEqual([steps[0], steps.at(-1)], ['StoreTrust Expired', 'Issue Expired']);
  assert.equal((await subject.trusted()).length, 1);
  await subject.verify();
});

test('a CA changes in the safe order, and the old one stays while the pods cannot be seen', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const [old] = await subject.trusted();
  const { steps, stderr } = await subject.run('rotate', ['--ca', '--overlap', '0s', '--settle', '1s']);
  assert.deepEqual(steps, [
    'StoreTrust Requested',
    'StoreTrust Recorded',
    'PatchBundle BundleDrift',
    'StoreTrust Published',
    'Issue CaChanged',
    'StoreTrust Retired',
  ]);
  assert.match(stderr, /Settling[^]*CaChanged[^]*the pods cannot be seen/);
  assert.ok((await subject.trusted()).includes(old));
  assert.deepEqual(Object.keys((await subject.caSecret()).data), ['ca.crt', 'ca.key', 'state.json']);

  await subject.showNoPods();
  assert.deepEqual((await subject.reconcile()).steps, ['StoreTrust Dropped', 'PatchBundle BundleDrift']);
  assert.ok(!(await subject.trusted()).includes(old));
  await subject.verify();
});

test('a leaked CA is not trusted again when an old Secret comes back', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const [old, bundle] = [await subject.secret(), await subject.bundle()];
  assert.match(
    (await subject.run('rotate', ['--ca', '--leaked'], { code: 1 })).stderr,
    /Leaked CA \w+ is still trusted.*--drop-unseen/,
  );
  await subject.reconcile('--drop-unseen');
  const [trusted, current] = [await subject.trusted(), await subject.bundle()];
  for (const inEitherOrder of [bundle + current, current + bundle]) {
    await restoreSecret(subject.objects, old);
    await subject.setBundle(inEitherOrder);
    assert.deepEqual((await subject.reconcile()).steps, ['PatchBundle BundleDrift', 'Issue Untrusted']);
    assert.deepEqual([await subject.trusted(), trusted.length], [trusted, 1]);
  }
});

test('a token rotates once, also when a rollback brings an older one back', async () => {
  const subject = await Subject.create();
  const tokens = (token) => [`--ca-rotation-token=${token}`, `--cert-rotation-token=${token}`];
  await subject.reconcile(...tokens('a'));
  assert.equal((await subject.reconcile(...tokens('-b $(x)'))).steps[0], 'StoreTrust Requested');
  for (const token of ['a', '-b $(x)']) assert.deepEqual((await subject.reconcile(...tokens(token))).steps, []);
  assert.deepEqual((await subject.reconcile('--cert-rotation-token', 'c')).steps, ['Issue Requested']);
});

test('a damaged CA Secret is rebuilt without losing trust; a newer or foreign one is left alone', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const [secret, [first]] = [await subject.secret(), await subject.trusted()];
  await subject.patchSecret('tls-ca', { 'state.json': '{' });
  await subject.reconcile();
  assert.deepEqual([await subject.secret(), await subject.trusted()], [secret, [first]]);
  await subject.patchSecret('tls-ca', { 'ca.key': 'gone' });
  assert.ok((await subject.reconcile()).steps.includes('Issue CaChanged'));
  assert.ok((await subject.trusted()).includes(first));

  await subject.objects.patch('Secret', 'tls-ca', {
    metadata: { annotations: { 'webhook-certs/format-version': '2' } },
  });
  assert.match(await subject.refuses(), /format version "2".*Use a newer webhook-certs/);
  await subject.addSecret('theirs', { password: 'x' });
  assert.match(await subject.refuses(['--ca-secret', 'theirs']), /theirs exists and was not made by webhook-certs/);
});

test('a target that is absent or foreign is an error, except before the release', async () => {
  const subject = await Subject.create({ withTarget: false });
  await subject.reconcile('--phase', 'pre');
  assert.match(await subject.refuses([], 1), /TargetMissing/);
  await subject.addTarget({
    webhooks: [subject.webhook('first', { service: { namespace: 'elsewhere', name: 'other' } })],
  });
  await subject.reconcile('--phase', 'pre');
  assert.match(
    await subject.refuses(),
    new RegExp(`points at other.elsewhere.svc, but the certificate is for ${subject.host}`),
  );
});

test('a lingering run patches a target that appears, and one that is replaced', async () => {
  const subject = await Subject.create({ withTarget: false });
  const running = subject.start('reconcile', ['--target-wait', '2m', '--linger', '2m']);
  await until('it to wait', () => running.stderr.includes('TargetMissing'));
  for (let time = 0; time < 2; time++) {
    await subject.addTarget();
    await until('the bundle', subject.bundle);
    await subject.objects.delete(VALIDATING, subject.name);
  }
  running.child.kill('SIGTERM');
  assert.match((await running.done).stderr, /Stopped by a signal/);
  // An upgrade stops the release Job in this way, and that is no failure.
  assert.deepEqual(
    (await subject.objects.list('Event')).filter(({ message }) => /signal/.test(message)),
    [],
  );
});

test('racing first runs agree on one CA', async () => {
  const subject = await Subject.create();
  const runs = await Promise.all(
    [[], ['--dns-name', 'a.example.com'], ['--dns-name', 'b.example.com']].map((flags) => subject.reconcile(...flags)),
  );
  assert.equal(runs.flatMap(({ steps }) => steps).filter((step) => step === 'StoreTrust Missing').length, 1);
  await subject.verify('tls.crt', 'a.example.com');
  await subject.verify('tls.crt', 'b.example.com');
});

test('status shows the state, as JSON and as tables, and warns of a webhook that could block its own cure', async () => {
  const subject = await Subject.create();
  assert.equal((await subject.run('status', [], { code: 1 })).report.certificate, null);
  await subject.reconcile();
  await startLoopbackPod(subject);
  const { report } = await subject.run('status');
  const [certificate, ca] = [
    await subject.certificate(),
    (await subject.trusted())[0].replaceAll(':', '').toLowerCase(),
  ];
  assert.deepEqual(
    [report.certificate.names, new Date(report.certificate.notAfter)],
    [namesOf(certificate), certificate.validToDate],
  );
  assert.deepEqual(report.targets, [
    {
      kind: VALIDATING,
      name: subject.name,
      state: 'current',
      entries: [{ name: 'first.example.com', host: subject.host, cas: [ca] }],
    },
  ]);
  assert.deepEqual([report.healthy, report.findings], [true, []]);

  await subject.objects.patch(VALIDATING, subject.name, [
    { op: 'add', path: '/webhooks/0/rules/0/resources/-', value: 'pods' },
  ]);
  await subject.setBundle('');
  const { code, stdout } = await subject.start('status').done;
  assert.equal(code, 1);
  assert.match(
    stdout,
    /serving +\w{12} +\S+ \(in 365d\) +svc, [^]*drifted[^]*PatchBundle .* BundleDrift[^]*SelfBlocking[^]*Not healthy/,
  );
  assert.equal(
    logLines((await subject.reconcile()).stderr).find(({ level }) => level === 'warn').reason,
    'SelfBlocking',
  );
});

test('check calls a webhook that has only a URL, and says why it would be refused', async (t) => {
  const subject = await Subject.create({ withTarget: false });
  const webhook = await subject.startWebhook(t);
  await subject.addTarget({ webhooks: [subject.webhook('first', { url: webhook.url })] });
  await subject.reconcile('--url', webhook.url);
  await webhook.reload();
  assert.equal((await subject.run('check')).report.results[0].ok, true);
  await subject.setBundle((await makeCa()).cert);
  assert.equal(
    (await subject.run('check', [], { code: 1 })).report.results[0].message,
    'certificate signed by unknown authority',
  );
});
