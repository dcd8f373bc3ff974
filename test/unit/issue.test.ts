import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toPem } from '../../src/pki/certificate.ts';
import { refusalOf, whyRefused } from '../../src/pki/verify.ts';
import { createCa, issueCertificate } from '../../src/pki/issue.ts';
import { KEY_ALGORITHMS } from '../../src/settings/settings.ts';
import { verifyStrictly } from '../support/pki.ts';
import { run } from '../support/process.ts';

const now = Math.floor(Date.now() / 1000) * 1000;
const lifetime = { notBefore: now - 3_600_000, notAfter: Date.UTC(2060, 0) };
const LONG_NAME = `${'a'.repeat(63)}.${'b'.repeat(63)}.svc`;

const HASHES = { 'ecdsa-p384': 384, 'ecdsa-p521': 512, 'rsa-3072': 384, 'rsa-4096': 512, 'rsa-8192': 512 };

for (const algorithm of KEY_ALGORITHMS) {
  test(`${algorithm} chains pass openssl verify -x509_strict`, async () => {
    const ca = await createCa({ algorithm, ...lifetime });
    const names = [LONG_NAME, '*.example.com', '192.0.2.1', '2001:db8::1'];
    const { chain } = await issueCertificate(ca, names, { algorithm, ...lifetime });
    await verifyStrictly(toPem(chain), toPem(ca.chain), LONG_NAME);
    const { stdout } = await run('openssl', ['x509', '-noout', '-text'], { input: chain[0].pem });
    const hash = algorithm === 'ed25519' ? 'ED25519' : `SHA${HASHES[algorithm] ?? 256}`;
    assert.match(stdout, new RegExp(`Signature Algorithm: \\S*${hash}`, 'i'));
    assert.partialDeepStrictEqual(
      [ca.chain[0], chain[0]],
      [
        { algorithm, isCa: true, ...lifetime },
        { algorithm, isCa: false, names, ...lifetime },
      ],
    );
  });
}

test('addresses of every spelling reach the certificate unchanged', async () => {
  const request = { algorithm: 'ecdsa-p256', ...lifetime };
  const names = ['svc', '::1', '::ffff:c000:201', '2001:db8::', 'fd00:1:2:3:4:5:6:7', '0.0.0.0'];
  assert.deepEqual((await issueCertificate(await createCa(request), names, request)).chain[0].names, names);
});

test('a chain is refused for the reasons that the API server gives', async () => {
  const request = { algorithm: 'ecdsa-p256', ...lifetime };
  const [ca, other] = [await createCa(request), await createCa(request)];
  const { chain } = await issueCertificate(ca, ['svc', '*.example.com'], request);
  assert.notEqual(ca.chain[0].subject, other.chain[0].subject);
  assert.equal(whyRefused(chain, [...other.chain, ...ca.chain], 'a.example.com', now), undefined);
  assert.match(whyRefused(chain, ca.chain, 'a.b.example.com', now), /not a\.b\.example\.com/);
  assert.match(whyRefused(chain, other.chain, 'svc', now), /unknown authority/);
  assert.match(whyRefused(chain, ca.chain, 'svc', lifetime.notAfter + 1), /has expired/);
  assert.match(whyRefused(chain, ca.chain, 'svc', lifetime.notBefore - 1), /not valid before/);
  assert.deepEqual(
    [
      refusalOf(chain, ca.chain, 'a.b.example.com', now),
      refusalOf(chain, other.chain, 'svc', now),
      refusalOf(chain, ca.chain, 'svc', lifetime.notAfter + 1),
      refusalOf(chain, ca.chain, 'svc', lifetime.notBefore - 1),
    ].map(({ reason }) => reason),
    ['NameMissing', 'Untrusted', 'Expired', 'NotYetValid'],
  );
});
