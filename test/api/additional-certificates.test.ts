// Several certificates under one CA. test/e2e/mutual-tls.test.ts has pods that verify each other.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decode, VALIDATING } from '../support/api.ts';
import { asItsPod, helmInstall, runCronJob, typed, valuesFor } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { OptionalChart, ours } from '../support/optional-chart.ts';
import { certificateOf, certificatesIn, fingerprintsIn, makeCa, verifyStrictly } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';
import { startWatch } from '../support/watch.ts';

const CLIENT = {
  secret: { name: 'client-tls' },
  certificate: { subject: { commonName: 'client' }, usages: ['client auth'], validity: '20d' },
};
const METRICS = { secret: { name: 'metrics-tls', labels: { team: 'a' } }, service: { name: 'metrics' } };
const NAMES = ['tls', 'client-tls', 'metrics-tls'];
const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';

const asFlag = (flags) => ['--additional-certificate', JSON.stringify(flags)];
const secretsOf = ({ objects }, names = NAMES) => Promise.all(names.map((name) => objects.get('Secret', name)));
const leavesOf = async (subject) => (await secretsOf(subject)).map((secret) => certificateOf(secret).fingerprint256);

async function assertTrustEachOther(subject, names?) {
  const secrets = await secretsOf(subject, names);
  for (const { data } of secrets)
    for (const other of secrets)
      assert.ok(certificatesIn(decode(data['ca.crt'])).some((ca) => certificateOf(other).verify(ca.publicKey)));
}

/** Its second entry calls the Service of an additional certificate. */
async function installed(more = {}) {
  const subject = await Subject.create({ withTarget: false });
  const second = subject.webhook('second', { service: { namespace: subject.name, name: 'metrics' } });
  await subject.addTarget({ webhooks: [subject.webhook(), second] });
  await helmInstall(
    subject,
    'demo',
    valuesFor(subject, { additionalCertificates: [CLIENT, METRICS], reload: { grace: '1s' }, ...more }),
  );
  await runCronJob(subject);
  await startLoopbackPod(subject);
  await startLoopbackPod(subject, 'metrics', 'metrics-tls');
  return Object.assign(subject, { cli: (words, code?) => typed(subject, [...words, '-n', subject.name], code) });
}

