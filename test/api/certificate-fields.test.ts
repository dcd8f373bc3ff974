import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode } from '../support/api.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { fingerprintsIn } from '../support/pki.ts';
import { Subject } from '../support/subject.ts';

const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';

test('the subject, usages, key encoding, labels and annotations are as asked, and follow a change', async () => {
  const subject = await Subject.create();
  const flagsFor = (team) => [
    `--subject=O=${team}, "Inc" $(x)`,
    '--usage=client auth',
    '--key-encoding=pkcs1',
    `--secret-label=team=${team}`,
    '--secret-annotation=note=a=b\nc',
    '--secret-annotation=cert-manager.io/allow-direct-injection=true',
  ];
  for (const team of ['one', 'two']) {
    await subject.reconcile(...flagsFor(team));
    const [{ metadata, data }, certificate] = [await subject.secret(), await subject.certificate()];
    assert.deepEqual(
      [
        certificate.toLegacyObject().subject.O,
        certificate.keyUsage.includes(CLIENT_AUTH),
        metadata.labels.team,
        metadata.annotations.note,
      ],
      [`${team}, "Inc" $(x)`, true, team, 'a=b\nc'],
    );
    assert.match(decode(data['tls.key']), /^-----BEGIN EC PRIVATE KEY/);
    assert.deepEqual((await subject.reconcile(...flagsFor(team))).steps, []);
  }
  await subject.objects.patch('Secret', 'tls', { metadata: { labels: { team: null } } });
  assert.deepEqual((await subject.reconcile(...flagsFor('two'))).steps, ['UpdateSecret KeysDrift']);
  assert.match(await subject.refuses(['--secret-label=webhook-certs/origin=x']), /outside webhook-certs\//);
});

test('an additional Service gets its names, its entries get the bundle, and its pods are looked for', async () => {
  const subject = await Subject.create({ withTarget: false });
  const service = { namespace: subject.name, name: 'second' };
  await subject.addTarget({ webhooks: [subject.webhook('first', { service }), subject.webhook('main')] });
  await subject.objects.create('EndpointSlice', 'third', {
    metadata: { labels: { 'kubernetes.io/service-name': 'third' } },
    addressType: 'IPv4',
    endpoints: [{ addresses: ['192.0.2.1'] }],
  });
  for (const name of ['svc', 'second']) await startLoopbackPod(subject, name);
  const flags = ['--additional-service=second', '--additional-service=third', '--no-probe-pods'];
  await subject.reconcile(...flags);
  for (const name of ['svc', 'second', 'third']) await subject.verify('tls.crt', `${name}.${subject.name}.svc`);
  assert.deepEqual(
    (await subject.run('status', flags)).report.pods.map(({ name }) => name),
    ['127.0.0.1', '127.0.0.1', '192.0.2.1'],
  );
});

test('with peer trust, ca.crt holds a new CA for the grace period before that signs', async () => {
  const subject = await Subject.create();
  await subject.reconcile('--peer-trust');
  const { issuer } = await subject.certificate();
  const held = await subject.run('rotate', ['--ca', '--peer-trust', '--timeout', '8s'], { code: 1 });
  assert.match(held.stderr, /waits for the pods to receive it in ca.crt/);
  const inSecret = async () => fingerprintsIn(decode((await subject.secret()).data['ca.crt']));
  assert.deepEqual([(await inSecret()).length, (await subject.certificate()).issuer], [2, issuer]);
  await subject.reconcile('--peer-trust', '--reload-grace', '1s');
  assert.notEqual((await subject.certificate()).issuer, issuer);
  assert.deepEqual(await inSecret(), await subject.trusted());
});
