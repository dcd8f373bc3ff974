// What test/api/verifier.test.ts cannot ask the API server, which can dial only localhost there.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { test } from 'node:test';
import { rootCertificates } from 'node:tls';
import * as fc from 'fast-check';
import { bundleCertificates, certificateFromDer } from '../../src/pki/certificate.ts';
import { trustedUntil } from '../../src/pki/chain.ts';
import { whyRefused } from '../../src/pki/verify.ts';
import { permitsName } from '../../src/pki/constraints.ts';
import { DerError } from '../../src/pki/der.ts';
import { readDetails } from '../../src/pki/details.ts';
import { CASES } from '../support/chain-cases.ts';
import { ca, dns, ip, leaf, nameConstraints } from '../support/handmade.ts';

const read = (...made) => made.map(({ raw }) => certificateFromDer(raw));
const DOCUMENTATION_V6 = [0x20, 0x01, 0x0d, 0xb8, ...Array(11).fill(0), 1];

test('hosts match as in Go', () => {
  const root = ca();
  const names = [dns('*.ns.svc'), dns('a.*.example'), dns('x*.example'), dns('Up.example'), ip(...DOCUMENTATION_V6)];
  const chain = read(leaf(root, { names }));
  const good = [
    'a.ns.svc',
    'A.NS.svc',
    'a.ns.svc.',
    'a_b.ns.svc',
    'up.example.',
    '2001:db8::1',
    '[2001:DB8:0::0.0.0.1]',
  ];
  const bad = [
    'ns.svc',
    'a.b.ns.svc',
    '.ns.svc',
    '-a.ns.svc',
    'a.b.example',
    'xy.example',
    'up.example..',
    '2001:db8::',
  ];
  const accepted = [...good, ...bad].filter((host) => !whyRefused(chain, read(root), host, Date.now()));
  assert.deepEqual(accepted, good);
});

test('a name must pass the constraints of every CA', () => {
  const constrained = (lists) => ca({ add: [nameConstraints(lists)] });
  const issuers = read(
    ca(),
    constrained({ permit: [dns('.svc'), dns('example.com'), ip(10, 0, 0, 0, 255, 240, 0, 0)] }),
    constrained({ exclude: [dns('db.kube-system.svc')] }),
  );
  const good = ['a.ns.svc', '*.ns.svc', 'example.com', 'a.EXAMPLE.com', '10.15.255.255'];
  const bad = [
    'svc',
    'a',
    'a.ns',
    'a.ns.svc.cluster.local',
    'notexample.com',
    'db.kube-system.svc',
    '*.kube-system.svc',
  ];
  const all = [...good, ...bad, '10.16.0.0', '::1'];
  assert.deepEqual(
    all.filter((name) => permitsName(issuers, name)),
    good,
  );
  assert.ok(all.every((name) => permitsName(issuers.slice(0, 1), name)));
});

test('trust lasts as long as the best path', () => {
  const [root, other] = [ca({ until: 90 }), ca()];
  const short = ca({ issuer: root, until: 5 });
  const again = (options) => ca({ key: short.key, name: short.name, ...options });
  const chain = read(
    leaf(short, { until: 60 }),
    short,
    again({ issuer: other, until: 50 }),
    again({ issuer: root, until: 20 }),
  );
  assert.equal(trustedUntil(chain, read(root)), chain[3].notAfter);
});

test('a name cannot add a line to a message', () => {
  const chain = read(leaf(undefined, { names: [dns('a\nb')] }));
  assert.equal(whyRefused(chain, chain, 'svc', Date.now()), 'certificate is valid for "a\\nb", not svc');
});

test('every public root is read, with the dates that OpenSSL reads', () => {
  const dates = bundleCertificates(Buffer.from(rootCertificates.join('\n'))).map(({ notBefore, notAfter }) => [
    notBefore,
    notAfter,
  ]);
  const expected = rootCertificates.map((pem) => new X509Certificate(pem));
  assert.deepEqual(
    dates,
    expected.map(({ validFromDate, validToDate }) => [+validFromDate, +validToDate]),
  );
});

test('a damaged certificate is read, or refused with a cause', () => {
  const samples = CASES.flatMap(({ chain }) => chain.map(({ raw }) => raw));
  return fc.assert(
    fc.property(fc.constantFrom(...samples), fc.nat(), fc.nat(255), (raw, at, byte) => {
      try {
        assert.ok(readDetails(Buffer.from(raw.with(at % raw.length, byte))).notAfter < Infinity);
      } catch (error) {
        assert.ok(error instanceof DerError, error);
      }
    }),
    { seed: 5280, numRuns: 3000 },
  );
});
