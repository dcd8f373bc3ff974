import assert from 'node:assert/strict';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { decodeIssuerSecret } from '../../src/cluster/secrets/user-material.ts';
import { readCertificates } from '../../src/pki/certificate.ts';
import { MAX_PEM_BYTES, PemError } from '../../src/pki/pem.ts';
import { keyToPem, readPrivateKey } from '../../src/pki/private-key.ts';
import { encode } from '../support/api.ts';
import { makeCa } from '../support/pki.ts';
import { ROOT } from '../support/process.ts';

const SEEDED = { seed: 5280, numRuns: 300 };
const root = await makeCa({ key: 'rsa' });
const middle = await makeCa({ issuer: root });
const issuing = await makeCa({ issuer: middle });
const exported = (pem, type, more = {}) => createPrivateKey(pem).export({ type, format: 'pem', ...more });

const style = fc.record({
  lineEnd: fc.constantFrom('\n', '\r\n', '\r', ' ', ' \t\n', '\n\n', '\\n'),
  indent: fc.constantFrom('', '  ', '\t', '\u00a0'),
  between: fc.constantFrom('', '\n', '# comment\n', 'subject=CN = Müller\nissuer=CN = -- BEGIN\n'),
  trimmed: fc.boolean(),
  encoding: fc.constantFrom('utf8', 'utf8-bom', 'utf16le', 'utf16be'),
});

function save(blocks, { lineEnd, indent, between, trimmed, encoding }) {
  const whole =
    indent +
    blocks
      .map((block) => between + block)
      .join('')
      .replaceAll('\n', lineEnd + indent);
  const text = (encoding === 'utf8' ? '' : '\ufeff') + (trimmed ? whole.trimEnd() : whole);
  const bytes = Buffer.from(text, encoding.startsWith('utf8') ? 'utf8' : 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}

test('a chain reads the same however it was saved, and in any order', () => {
  const chain = [issuing.cert, middle.cert, root.cert];
  const keys = [
    issuing.key,
    `-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n${exported(issuing.key, 'sec1')}`,
  ];
  return fc.assert(
    fc.property(
      fc.shuffledSubarray(chain, { minLength: 3 }),
      fc.constantFrom(...keys),
      style,
      style,
      (order, key, chainStyle, keyStyle) => {
        const data = encode({ 'tls.crt': save(order, chainStyle), 'tls.key': save([key], keyStyle) });
        const { signer, anchors } = decodeIssuerSecret({ metadata: { name: 'ca' }, data });
        assert.deepEqual(
          [signer.chain.map(({ pem }) => pem), anchors[0].pem, keyToPem(signer.key)],
          [chain, root.cert, issuing.key],
        );
      },
    ),
    SEEDED,
  );
});

test('a PKCS#1 key reads as its PKCS#8 form, also beside its certificate', () => {
  assert.equal(keyToPem(readPrivateKey(Buffer.from(root.cert + exported(root.key, 'pkcs1')))), root.key);
});

test('a chain that is cut inside a block, or has lost a line, is never read as a shorter one', async () => {
  const cut = fc
    .integer({ min: 3, max: middle.cert.length - 2 })
    .map((length) => issuing.cert + middle.cert.slice(0, length));
  const headless = fc
    .integer({ min: 1, max: issuing.cert.length - 30 })
    .map((length) => issuing.cert.slice(length) + middle.cert);
  const lines = (issuing.cert + middle.cert).trimEnd().split('\n');
  const gapped = fc.nat(lines.length - 1).map((index) => lines.toSpliced(index, 1).join('\n'));
  await fc.assert(
    fc.property(fc.oneof(cut, headless, gapped), (text) =>
      assert.throws(() => readCertificates(Buffer.from(text)), /cut-off/),
    ),
    SEEDED,
  );
});

test('damage to a key gives a key or a clear error, which quotes none of it', () => {
  const damage = fc.tuple(fc.nat(issuing.key.length), fc.nat(20), fc.string({ unit: 'binary', maxLength: 8 }));
  return fc.assert(
    fc.property(damage, ([at, length, text]) => {
      try {
        assert.equal(
          readPrivateKey(Buffer.from(issuing.key.slice(0, at) + text + issuing.key.slice(at + length))).type,
          'private',
        );
      } catch (error) {
        assert.ok(error instanceof PemError, error);
        assert.doesNotMatch(error.message, /[A-Za-z0-9+/]{16}/);
      }
    }),
    SEEDED,
  );
});

const LOCKED = { cipher: 'aes-256-cbc', passphrase: 'secret' };
const MISTAKES = [
  [readPrivateKey, exported(root.key, 'pkcs8', LOCKED), /is encrypted/],
  [readPrivateKey, exported(root.key, 'pkcs1', LOCKED), /is encrypted/],
  [readPrivateKey, root.cert, /holds a CERTIFICATE and no PRIVATE KEY/],
  [readPrivateKey, root.key + middle.key, /more than one private key/],
  [readPrivateKey, createPrivateKey(root.key).export({ type: 'pkcs8', format: 'der' }), /is binary/],
  [readCertificates, root.key, /holds a PRIVATE KEY and no CERTIFICATE/],
  [readCertificates, btoa(root.cert).replace(/.{76}/g, '$&\n'), /base64-encoded twice/],
  [readCertificates, 'C:\\certs\\ca', /file path/],
  [readCertificates, 'ca.crt\n', /file path/],
  [readCertificates, ' \n', /is empty/],
  [readCertificates, 'hello', /holds no PEM block/],
  [readCertificates, root.cert.padEnd(MAX_PEM_BYTES + 1), /over the limit/],
];

for (const [read, input, expected] of MISTAKES) {
  test(`${read.name} says ${expected}`, () => assert.throws(() => read(Buffer.from(input)), expected));
}

test('a text of exactly the limit is read', () =>
  assert.equal(readCertificates(Buffer.from(root.cert.padEnd(MAX_PEM_BYTES))).length, 1));

test('an impossible date is refused every time that it is read', () => {
  const { raw } = new X509Certificate(readFileSync(join(ROOT, 'test/fixtures/month-13.pem')));
  for (let count = 0; count < 5000; count++) {
    // Another signature each time, so that no result comes from the cache.
    raw.writeUInt16BE(count, raw.length - 2);
    const pem = new X509Certificate(raw).toString();
    assert.throws(() => readCertificates(Buffer.from(pem)), /impossible date/);
  }
});
