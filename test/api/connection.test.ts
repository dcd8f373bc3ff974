import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import https from 'node:https';
import { connect, createServer as createPlainServer } from 'node:net';
import { basename, delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { Client } from '../../src/kube/client.ts';
import { Deadline } from '../../src/kube/deadline.ts';
import { loadAccess } from '../../src/kube/config/kubeconfig.ts';
import { forwardPort } from '../../src/kube/port-forward.ts';
import { inlineCluster, kubeconfigText, listenOnLoopback, writeFile } from '../support/api-server.ts';
import { pathOf } from '../support/api.ts';
import { CHART, helmHookOf, render } from '../support/charts.ts';
import { Scene } from '../support/connection.ts';
import { crdOf } from '../support/crd.ts';
import { typed } from '../support/installed.ts';
import { pathTo } from '../support/policies.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const { token } = sharedApi;

/** It leads every tunnel to the API server, whose name "api.test" only it knows. */
async function startTunnel(t) {
  const asked = [];
  const server = createServer().on('connect', (request, socket) => {
    asked.push(request.url);
    const onward = connect(new URL(sharedApi.server).port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => onward.destroy())
      .pipe(onward)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  t.after(() => server.close());
  return { asked, url: `http://127.0.0.1:${await listenOnLoopback(server)}` };
}

test("HTTPS_PROXY and a kubeconfig's proxy-url are used", async (t) => {
  const [subject, tunnel] = [await Subject.create(), await startTunnel(t)];
  const cluster = inlineCluster({ ...sharedApi, server: 'https://api.test:6443' });
  subject.kubeconfig = writeFile(kubeconfigText(cluster, { token }));
  await subject.run('reconcile', [], { env: { HTTPS_PROXY: tunnel.url, NO_PROXY: '10.0.0.0/8,example.com' } });
  assert.deepEqual(tunnel.asked, ['api.test:6443']);
  subject.kubeconfig = writeFile(kubeconfigText({ ...cluster, 'proxy-url': tunnel.url }, { token }));
  await subject.reconcile();
  assert.ok(tunnel.asked.length > 1);
});

test('behind a SOCKS proxy the API server is verified by its own address', async (t) => {
  const server = createPlainServer(async (socket) => {
    socket.on('error', () => socket.destroy());
    // No login is needed; then, connected.
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    await once(socket, 'data');
    const onward = connect(new URL(sharedApi.server).port, '127.0.0.1').on('error', () => socket.destroy());
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    socket.pipe(onward).pipe(socket);
  });
  t.after(() => server.close());
  const proxy = { 'proxy-url': `socks5://127.0.0.1:${await listenOnLoopback(server)}` };
  const subject = await Subject.create();
  const through = (server) =>
    writeFile(kubeconfigText({ ...inlineCluster({ ...sharedApi, server }), ...proxy }, { token }));
  assert.match(
    await subject.refuses(['--kubeconfig', through('https://127.0.0.2:6443')], 1),
    /IP: 127\.0\.0\.2 is not/,
  );
  await subject.reconcile('--kubeconfig', through('https://127.0.0.1:6443'));
});

test('requests share one connection, and a port is forwarded, directly and through each kind of proxy', async (t) => {
  const [scene, ca] = [new Scene(t), await makeCa()];
  const intermediate = await makeCa({ issuer: ca });
  const serving = await makeLeaf(intermediate, ['127.0.0.1']);
  const sockets = new Set();
  const server = https.createServer(serving, ({ socket }, response) => {
    sockets.add(socket);
    response.end('{}');
  });
  new WebSocketServer({ server }).on('connection', (socket, { headers }) => {
    socket.send(Buffer.concat([Buffer.of(0, 187, 1), Buffer.from(headers.authorization)]));
    socket.close();
  });
  const cluster = inlineCluster({ server: `https://127.0.0.1:${await scene.listen(server)}`, ca: intermediate.cert });
  for (const proxy of [
    undefined,
    `http://127.0.0.1:${await scene.startProxy()}`,
    `https://127.0.0.1:${await scene.startProxy({ serving })}`,
    `socks5://127.0.0.1:${await scene.startSocksProxy()}`,
  ]) {
    const access = loadAccess(writeFile(kubeconfigText({ ...cluster, 'proxy-url': proxy }, { token: 'a' })));
    const client = new Client(access, { requestTimeout: 60_000, attempts: 1, deadline: new Deadline(Infinity) });
    t.after(() => client.transport.close());
    sockets.clear();
    for (const path of ['/a', '/b', '/c']) await client.get(path);
    assert.equal(sockets.size, 1, proxy);
    assert.equal(await text(await forwardPort(client, 'ns', 'pod', 443)), 'Bearer a', proxy);
  }
});

test('an API server at an IPv6 address is reached and verified', async (t) => {
  const subject = await Subject.create();
  subject.kubeconfig = (await startProxy(t, sharedApi, undefined, '::1')).kubeconfig;
  await subject.reconcile();
  await subject.verify();

  const env = { NODE_OPTIONS: `--require "${import.meta.dirname}/../support/broken-ipv6.cjs"` };
  await subject.run('reconcile', [], { env });
  const ca = await makeCa();
  const other = await startProxy(t, { ...sharedApi, ca: ca.cert }, await makeLeaf(ca, ['::2']), '::1');
  assert.match(
    (await subject.run('reconcile', ['--kubeconfig', other.kubeconfig], { env, code: 1 })).stderr,
    /altnames/,
  );
});

test('the kubeconfig is read as kubectl reads it: merged, first name wins, with credential plugins', async () => {
  const subject = await Subject.create();
  const credential = { apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token } };
  const exec = { apiVersion: credential.apiVersion, command: 'echo', args: [JSON.stringify(credential)] };
  const [good, wrong] = [{ exec }, { token: 'wrong' }].map((user) =>
    writeFile(kubeconfigText(inlineCluster(sharedApi), user)),
  );
  subject.kubeconfig = ['/no/such/file', good, wrong].join(delimiter);
  await subject.reconcile();
  await subject.reconcile(
    '--kubeconfig',
    writeFile(kubeconfigText(inlineCluster(sharedApi), { tokenFile: writeFile(`${token}\n`) })),
  );
  assert.match(await subject.refuses(['--kubeconfig', wrong], 1), /got 401.*log in again/);
  assert.match(await subject.refuses(['--context', 'typo']), /no usable context "typo".*\(test, test\)/);
});

test('inline and relative client certificates, tls-server-name and impersonation are used', async (t) => {
  const [ca, seen] = [await makeCa(), []];
  const [serving, client] = [await makeLeaf(ca, ['api.example.com']), await makeLeaf(ca, ['client'])];
  const server = https.createServer(
    { ...serving, requestCert: true, rejectUnauthorized: false },
    (request, response) => {
      const { socket, headers } = request;
      seen.push([socket.getPeerX509Certificate()?.toString(), socket.servername, headers['impersonate-user']]);
      response.writeHead(401).end();
    },
  );
  t.after(() => server.close());
  const cluster = inlineCluster({ server: `https://127.0.0.1:${await listenOnLoopback(server)}`, ca: ca.cert });
  const subject = await Subject.create();
  for (const user of [
    { 'client-certificate-data': btoa(client.cert), 'client-key-data': btoa(client.key) },
    { 'client-certificate': basename(writeFile(client.cert)), 'client-key': basename(writeFile(client.key)) },
  ]) {
    subject.kubeconfig = writeFile(
      kubeconfigText({ ...cluster, 'tls-server-name': 'api.example.com' }, { ...user, as: 'jo' }),
    );
    assert.match(await subject.refuses([], 1), /got 401/);
    assert.deepEqual(seen.splice(0), [[client.cert, 'api.example.com', 'jo']]);
  }
  subject.kubeconfig = writeFile(kubeconfigText(cluster, {}));
  assert.match(await subject.refuses([], 1), /Cannot reach the API server .* does not match certificate/);
  subject.kubeconfig = writeFile(kubeconfigText({ server: cluster.server, 'insecure-skip-tls-verify': true }, {}));
  assert.match(await subject.refuses([], 1), /got 401/);
});

test('this API server accepts all that the chart renders, and drops no field of it', async () => {
  const subject = await Subject.create({ withTarget: false });
  const { body } = await sharedApi.send('GET', '/version');
  const values = {
    webhook: { image: 'example.com/server:1' },
    webhooks: [
      { name: 'a.example.com', rules: subject.webhook().rules, matchConditions: [{ name: 'a', expression: 'true' }] },
    ],
    watch: { enabled: true },
    networkPolicy: { enabled: true },
    secret: { deleteOnUninstall: true },
  };
  const flags = ['--kube-version', `${body.major}.${parseInt(body.minor)}.0`];
  const objects = await render(values, { chart: CHART, release: subject.name, namespace: subject.name, flags });
  await subject.objects.create(
    'ServiceAccount',
    objects.find((object) => helmHookOf(object) === 'test').spec.serviceAccountName,
  );
  for (const object of objects) {
    const path = `${pathTo(object)}?dryRun=All&fieldManager=tests&fieldValidation=Strict`;
    assert.partialDeepStrictEqual(
      (await sharedApi.must('PATCH', path, object, 'application/apply-patch+yaml')).spec,
      object.spec,
    );
  }
});

test('an address at which everything gets 404 is an error, as in kubectl', async (t) => {
  const gateway = await startProxy(t, sharedApi);
  gateway.decide = () => 404;
  const outdated = { ...sharedApi, server: `${sharedApi.server}/k8s/clusters/gone` };
  for (const kubeconfig of [gateway.kubeconfig, writeFile(kubeconfigText(inlineCluster(outdated), { token }))]) {
    assert.equal((await attempt('kubectl', ['get', 'apiservices', '--kubeconfig', kubeconfig])).code, 1);
    for (const words of [['audit'], ['audit', 'one'], ['list', '-A']]) {
      const { stdout, log } = await typed({ kubeconfig }, words, 1);
      assert.deepEqual(
        [stdout, /There is no API server at https:.* Check the kubeconfig's server/.test(log)],
        ['', true],
        log,
      );
    }
  }
  gateway.decide = ({ path }) => (path.endsWith('/apiservices') ? 404 : undefined);
  const { healthy, findings } = (await typed(gateway, ['audit', '-n', 'kube-public', '-o', 'json'])).json();
  assert.deepEqual([healthy, findings.map(({ message }) => message)], [false, ['The apiservices cannot be read.']]);
});

test('a large answer comes compressed, and may outlast --request-timeout while it keeps coming', async (t) => {
  const subject = await Subject.create({ withTarget: false });
  // 900 KB that compress to 150. The link below passes 50 KB a second.
  const description = randomBytes(150_000).toString('base64') + 'a'.repeat(700_000);
  const { kind, metadata, spec } = crdOf(
    'larges',
    `${subject.name}.example.com`,
    subject.webhook().clientConfig,
    description,
  );
  await subject.objects.create(kind, metadata.name, { spec: { ...spec, versions: [spec.versions[0]] } });
  t.after(() => subject.objects.delete(kind, metadata.name));

  const link = createPlainServer(async (socket) => {
    const onward = connect(new URL(sharedApi.server).port, '127.0.0.1');
    socket.on('error', () => onward.destroy()).pipe(onward);
    await pipeline(
      onward,
      async function* (chunks) {
        for await (const chunk of chunks)
          for (let at = 0; at < chunk.length; at += 5000) yield await sleep(100, chunk.subarray(at, at + 5000));
      },
      socket,
    ).catch(() => undefined);
  });
  t.after(() => link.close());
  const cluster = inlineCluster({ ...sharedApi, server: `https://127.0.0.1:${await listenOnLoopback(link)}` });
  const client = new Client(loadAccess(writeFile(kubeconfigText(cluster, { token }))), {
    requestTimeout: 2000,
    attempts: 1,
    deadline: new Deadline(Infinity),
  });
  t.after(() => client.transport.close());
  let passed;
  link.on('connection', (socket) => (passed = socket));
  const { spec: read } = await client.get(pathOf(kind, undefined, metadata.name));
  assert.equal(read.versions[0].schema.openAPIV3Schema.description, description);
  assert.ok(passed.bytesWritten < description.length / 3, `${passed.bytesWritten} bytes`);
});
