// Nothing of the user's is overwritten or deleted without evidence that it belongs to the webhook.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode } from '../support/api.ts';
import { asItsPod, helmInstall, typed, valuesFor } from '../support/installed.ts';
import { fingerprintsIn, makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, logLines, MAIN } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const ca = await makeCa();
const pair = ({ cert, key }) => ({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
const shop = pair(await makeLeaf(ca, ['shop.example.com']));

const THEIRS = {
  "a shop's certificate": shop,
  "a shop's certificate with the wrong key": { ...shop, 'tls.key': ca.key },
  'a wildcard certificate': pair(await makeLeaf(ca, ['*.example.com'])),
  'a Service of another namespace': pair(await makeLeaf(ca, ['svc.elsewhere.svc'])),
  'a company CA and its key': pair(ca),
  'a CA as ca.crt and ca.key': { 'ca.crt': ca.cert, 'ca.key': ca.key },
  'an API key': { key: 'my-api-key' },
  'a password beside an empty certificate': { cert: '', password: 'x' },
};

test('a Secret that shows no sign of a webhook is left alone, in every phase', async () => {
  const subject = await Subject.create();
  await subject.setBundle(ca.cert);
  for (const [index, [what, data]] of Object.entries(THEIRS).entries()) {
    await subject.addSecret('tls', data);
    const log = await subject.refuses(['--phase', ['pre', 'manual', 'routine'][index % 3]]);
    assert.match(log, /nothing shows that it belongs to a webhook.*kubectl annotate secret tls .*take-over=true/, what);
    await subject.objects.delete('Secret', 'tls');
  }
});

test("a database's certificate is no leftover of a webhook, although it names a Service of the namespace", async () => {
  const subject = await Subject.create();
  await subject.addSecret('tls', pair(await makeLeaf(ca, [`postgres.${subject.name}.svc`, 'db.example.com'])));
  assert.match(await subject.refuses(), /ForeignSecret/);
});

test('the annotation hands it over once, without its names or its CA', async () => {
  const subject = await Subject.create();
  await subject.addSecret('tls', shop, { metadata: { annotations: { 'webhook-certs/take-over': 'true' } } });
  await subject.reconcile();
  await subject.verify();
  assert.equal((await subject.certificate()).checkHost('shop.example.com'), undefined);
  assert.equal((await subject.trusted()).length, 1);
  await subject.patchSecret('tls', shop);
  assert.match(await subject.refuses(), /ForeignSecret/);
});

test('a leftover for another Service of the namespace is reissued, and a wildcard that a target accepts is kept', async () => {
  const [leftover, wildcard] = [await Subject.create(), await Subject.create({ withTarget: false })];
  await leftover.addSecret('tls', pair(await makeLeaf(ca, [`old.${leftover.name}.svc`])));
  await leftover.reconcile();
  await leftover.verify();

  const url = 'https://hook.example.com/';
  await wildcard.addTarget({ webhooks: [wildcard.webhook('first', { url, caBundle: btoa(ca.cert) })] });
  const { data } = await wildcard.addSecret('tls', THEIRS['a wildcard certificate']);
  await wildcard.reconcile('--url', url);
  assert.deepEqual((await wildcard.secret()).data, data);
});

test("another release's Secrets are not used in the other role", async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const before = await subject.objects.list('Secret');
  for (const [secret, caSecret, expected] of [
    ['tls-ca', 'other', /tls-ca holds the CA of a release/],
    ['other', 'tls', /tls holds the serving certificate of a release/],
  ]) {
    for (const command of ['reconcile', 'cleanup']) {
      const { code, stderr } = await attempt(process.execPath, [
        MAIN,
        command,
        '--namespace',
        subject.name,
        '--service',
        'svc',
        '--secret',
        secret,
        '--ca-secret',
        caSecret,
        '--kubeconfig',
        subject.kubeconfig,
      ]);
      assert.deepEqual([code, expected.test(stderr)], [2, true], stderr);
    }
  }
  assert.deepEqual(await subject.objects.list('Secret'), before);
});

test('clean-up stops at a newer format, and spares a certificate that someone put into our Secret', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const setVersion = (name, version) =>
    subject.objects.patch('Secret', name, { metadata: { annotations: { 'webhook-certs/format-version': version } } });
  for (const name of ['tls', 'tls-ca']) {
    await setVersion(name, '2');
    for (const command of ['cleanup', 'unregister'])
      assert.match((await subject.run(command, [], { code: 2 })).stderr, /Use a newer webhook-certs/);
    assert.equal((await subject.objects.list('Secret')).length, 2);
    await setVersion(name, '1');
  }
  await subject.patchSecret('tls', shop);
  assert.deepEqual((await subject.run('cleanup')).report.deleted, ['tls-ca']);
  assert.deepEqual(fingerprintsIn(decode((await subject.secret()).data['tls.crt'])), fingerprintsIn(shop['tls.crt']));
});

