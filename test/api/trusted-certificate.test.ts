// Success means that the API server accepts the certificate.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createCa } from '../../src/pki/issue.ts';
import { keyToPem } from '../../src/pki/private-key.ts';
import { decode, VALIDATING } from '../support/api.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { Subject, withWebhook } from '../support/subject.ts';

const REFUSED = {
  'a certificate for clients only': [
    /incompatible key usage/,
    [],
    { extensions: ['extendedKeyUsage=clientAuth', 'subjectAltName=IP:127.0.0.1'] },
  ],
  'a CA that excludes the host': [
    /not authorized to sign for this name/,
    ['nameConstraints=critical,excluded;IP:127.0.0.0/255.0.0.0'],
    {},
  ],
};

for (const [what, [cause, extensions, options]] of Object.entries(REFUSED)) {
  test(`${what} fails with the cause when provided, and is reissued when adopted`, async (t) => {
    const [{ subject, webhook }, ca] = [await withWebhook(t), await makeCa({ extensions })];
    const { cert, key } = await makeLeaf(ca, ['127.0.0.1'], options);
    await subject.addSecret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
    await subject.setBundle(ca.cert);
    await webhook.reload();
    assert.match(await subject.refuses(['--provided', '--phase', 'post']), cause);
    assert.match((await subject.run('check', [], { code: 1 })).report.results[0].message, cause);
    assert.ok((await subject.reconcile()).steps.includes('Issue Untrusted'));
    await webhook.reload();
    await subject.untilAdmitted();
  });
}

test('a CA of ours that is not valid until tomorrow is replaced', async (t) => {
  const { subject, webhook } = await withWebhook(t);
  const { chain, key } = await createCa({
    algorithm: 'ecdsa-p256',
    notBefore: Date.now() + 86_400_000,
    notAfter: Date.UTC(2090, 0),
  });
  const leaf = await makeLeaf({ cert: chain[0].pem, key: keyToPem(key) }, ['127.0.0.1']);
  await subject.reconcile();
  await subject.patchSecret('tls-ca', { 'ca.crt': chain[0].pem, 'ca.key': keyToPem(key) });
  await subject.patchSecret('tls', { 'tls.crt': leaf.cert, 'tls.key': leaf.key, 'ca.crt': chain[0].pem });
  await subject.run('status', [], { code: 1 });
  assert.equal((await subject.reconcile()).steps[0], 'StoreTrust NotYetValid');
  await webhook.reload();
  await subject.untilAdmitted();
});

test('a stored time in the future does not hold up a repair', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const state = JSON.parse(decode((await subject.caSecret()).data['state.json']));
  state.trusted[0].publishedAt = new Date(Date.now() + 3_600_000).toISOString();
  await subject.patchSecret('tls-ca', { 'state.json': JSON.stringify(state) });
  await subject.objects.delete('Secret', 'tls');
  await subject.reconcile();
  await subject.verify();
});

test('a run by hand reports a deleted target and mends it when it is back; none left is never healthy', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  subject.targetFlags = [];
  await subject.objects.delete(VALIDATING, subject.name);
  assert.match(await subject.refuses([], 1), /TargetMissing/);
  await subject.addTarget();
  await subject.run('status', [], { code: 1 });
  await subject.reconcile();
  await subject.verify();

  await subject.objects.delete(VALIDATING, subject.name);
  await subject.reconcile('--phase', 'routine');
  assert.match(
    (await subject.run('status', [], { code: 1 })).report.findings[0].message,
    /had targets, and has none left/,
  );
});

test('a run by hand that is told of no URL serves the URL entry too, and does not guess once the record is lost', async () => {
  const [subject, url] = [await Subject.create({ withTarget: false }), 'https://hook.example.com/'];
  await subject.addTarget({ webhooks: [subject.webhook(), subject.webhook('second', { url })] });
  await subject.reconcile('--url', url);
  subject.targetFlags = [];
  await subject.run('rotate', ['--ca']);
  await subject.objects.delete('Secret', 'tls');
  await subject.run('rotate', ['--ca']);
  const [first, second] = (await subject.target()).webhooks.map(({ clientConfig }) => clientConfig.caBundle);
  assert.equal(second, first);
  await subject.verify('tls.crt', 'hook.example.com');

  await subject.objects.delete('Secret', 'tls-ca');
  assert.match(await subject.refuses(), /the targets are unknown\. Name them/);
});

test('under a CA that permits only .svc, the names that nothing calls are left out', async () => {
  const subject = await Subject.create();
  const { cert, key } = await makeCa({ extensions: ['nameConstraints=critical,permitted;DNS:.svc'] });
  await subject.addSecret('company', { 'tls.crt': cert, 'tls.key': key });
  const flags = ['--issuer-secret', 'company'];
  await subject.reconcile(...flags);
  assert.equal((await subject.certificate()).subjectAltName, `DNS:${subject.host}`);
  await subject.verify();
  assert.deepEqual((await subject.reconcile(...flags)).steps, []);
  assert.match(await subject.refuses([...flags, '--dns-name', 'hook.example.com']), /would be refused/);
});
