import assert from 'node:assert/strict';
import { createServer as createPlainServer } from 'node:net';
import { test } from 'node:test';
import { createServer, TLSSocket } from 'node:tls';
import { Deadline } from '../../src/kube/deadline.ts';
import { probe } from '../../src/cluster/pods/probe.ts';
import { PodViewer } from '../../src/cluster/pods/viewer.ts';
import { freePorts, listenOnLoopback } from '../support/api-server.ts';
import { ca, dns, leaf } from '../support/handmade.ts';

const pems = (chain) => chain.map(({ pem }) => pem);

test('a long-lived process stops reading a chain that it knows, and still sees it change', async (t) => {
  const issuer = ca();
  const first = leaf(issuer);
  const server = createServer((socket) => socket.resume());
  t.after(() => server.close());
  const port = await listenOnLoopback(server);
  const key = first.key.export({ type: 'pkcs8', format: 'pem' });
  async function expectToSee(chain, times = 1) {
    server.setSecureContext({ cert: pems(chain).join(''), key });
    for (let count = 0; count < times; count++) {
      assert.deepEqual(pems((await probe('127.0.0.1', port, 'localhost')).chain), pems(chain));
    }
  }

  await expectToSee([first, ...Array(50).fill(issuer)], 20);
  const reads = t.mock.method(TLSSocket.prototype, 'getPeerX509Certificate').mock;
  await expectToSee([first, issuer], 40);
  // The size of a handshake varies a little with its signature.
  assert.ok(reads.callCount() < 10, `read ${reads.callCount()} times`);
  await expectToSee([first, ca(), issuer]);
  await expectToSee([first]);
  await expectToSee([leaf(issuer, { key: first.key }), issuer]);
});

test('a closed port, and a server that hangs up, are told apart', async (t) => {
  const [closed] = await freePorts(1);
  assert.partialDeepStrictEqual(await probe('127.0.0.1', closed, 'localhost'), { fault: 'closed' });
  const server = createPlainServer((socket) => socket.resume().end());
  t.after(() => server.close());
  const { error, fault } = await probe('127.0.0.1', await listenOnLoopback(server), 'localhost');
  assert.match(error, /disconnected before secure TLS/);
  assert.equal(fault, 'noHandshake');
});

test('a server that demands a client certificate is seen, and one that shows none is not', async (t) => {
  const issuer = ca();
  const own = leaf(issuer);
  const pair = { cert: own.pem + issuer.pem, key: own.key.export({ type: 'pkcs8', format: 'pem' }) };
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    for (const [options, expected] of [
      [pair, pems([own, issuer])],
      [{}, undefined],
    ]) {
      const server = createServer({ ...options, maxVersion, requestCert: true, ca: issuer.pem });
      t.after(() => server.close());
      const { chain, demandsClientCertificate } = await probe('127.0.0.1', await listenOnLoopback(server), 'localhost');
      assert.deepEqual([chain && pems(chain), demandsClientCertificate], [expected, expected && true], maxVersion);
    }
  }
});

test('2,000 servers are not dialled at once', async (t) => {
  let [open, most] = [0, 0];
  const server = createPlainServer((socket) => {
    most = Math.max(most, ++open);
    socket
      .once('data', () => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n', () => open--))
      .on('error', () => undefined);
  });
  t.after(() => server.close());
  const port = await listenOnLoopback(server);
  const answers = await Promise.all(Array.from({ length: 2000 }, (_, index) => probe('127.0.0.1', port, `s${index}`)));
  assert.deepEqual(new Set(answers.map(({ fault }) => fault)), new Set(['notTls']));
  assert.ok(most <= 200, `${most} at once`);
});

test('a server that never answers is given up', async (t) => {
  const server = createPlainServer((socket) => socket.resume());
  t.after(() => server.close());
  assert.match((await probe('127.0.0.1', await listenOnLoopback(server), 'localhost')).error, /no answer from/);
});

test("from outside, an address is believed only once one has shown the release's own certificate", async (t) => {
  const issuer = ca();
  async function serving(certificate) {
    const key = certificate.key.export({ type: 'pkcs8', format: 'pem' });
    const server = createServer({ cert: certificate.pem, key }, (socket) => socket.resume());
    t.after(() => server.close());
    return listenOnLoopback(server);
  }
  const [expected, stranger] = [
    leaf(issuer, { names: [dns('svc.ns.svc')] }),
    leaf(ca(), { names: [dns('printer.example.com')] }),
  ];
  const [expectedPort, strangerPort] = [await serving(expected), await serving(stranger)];
  const [closedPort] = await freePorts(1);
  const isExpected = ([first]) => first.pem === expected.pem;
  async function look(isOutside, ports) {
    const viewer = new PodViewer({ options: { deadline: new Deadline(Infinity) } }, { isOutside });
    const questions = ports.map((port) => ({
      endpoint: { address: '127.0.0.1', ports: [port] },
      host: 'svc.ns.svc',
      isExpected,
    }));
    return (await viewer.look(questions)).answers.map(({ chain, fault }) => chain?.[0].pem ?? fault);
  }
  assert.deepEqual(await look(true, [strangerPort, closedPort]), [undefined, undefined]);
  assert.deepEqual(await look(true, [strangerPort, closedPort, expectedPort]), [stranger.pem, 'closed', expected.pem]);
  assert.deepEqual(await look(false, [strangerPort, closedPort]), [stranger.pem, 'closed']);
});
