// The subject, usages and key encodings that a user can ask for, as OpenSSL reads them.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { readCertificates, toPem } from '../../src/pki/certificate.ts';
import { whyRefused } from '../../src/pki/verify.ts';
import { lacks } from '../../src/pki/fields.ts';
import { createCa, issueCertificate } from '../../src/pki/issue.ts';
import { keyToPem, readPrivateKey } from '../../src/pki/private-key.ts';
import { SUBJECT_KEYS, USAGES } from '../../src/settings/certificate-fields.ts';
import { ecKey, keyOfType, rsaKey } from '../support/handmade.ts';
import { makeLeaf, verifyStrictly } from '../support/pki.ts';
import { run } from '../support/process.ts';

const now = Date.now();
const request = { algorithm: 'ecdsa-p256', notBefore: now - 3_600_000, notAfter: now + 3_600_000 };
const ca = await createCa(request);
const issue = async (fields) => (await issueCertificate(ca, ['svc', 'svc.ns'], { ...request, ...fields })).chain[0];
const parts = (...pairs) => pairs.map(([key, value]) => ({ key, value }));

async function shown({ pem }, ...flags) {
  const { stdout } = await run('openssl', ['x509', '-noout', ...flags], { input: pem });
  return stdout
    .split('\n')
    .filter((line) => line.startsWith(' '))
    .map((line) => line.trim());
}
const subjectOf = (certificate) => shown(certificate, '-subject', '-nameopt', 'sep_multiline,sname,show_type,utf8');
const usagesOf = (certificate) => shown(certificate, '-ext', 'keyUsage,extendedKeyUsage');

test('a subject has its parts in the usual order, each in its string type', async () => {
  const subject = parts(
    ['serialNumber', 'A-17'],
    ['CN', '#0c0141'],
    ['O', 'Müller, Söhne + Co'],
    ['O', '"second"'],
    ['OU', 'a\\,b=🔐'],
    ['C', 'DE'],
    ['C', 'Ö_'],
    ['ST', 'Bayern'],
    ['L', '東京'],
    ['STREET', '1 <Main>; St'],
    ['postalCode', '01234'],
  );
  const certificate = await issue({ subject });
  assert.deepEqual(await subjectOf(certificate), [
    'C=PRINTABLESTRING:DE',
    'C=UTF8STRING:Ö_',
    'ST=UTF8STRING:Bayern',
    'L=UTF8STRING:東京',
    'street=UTF8STRING:1 <Main>; St',
    'postalCode=UTF8STRING:01234',
    'O=UTF8STRING:Müller, Söhne + Co',
    'O=UTF8STRING:"second"',
    'OU=UTF8STRING:a\\,b=🔐',
    'CN=UTF8STRING:#0c0141',
    'serialNumber=PRINTABLESTRING:A-17',
  ]);
  await verifyStrictly(certificate.pem, toPem(ca.chain), 'svc');
});

test('without a common name, the first name is used', async () => {
  assert.deepEqual(await subjectOf(await issue({})), ['CN=UTF8STRING:svc']);
  const subject = parts(['CN', ''], ['O', 'Acme']);
  assert.deepEqual(await subjectOf(await issue({ subject })), ['O=UTF8STRING:Acme', 'CN=UTF8STRING:svc']);
});

test('any text stays text, and a new certificate never lacks what was asked', () => {
  const text = fc.oneof(fc.string({ minLength: 1 }), fc.string({ unit: 'binary', minLength: 1 }));
  const examples = ['\ufeffa', ' a ', 'a\n', '\0', 'x'.repeat(300)].map((value) => ['O', value, []]);
  return fc.assert(
    fc.asyncProperty(fc.constantFrom(...SUBJECT_KEYS), text, fc.subarray([...USAGES]), async (key, value, usages) => {
      const fields = { subject: [{ key, value }], usages };
      const certificate = await issue(fields);
      const { subject } = new X509Certificate(certificate.pem).toLegacyObject();
      assert.equal(subject[key === 'STREET' ? 'street' : key], value);
      assert.deepEqual(lacks(certificate, fields), []);
      assert.equal(whyRefused([certificate], ca.chain, 'svc', now), undefined);
    }),
    { seed: 5280, numRuns: 60, examples },
  );
});

const SERVER = 'TLS Web Server Authentication';
const SHOWN = {
  signing: ['Digital Signature', SERVER],
  'digital signature': ['Digital Signature', SERVER],
  'content commitment': ['Digital Signature, Non Repudiation', SERVER],
  'key encipherment': ['Digital Signature, Key Encipherment', SERVER],
  'key agreement': ['Digital Signature, Key Agreement', SERVER],
  'data encipherment': ['Digital Signature, Data Encipherment', SERVER],
  'server auth': ['Digital Signature', SERVER],
  'client auth': ['Digital Signature', `${SERVER}, TLS Web Client Authentication`],
  'code signing': ['Digital Signature', `${SERVER}, Code Signing`],
  'email protection': ['Digital Signature', `${SERVER}, E-mail Protection`],
  timestamping: ['Digital Signature', `${SERVER}, Time Stamping`],
  'ocsp signing': ['Digital Signature', `${SERVER}, OCSP Signing`],
  any: ['Digital Signature', `${SERVER}, Any Extended Key Usage`],
};

test('each usage is added to ours', async () => {
  for (const usage of USAGES) assert.deepEqual(await usagesOf(await issue({ usages: [usage] })), SHOWN[usage], usage);
  assert.deepEqual(await usagesOf(await issue({ algorithm: 'rsa-2048' })), SHOWN['key encipherment']);
});

test('a certificate with no extended usage lacks none', async () => {
  const lacked = async (extensions) => {
    const { cert } = await makeLeaf(undefined, ['svc'], { extensions });
    return lacks(readCertificates(Buffer.from(cert))[0], { usages: ['client auth'] });
  };
  assert.deepEqual(await lacked([]), []);
  assert.deepEqual(await lacked(['extendedKeyUsage=serverAuth']), ['usage "client auth"']);
});

test("what someone else's certificate lacks is named", async () => {
  const { cert } = await makeLeaf(undefined, ['svc'], { subject: '/C=DE/O=Müller+OU=Web/CN=svc' });
  const [certificate] = readCertificates(Buffer.from(cert));
  const subject = parts(['O', 'Müller'], ['OU', 'Web'], ['C', 'DE'], ['O', 'Web'], ['CN', 'SVC']);
  assert.deepEqual(lacks(certificate, { subject, usages: ['client auth', 'code signing', 'key agreement'] }), [
    'usage "code signing"',
    'usage "key agreement"',
    'subject O="Web"',
    'subject CN="SVC"',
  ]);
  assert.deepEqual(lacks(certificate, {}), []);
});

for (const [label, key] of [
  ['RSA PRIVATE KEY', rsaKey(2048)],
  ['EC PRIVATE KEY', ecKey('P-521')],
  ['PRIVATE KEY', keyOfType('ed25519')],
]) {
  test(`pkcs1 writes an ${key.asymmetricKeyType} key as ${label}`, async () => {
    const pem = keyToPem(key, 'pkcs1');
    assert.ok(pem.startsWith(`-----BEGIN ${label}-----\n`));
    assert.equal((await run('openssl', ['pkey'], { input: pem })).stdout, keyToPem(key));
    assert.ok(readPrivateKey(Buffer.from(pem)).equals(key));
  });
}
