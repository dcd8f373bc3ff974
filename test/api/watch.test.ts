import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startApiServer } from '../support/api-server.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { makeCa } from '../support/pki.ts';
import { logLines, until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';
import { startWatch } from '../support/watch.ts';

/** Far under the five minutes after which it would wake by itself. */
const untilMended = (subject) => until('the bundle', subject.bundle, { limit: 60_000 });

test('it heals a bundle and the Secrets, counts that, and stops cleanly', async (t) => {
  const subject = await Subject.create();
  const watch = await startWatch(t, subject);
  await subject.setBundle('');
  await untilMended(subject);
  for (const name of ['tls', 'tls-ca']) {
    const { fingerprint256 } = await subject.certificate();
    await subject.objects.delete('Secret', name);
    await until('a new certificate', async () => (await subject.certificate()).fingerprint256 !== fingerprint256);
  }
  await subject.verify();

  const expiry = (await subject.certificate()).validToDate / 1000;
  const metrics = await until('the metrics', async () => {
    const text = await (await watch.page('/metrics')).text();
    return text.includes(`webhook_certs_certificate_expiry_timestamp_seconds ${expiry}\n`) && text;
  });
  assert.match(metrics, /repairs_total\{action="PatchBundle",reason="BundleDrift"\} 3\n/);
  assert.ok(Number(/^webhook_certs_last_success_timestamp_seconds (.*)/m.exec(metrics)[1]) > Date.now() / 1000 - 600);
  assert.equal((await watch.page('/healthz')).status, 200);
  watch.child.kill('SIGTERM');
  assert.equal((await watch.done).code, 0);
});

test('it wakes for the next deadline', async (t) => {
  const subject = await Subject.create();
  const watch = await startWatch(t, subject, ['--cert-validity', '6s']);
  await until('a renewal', () => /"reason":"Expir(ing|ed)"/.test(watch.stderr), { limit: 60_000 });
});

test('it resumes after a 410, and sees what changed meanwhile', async (t) => {
  const [subject, proxy] = [await Subject.create(), await startProxy(t, sharedApi)];
  subject.kubeconfig = proxy.kubeconfig;
  proxy.decide = ({ isWatch }) => isWatch && 410;
  await startWatch(t, subject);
  const watches = () => proxy.requests.filter(({ isWatch }) => isWatch).length;
  await until('it to watch again', () => watches() >= 6);
  proxy.decide = ({ isWatch }) => isWatch && 'drop';
  const before = watches();
  await until('the watches to be down', () => watches() >= before + 3);
  await subject.setBundle('');
  proxy.decide = () => undefined;
  await untilMended(subject);
});

test('it resumes after the API server restarts', async (t) => {
  const server = await startApiServer();
  t.after(server.stop);
  const subject = await Subject.create({ api: server.api });
  const watch = await startWatch(t, subject);
  await server.down();
  await until('it to notice', () => watch.stderr.includes('broke'));
  await until('it to say so', () => watch.stderr.includes('The API server is down'));
  await server.up();
  await until('it to say that it is back', () => watch.stderr.includes('The API server is back'));
  for (let time = 0; time < 2; time++) {
    await subject.setBundle('');
    await untilMended(subject);
  }
});

for (const [outage, cut] of [
  ['its watches end and new ones hang', true],
  ['its watches stay open and silent', false],
]) {
  test(`it outlives --timeout, and says once that the API server is down and back when ${outage}`, async (t) => {
    const [subject, proxy] = [await Subject.create(), await startProxy(t, sharedApi)];
    subject.kubeconfig = proxy.kubeconfig;
    const watch = await startWatch(t, subject, ['--request-timeout', '2s', '--timeout', '1s']);
    const news = () => watch.stderr.match(/(?<=The API server is )(down|back)/g) ?? [];
    proxy.decide = () => 'hang';
    if (cut) proxy.cutConnections();
    await until('it to say so', () => news().length > 0, { limit: 25_000 });
    await subject.setBundle('');
    proxy.decide = () => undefined;
    await untilMended(subject);
    await until('it to say that it is back', () => news().length > 1);
    assert.deepEqual(news(), ['down', 'back']);
  });
}

test('it stands back from a controller that fights it, names it, and comes back', async (t) => {
  const subject = await Subject.create();
  const watch = await startWatch(t, subject);
  const { cert } = await makeCa();
  const holds = () => logLines(watch.stderr).filter(({ reason }) => reason === 'Contested');
  await until(
    'it to stand back twice',
    async () => {
      if ((await subject.bundle()) !== cert) await subject.setBundle(cert, 'rival-injector');
      return holds().length >= 2;
    },
    { every: 10 },
  );
  assert.match(holds()[0].message, /Field manager "rival-injector" keeps overwriting it/);
  assert.ok(logLines(watch.stderr).filter(({ action }) => action === 'PatchBundle').length < 12);
  await until('our CA to be back', async () => (await subject.trusted()).length === 2);
});

test('in place of the hooks, it is ready only while trust is whole', async (t) => {
  const subject = await Subject.create({ withTarget: false });
  const running = subject.start('watch', ['--metrics-port', '0', '--phase', 'routine', '--ready-when-trusted']);
  t.after(() => running.child.kill('SIGKILL'));
  const { port } = await until('its port', () => logLines(running.stderr)[0]);
  const isReady = async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok;
  await until('it to miss the target', () => running.stderr.includes('TargetMissing'));
  assert.equal(await isReady(), false);
  await subject.addTarget();
  await until('it to be ready', isReady);
  await subject.verify();
  await subject.objects.delete('ValidatingWebhookConfiguration', subject.name);
  await until('it to be ready no more', async () => !(await isReady()));
});