describe('additional certificates', { concurrency: 3 }, () => {
  test("one run, with the chart's rights, keeps them all, and each command covers them", async () => {
    const subject = await installed({ secret: { name: 'tls', deleteOnUninstall: true } });
    const [, client, metrics] = await secretsOf(subject);
    await verifyStrictly(decode(metrics.data['tls.crt']), await subject.bundle(), `metrics.${subject.name}.svc`);
    const { subject: name, subjectAltName, keyUsage } = certificateOf(client);
    assert.deepEqual([name, subjectAltName, keyUsage.includes(CLIENT_AUTH)], ['CN=client', undefined, true]);
    assert.deepEqual([metrics.metadata.labels.team, client.metadata.labels.team], ['a', undefined]);
    await assertTrustEachOther(subject);
    await subject.untilAdmitted();

    const status = (await subject.cli(['status', '-o', 'json'])).json();
    assert.deepEqual(
      status.additionalCertificates.map(({ secret }) => secret),
      NAMES.slice(1),
    );
    assert.deepEqual(
      status.pods.map(({ secret, current }) => [secret, current]),
      [
        ['tls', true],
        ['metrics-tls', true],
      ],
    );
    assert.match((await subject.cli(['list'])).stdout, /\ndemo +in (19|20)d .* no\n/);
    assert.equal((await subject.cli(['check', '-o', 'json'])).json().results.length, 2);

    const first = await leavesOf(subject);
    await subject.cli(['rotate', '--secret', 'client-tls']);
    const second = await leavesOf(subject);
    assert.deepEqual(
      second.map((each) => first.includes(each)),
      [true, false, true],
    );
    await subject.cli(['rotate']);
    assert.ok((await leavesOf(subject)).every((each) => !second.includes(each)));

    await subject.objects.delete('CronJob', (await subject.objects.list('CronJob'))[0].metadata.name);
    await subject.objects.delete('Deployment', (await subject.objects.list('Deployment'))[0].metadata.name);
    const { deleted } = (await subject.cli(['cleanup', '--secret=tls', '--service=svc', '-o', 'json'])).json();
    assert.deepEqual(deleted.sort(), [...NAMES, 'tls-ca'].sort());
  });

  test('a leaked CA stays for the pods that no Service shows, until a person vouches for them', async () => {
    const subject = await installed();
    const [leaked] = await subject.trusted();
    const { log } = await subject.cli(['rotate', '--ca', '--leaked'], 1);
    assert.match(log, /Leaked CA \w+ is still trusted: .*Secret client-tls has no Service.*--drop-unseen/);
    await assertTrustEachOther(subject);
    await subject.cli(['reconcile', '--drop-unseen']);
    const bundles = (await subject.target()).webhooks.map(({ clientConfig }) => clientConfig.caBundle);
    for (const each of [...bundles, ...(await secretsOf(subject)).map(({ data }) => data['ca.crt'])])
      assert.deepEqual(
        [fingerprintsIn(decode(each)).length, fingerprintsIn(decode(each)).includes(leaked)],
        [1, false],
      );
  });

  test('a run that is told of fewer changes no CA, and the revision that has dropped one forgets it', async () => {
    const subject = await Subject.create();
    const flags = [...asFlag({ secret: 'client-tls' }), '--reload-grace', '0s'];
    await subject.reconcile(...flags);
    const before = await secretsOf(subject, NAMES.slice(0, 2));
    const { stderr } = await subject.run('rotate', ['--ca', '--reload-grace', '0s']);
    assert.match(stderr, /does not sign before it has reached Secret\/client-tls/);
    assert.equal((await subject.secret()).data['tls.crt'], before[0].data['tls.crt']);
    await subject.reconcile('--phase', 'post');
    assert.notEqual((await subject.secret()).data['tls.crt'], before[0].data['tls.crt']);
    assert.deepEqual(await subject.objects.get('Secret', 'client-tls'), before[1]);
  });

  test('the workload of one with no Service is rolled once for each new certificate', async () => {
    const subject = await Subject.create();
    const template = { metadata: { labels: { app: 'c' } }, spec: { containers: [{ name: 'c', image: 'none' }] } };
    await subject.objects.create('Deployment', 'client', {
      spec: { selector: { matchLabels: { app: 'c' } }, template },
    });
    const flags = asFlag({ secret: 'client-tls', restart: 'deployment/client' });
    const restartsOf = async (command) =>
      (await subject.run(command, flags)).steps.filter((step) => step.startsWith('Restart')).length;
    assert.deepEqual(
      [await restartsOf('reconcile'), await restartsOf('rotate'), await restartsOf('reconcile')],
      [0, 1, 0],
    );
  });

  test('watch brings a deleted one back, and reports the expiry of each', async (t) => {
    const subject = await Subject.create();
    const watch = await startWatch(t, subject, asFlag({ secret: 'client-tls', 'cert-validity': '20d' }));
    const [first, client] = (await secretsOf(subject, NAMES.slice(0, 2))).map(
      (each) => certificateOf(each).validToDate / 1000,
    );
    const lines = (await (await watch.page('/metrics')).text())
      .split('\n')
      .filter((line) => line.startsWith('webhook_certs_served'));
    const name = 'webhook_certs_served_expiry_timestamp_seconds';
    assert.deepEqual(lines, [`${name} ${first}`, `${name}{secret="client-tls"} ${client}`]);
    await subject.objects.delete('Secret', 'client-tls');
    await until('the Secret to be back', () => subject.objects.get('Secret', 'client-tls'));
  });

  test('leave gives them lasting certificates under one CA', async () => {
    const release = await OptionalChart.install(
      'helm4',
      ours({ additionalCertificates: [CLIENT], reload: { grace: '1s' } }),
    );
    await release.cli(['reconcile']);
    const input = await release.template({ source: 'lookup' });
    await release.cli(['leave'], { input });
    const names = [release.secretName, 'client-tls'];
    const [server, client] = await secretsOf(release, names);
    assert.equal(certificateOf(client).issuer, certificateOf(server).issuer);
    assert.ok(
      certificateOf(client).keyUsage.includes(CLIENT_AUTH) && certificateOf(client).validToDate > new Date('2100'),
    );
    assert.doesNotMatch(JSON.stringify([client.metadata.labels, client.metadata.annotations]), /webhook-certs/);
    await assertTrustEachOther(release, names);
    assert.deepEqual(await release.ourObjects(), []);
  });

  test("a client's Secret without our marks is taken if it has the subject that is asked for", async () => {
    const subject = await Subject.create();
    const flagsFor = (name) => [...asFlag({ secret: 'client-tls', subject: `CN=${name}` }), '--reload-grace', '0s'];
    const other = await Subject.create();
    await other.reconcile(...flagsFor('client'));
    const { data } = await other.objects.get('Secret', 'client-tls');
    await subject.objects.create('Secret', 'client-tls', { data });
    assert.match(await subject.refuses(flagsFor('somebody')), /nothing shows that it belongs/);
    await subject.reconcile(...flagsFor('client'));
    await assertTrustEachOther(subject, NAMES.slice(0, 2));
  });

  test("status says so if it cannot see a pod's second server", async () => {
    const subject = await installed();
    const samePod = { op: 'add', path: '/endpoints/0/targetRef', value: { kind: 'Pod', name: 'web-0' } };
    await subject.objects.patch(VALIDATING, subject.name, [{ op: 'remove', path: '/webhooks/1' }]);
    await subject.objects.patch('EndpointSlice', 'svc-pod', [samePod]);
    await subject.objects.patch('EndpointSlice', 'metrics-pod', [
      samePod,
      { op: 'add', path: '/ports/0/port', value: 1 },
    ]);
    const { stdout } = await subject.cli(['status']);
    assert.match(stdout, /metrics-tls +true +unknown[^]*not all is verified/);
  });

  test("a runner's flags do not lend it a Secret that its account may not write", async () => {
    const subject = await Subject.create();
    await helmInstall(subject, 'demo', valuesFor(subject, { watch: { enabled: false } }));
    const [cronJob] = await subject.objects.list('CronJob');
    await asItsPod(subject, cronJob);
    const path = '/spec/jobTemplate/spec/template/spec/containers/0/args/-';
    await subject.objects.patch('CronJob', cronJob.metadata.name, [
      { op: 'add', path, value: asFlag({ secret: 'theirs' }).join('=') },
    ]);
    assert.match((await typed(subject, ['reconcile', '-n', subject.name], 2)).log, /may not get secrets\/theirs/);
    assert.equal(await subject.objects.get('Secret', 'theirs'), undefined);
  });

  test('wrong ones are refused before any write', async () => {
    const subject = await Subject.create();
    for (const [flags, cause] of [
      [['--additional-certificate', 'client-tls'], /is not valid: give JSON such as/],
      [asFlag({ secret: 'tls' }), /must all differ/],
      [asFlag({ secret: 'other', service: 'svc' }), /Two certificates are for Service svc/],
      [asFlag({ secret: 'other', usage: 'flying' }), /In --additional-certificate: --usage "flying" is not valid/],
      [[...asFlag({ secret: 'other' }), '--provided'], /needs a CA to sign with/],
    ])
      assert.match(await subject.refuses(flags), cause);
  });
});

