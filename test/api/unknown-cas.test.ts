// A CA is trusted only where it is needed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCa } from '../../src/pki/issue.ts';
import { decode, MUTATING, VALIDATING } from '../support/api.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { fingerprintsIn, makeCa } from '../support/pki.ts';
import { Subject } from '../support/subject.ts';

const hooks = (subject, count) => Array.from({ length: count }, (_, index) => subject.webhook(`hook${index}`));
const bundlesOf = async (subject, kind = VALIDATING) =>
  (await subject.objects.get(kind, subject.name)).webhooks.map(({ clientConfig }) =>
    fingerprintsIn(decode(clientConfig.caBundle)),
  );

async function withStray() {
  const [subject, { cert }] = [await Subject.create({ withTarget: false }), await makeCa()];
  await subject.addTarget({ webhooks: hooks(subject, 4) });
  await subject.reconcile();
  const [bundle, ours] = [await subject.bundle(), await subject.trusted()];
  await subject.setBundle(bundle + cert);
  return { subject, bundle, ours, cert, both: fingerprintsIn(bundle + cert), id: fingerprintsIn(cert)[0] };
}

test('an unrelated CA is reported and not copied, and stays removed once someone removes it', async () => {
  const { subject, bundle, ours, both, id } = await withStray();
  await subject.reconcile();
  assert.deepEqual(await bundlesOf(subject), [both, ours, ours, ours]);
  await startLoopbackPod(subject);
  const { findings } = (await subject.run('status', [], { code: 1 })).report;
  assert.deepEqual(
    findings.map(({ reason }) => reason),
    ['UnknownCa'],
  );
  assert.ok(findings[0].message.includes(`--distrust ${id.replaceAll(':', '').toLowerCase().slice(0, 12)}`));
  await subject.setBundle(bundle);
  await subject.reconcile();
  assert.deepEqual(await bundlesOf(subject), Array(4).fill(ours));
  await subject.run('status');
});

test('it goes after the overlap, but not while the pods cannot be seen', async () => {
  const { subject, ours, both } = await withStray();
  await subject.reconcile('--overlap', '0s');
  assert.deepEqual(await subject.trusted(), both);
  await subject.showNoPods();
  await subject.reconcile();
  assert.deepEqual(await subject.trusted(), ours);
});

test('an operator distrusts a CA by its fingerprint, for good; the one in use and a typing error are refused', async () => {
  const { subject, bundle, ours, cert, id } = await withStray();
  assert.match(
    await subject.refuses(['--distrust', ours[0]]),
    /is the one in use\. Replace it with rotate --ca --leaked/,
  );
  assert.match(await subject.refuses(['--distrust', 'abcdef012345']), /No CA of this release has the fingerprint/);
  assert.match(
    (await subject.run('reconcile', ['--distrust', id], { code: 1 })).stderr,
    /still trusted.*--drop-unseen/,
  );
  await subject.showNoPods();
  await subject.reconcile('--distrust', id);
  assert.deepEqual(await subject.trusted(), ours);
  await subject.setBundle(bundle + cert);
  await subject.reconcile();
  assert.deepEqual(await subject.trusted(), ours);
});

test('150 unrelated CAs in one entry leave a target of 30 entries with our CA alone', async () => {
  const subject = await Subject.create();
  await subject.addTarget({ kind: MUTATING, webhooks: hooks(subject, 30) });
  const request = { algorithm: 'ecdsa-p256', notBefore: 0, notAfter: Date.UTC(2090, 0) };
  const strays = await Promise.all(Array.from({ length: 150 }, () => createCa(request)));
  await subject.setBundle(strays.map(({ chain }) => chain[0].pem).join(''));
  await subject.reconcile('--mutating-webhook', subject.name);
  const ours = fingerprintsIn(decode((await subject.caSecret()).data['ca.crt']));
  assert.deepEqual(await bundlesOf(subject, MUTATING), Array(30).fill(ours));
  assert.equal((await subject.trusted()).length, 151);
});