const keptIn = ({ data }) =>
  Object.entries(data)
    .filter(([key]) => key.startsWith('kept-'))
    .map(([, value]) => decode(value))
    .sort();

test("a live Service's certificate is left alone, by hand and by a Job that sees only its EndpointSlices", async () => {
  const subject = await Subject.create();
  await subject.addSecret('tls', pair(await makeLeaf(ca, [`postgres.${subject.name}.svc`])));
  await subject.objects.create('Service', 'postgres', { spec: { clusterIP: 'None', ports: [{ port: 5432 }] } });
  assert.match(await subject.refuses(), /Service postgres may be using it/);

  const metadata = { labels: { 'kubernetes.io/service-name': 'postgres' } };
  await subject.objects.create('EndpointSlice', 'postgres', { metadata, addressType: 'IPv4', endpoints: [] });
  await helmInstall(subject, 'demo', valuesFor(subject));
  const { args, kubeconfig } = await asItsPod(subject, (await subject.objects.list('CronJob'))[0]);
  const before = [await subject.objects.list('Secret'), await subject.target()];
  assert.match((await typed({ kubeconfig }, args, 2)).log, /Service postgres may be using it/);
  assert.deepEqual([await subject.objects.list('Secret'), await subject.target()], before);
});

test('a live Service that one of our entries still calls is one that the webhook is leaving', async () => {
  const subject = await Subject.create({ withTarget: false });
  await subject.addTarget({
    webhooks: [subject.webhook('first', { service: { namespace: subject.name, name: 'old' } })],
  });
  await subject.objects.create('Service', 'old', { spec: { clusterIP: 'None', ports: [{ port: 443 }] } });
  await subject.addSecret('tls', pair(await makeLeaf(ca, [`old.${subject.name}.svc`])));
  await subject.reconcile('--phase', 'pre');
  await subject.verify();
});

test("a leftover's key moves to the CA Secret with a warning, and outlasts a rotation and a clean-up", async () => {
  const subject = await Subject.create();
  const old = await makeLeaf(ca, [`old.${subject.name}.svc`]);
  await subject.addSecret('tls', pair(old));
  const { stderr } = await subject.reconcile();
  assert.ok(logLines(stderr).some(({ level, reason }) => level === 'warn' && reason === 'KeyKept'));
  assert.ok(
    !Object.values((await subject.secret()).data)
      .map(decode)
      .includes(old.key),
  );
  await subject.run('rotate', ['--ca']);
  assert.deepEqual((await subject.run('cleanup')).report.deleted, []);
  assert.deepEqual(keptIn(await subject.caSecret()), [old.cert, old.key]);
});

test("so does a key that was put into our Secret, or that an extra key would replace, but not this webhook's own", async () => {
  const subject = await Subject.create();
  const [ours, client, stranger] = await Promise.all([1, 2, 3].map(() => makeLeaf(ca, [subject.host])));
  await subject.addSecret('tls', { ...pair(ours), 'client.key': client.key });
  await subject.run('rotate');
  assert.deepEqual(keptIn(await subject.caSecret()), []);
  await subject.reconcile('--extra-private-key-key', 'client.key');
  assert.deepEqual(keptIn(await subject.caSecret()), [client.key]);
  await subject.patchSecret('tls', { 'tls.key': stranger.key, 'client.key': stranger.key });
  await subject.reconcile();
  assert.ok(keptIn(await subject.caSecret()).includes(stranger.key));
});
