import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdtempSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { CertificateReloader } from '../../src/cli/serve/reloader.ts';
import { listenOnLoopback } from '../support/api-server.ts';
import { fingerprintsIn, makeCa, makeLeaf, servedBy } from '../support/pki.ts';
import { logLines, MAIN, start, temporaryFolder, until } from '../support/process.ts';

const ca = await makeCa();
const [first, second, rsa] = await Promise.all(
  [{}, {}, { key: 'rsa' }].map((options) => makeLeaf(ca, ['127.0.0.1'], options)),
);

/** Lays files out, and swaps them, as the kubelet does. */
function mount({ cert, key }, directory = temporaryFolder()) {
  const version = mkdtempSync(join(directory, '..version'));
  for (const [name, content] of Object.entries({ 'tls.crt': cert, 'tls.key': key, 'client-ca.crt': ca.cert })) {
    writeFileSync(join(version, name), content);
    if (!existsSync(join(directory, name))) symlinkSync(join('..data', name), join(directory, name));
  }
  symlinkSync(version, join(directory, '..data_tmp'));
  renameSync(join(directory, '..data_tmp'), join(directory, '..data'));
  return directory;
}

test('the reloader follows each swap, and keeps the last good pair through broken files', async (t) => {
  const errors = [];
  const directory = mount(first);
  // With the timer out of reach, only the watch can notice.
  const reloader = new CertificateReloader({
    directory,
    interval: 2 ** 30,
    onError: (error) => errors.push(error.message),
  });
  const server = reloader.attach(https.createServer(reloader.serverOptions()));
  const port = await listenOnLoopback(server);
  t.after(() => server.close() && reloader.close());
  const serves = async ({ cert }) => (await servedBy('127.0.0.1', port)).fingerprint256 === fingerprintsIn(cert)[0];

  mount(second, directory);
  await until('the second pair', () => serves(second));
  const broken = [
    { ...first, key: second.key },
    { ...first, key: rsa.key },
    { ...first, cert: first.cert.slice(0, 200) },
    { cert: '', key: '' },
  ];
  for (const [index, pair] of broken.entries()) {
    mount(pair, directory);
    await until('the report', () => errors.length > index);
    assert.ok(await serves(second));
  }
  assert.deepEqual([reloader.reload(), errors.length], [false, broken.length]);
  mount(rsa, directory);
  await until('the next good pair', () => serves(rsa));
});

async function startExample(t, ...flags) {
  const running = start(process.execPath, [
    MAIN,
    'serve',
    '--cert-dir',
    mount(first),
    '--port',
    '0',
    '--health-port',
    '0',
    ...flags,
  ]);
  t.after(() => running.child.kill('SIGKILL'));
  const { port, healthPort } = await until('its ports', () => logLines(running.stderr)[0]);
  const open = (path, options = {}) =>
    https.request({ host: '127.0.0.1', port, path, method: 'POST', ca: ca.cert, agent: false, ...options });
  const health = async (path) => (await fetch(`http://127.0.0.1:${healthPort}${path}`)).status;
  return { running, open, health };
}

async function finish(request, body) {
  const [response] = await once(request.end(typeof body === 'string' ? body : JSON.stringify(body)), 'response');
  const answer = await text(response);
  return response.statusCode === 200 ? JSON.parse(answer).response : response.statusCode;
}

const review = (metadata = {}) => ({ kind: 'AdmissionReview', request: { uid: 'u', object: { metadata } } });

test('the example admits, denies, mutates, and refuses what is no review', async (t) => {
  const { open } = await startExample(t);
  assert.partialDeepStrictEqual(await finish(open('/validate'), review()), { uid: 'u', allowed: true });
  assert.equal((await finish(open('/validate'), review({ labels: { 'webhook-certs/deny': 'true' } }))).allowed, false);
  const { patch } = await finish(open('/mutate'), review({ annotations: { kept: 'yes' } }));
  assert.deepEqual(JSON.parse(atob(patch))[0].value, { kept: 'yes', 'webhook-certs/mutated': 'true' });
  assert.deepEqual(
    [
      await finish(open('/'), 'null'),
      await finish(open('/'), 'x'.repeat(8e6)),
      await finish(open('/', { method: 'GET' }), ''),
    ],
    [400, 413, 405],
  );
});

test('on SIGTERM it turns unready, still answers, and exits with 0', async (t) => {
  const { running, open, health } = await startExample(t, '--shutdown-delay', '0s');
  assert.deepEqual([await health('/readyz'), await health('/healthz')], [200, 200]);
  const inFlight = open('/validate', { headers: { Expect: '100-continue' } });
  await once(inFlight, 'continue');
  running.child.kill('SIGTERM');
  await until('it to be unready', async () => (await health('/readyz').catch(() => 0)) !== 200);
  assert.equal((await finish(inFlight, review())).allowed, true);
  assert.equal((await running.done).code, 0);
});

test('with a client CA it serves only clients of that CA', async (t) => {
  const { open, health } = await startExample(t, '--client-ca', 'client-ca.crt');
  assert.equal((await finish(open('/', second), review())).allowed, true);
  await assert.rejects(finish(open('/'), review()));
  await assert.rejects(finish(open('/', await makeLeaf(await makeCa(), ['stranger'])), review()));
  assert.equal(await health('/readyz'), 200);
});