describe('releases that would share a CA', { concurrency: 3 }, () => {
  test('a second release is refused the CA Secret of the first, which may still rename its Secret', async () => {
    const subject = await Subject.create();
    await subject.reconcile();
    await subject.addTarget({
      name: `${subject.name}-b`,
      webhooks: [subject.webhook('b', { service: { namespace: subject.name, name: 'b' } })],
    });
    const before = await subject.objects.list('Secret');
    const words = ['reconcile', '-n', subject.name, '--phase=pre', '--ca-secret=tls-ca'];
    const { log } = await typed(
      subject,
      [...words, '--secret=b-tls', '--service=b', `--validating-webhook=${subject.name}-b`],
      2,
    );
    assert.match(log, /tls-ca holds the CA of Secret tls.*additionalCertificates/);
    assert.deepEqual(await subject.objects.list('Secret'), before);
    await typed(subject, [...words, '--secret=renamed', '--service=svc', ...subject.targetFlags]);
    assert.ok(await subject.objects.get('Secret', 'renamed'));
    await subject.objects.delete(VALIDATING, `${subject.name}-b`);
  });

  test("a client's certificate needs no Service, and two releases of peers under your CA are told to become one", async () => {
    const [subject, ca] = [await Subject.create(), await makeCa()];
    await subject.addSecret('company', { 'tls.crt': ca.cert, 'tls.key': ca.key });
    const issuer = { type: 'ca', secretName: 'company' };
    await helmInstall(subject, 'server', valuesFor(subject, { issuer, secret: { name: 'tls', peerTrust: true } }));
    const alone = { example: { enabled: false }, targets: { required: false }, issuer };
    await helmInstall(subject, 'client', {
      ...alone,
      certificate: CLIENT.certificate,
      secret: { name: 'client-tls', peerTrust: true },
    });
    await runCronJob(subject);
    assert.equal(certificateOf(await subject.objects.get('Secret', 'client-tls')).subject, 'CN=client');
    const advice = /Secrets client-tls and tls share the CA in company.*additionalCertificates/;
    assert.match((await typed(subject, ['status', 'client', '-n', subject.name])).stdout, advice);
    assert.match((await typed(subject, ['list', '-o', 'wide', '-n', subject.name])).stdout, advice);
  });
});
