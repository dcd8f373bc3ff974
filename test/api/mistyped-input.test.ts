// What a person's slip, a late controller or odd input costs: a clear message, and nothing else.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { listenOnLoopback } from '../support/api-server.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { helmInstall, typed, valuesFor } from '../support/installed.ts';
import { makeCa } from '../support/pki.ts';
import { attempt, MAIN, ROOT, until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const stateOf = async (subject) => [await subject.objects.list('Secret'), await subject.target()];

async function installed(values?) {
  const subject = await Subject.create();
  await helmInstall(subject, 'demo', valuesFor(subject, values));
  await typed(subject, ['reconcile', '-n', subject.name]);
  return subject;
}

async function behindProxy(t, subject) {
  const proxy = await startProxy(t, sharedApi);
  return [proxy, { ...subject, kubeconfig: proxy.kubeconfig }];
}

test('a mistyped name stops reconcile and rotate before any write', async () => {
  const [subject, other] = [await installed(), await Subject.create()];
  const before = await stateOf(subject);
  for (const [command, flags, code, cause] of [
    ['reconcile', ['--service', 'typo'], 2, /points at svc\..*but the certificate is for typo/],
    ['rotate', ['--ca', '--service', 'typo'], 2, /the certificate is for typo/],
    ['rotate', ['--validating-webhook', other.name], 2, /points at svc\./],
    ['rotate', ['--validating-webhook', 'typo'], 1, /typo does not exist/],
    ['rotate', ['--remote-kubeconfig-secret', 'typo', '--remote-crd', 'a.example.com'], 2, /typo does not exist/],
    ['reconcile', ['--ca-secret', 'typo'], 2, /--ca-secret typo holds no record, and the release's is tls-ca/],
  ]) {
    assert.match((await typed(subject, [command, 'demo', '-n', subject.name, ...flags], code)).log, cause);
    assert.deepEqual(await stateOf(subject), before, flags.join(' '));
  }

  const { stdout } = await typed(subject, ['reconcile', 'demo', '-n', subject.name, '--service=typo', '--dry-run'], 2);
  assert.match(stdout.trimEnd().split('\n').at(-1), /It found an error: .*the certificate is for typo/);
});

test("a fault of the release's own does not keep a person from repairing the rest", async () => {
  const other = await Subject.create();
  const subject = await Subject.create();
  await helmInstall(
    subject,
    'demo',
    valuesFor(subject, { targets: { validatingWebhooks: [subject.name, other.name] } }),
  );
  await typed(subject, ['reconcile', '-n', subject.name], 2);
  await subject.verify();
});

test('a first run by hand serves the targets that exist, and fails over the one that does not', async () => {
  const subject = await Subject.create();
  const flags = ['--mutating-webhook', 'later', '--target-wait', '0s'];
  const planned = await subject.run('reconcile', [...flags, '--dry-run'], { code: 1 });
  assert.ok(planned.steps.some((step) => step.startsWith('Issue')));
  assert.match((await subject.run('reconcile', flags, { code: 1 })).stderr, /later does not exist/);
  await subject.verify();
});

test('cleanup on a live release asks on a terminal, elsewhere needs --yes, and says how to undo it', async () => {
  const subject = await installed();
  const words = ['cleanup', '-n', subject.name, '--secret', 'tls'];
  const onTerminal = (input, ...flags) =>
    attempt(
      'script',
      ['--quiet', '--return', '--command', [process.execPath, MAIN, ...words, ...flags].join(' '), '/dev/null'],
      {
        input,
        env: { KUBECONFIG: subject.kubeconfig },
      },
    );
  const ourSecrets = () => subject.objects.list('Secret', 'webhook-certs/role');
  const refused = await onTerminal('\n');
  assert.match(refused.stdout, /still installed.*Delete tls, tls-ca\? \[y\/N\].*Nothing was deleted/s);
  assert.deepEqual([refused.code, (await ourSecrets()).length], [2, 2]);
  assert.match((await typed(subject, words, 2)).log, /still installed.*Nothing was deleted.*add --yes/s);
  assert.equal((await ourSecrets()).length, 2);

  const undo = /"webhook-certs (reconcile .*?)" undoes this/.exec(refused.stdout)[1].split(' ');
  for (const cleanUp of [
    () => onTerminal('y\n'),
    () => onTerminal('', '--yes'),
    () => typed(subject, [...words, '--yes']),
  ]) {
    const { code, output } = await cleanUp();
    assert.deepEqual([code, await ourSecrets(), /undoes this/.test(output)], [0, [], true]);
    await typed(subject, undo);
    await subject.verify();
  }
});

test('a signal before a rotation has begun says to run it again', async (t) => {
  const subject = await Subject.create();
  await subject.reconcile();
  const [proxy, { kubeconfig }] = await behindProxy(t, subject);
  const interrupt = async (flags, isMoment) => {
    const running = subject.start('rotate', flags, { KUBECONFIG: kubeconfig });
    proxy.decide = (request) => {
      if (!isMoment(request)) return;
      proxy.decide = () => undefined;
      running.child.kill('SIGINT');
    };
    const { code, stderr } = await running.done;
    assert.equal(code, 1);
    return stderr;
  };
  const before = await stateOf(subject);
  assert.match(await interrupt(['--ca', '--leaked'], () => true), /Nothing was changed, so run it again/);
  assert.deepEqual(await stateOf(subject), before);

  await subject.setBundle('');
  assert.match(await interrupt([], ({ isWrite }) => isWrite), /Nothing was rotated, so run it again/);
  assert.deepEqual(await subject.objects.list('Secret'), before[0]);
  assert.match(await interrupt(['--ca'], ({ isWrite }) => isWrite), /The next run goes on from here/);
});

test('several releases that run out of time each get their result or an error', async (t) => {
  const subject = await installed();
  const second = { secret: { name: 'two' }, fullnameOverride: `${subject.name}-two` };
  await helmInstall(subject, 'second', valuesFor(subject, second));
  await subject.objects.patch('CronJob', `${subject.name}-two-renew`, {
    metadata: { annotations: { 'meta.helm.sh/release-name': 'demo' } },
  });
  const [proxy, through] = await behindProxy(t, subject);
  proxy.decide = ({ path }) => path.includes('/secrets/two') && 'hang';
  const { releases } = (
    await typed(through, ['status', 'demo', '-n', subject.name, '-ojson', '--timeout=8s'], 1)
  ).json();
  assert.ok(releases[0].certificate, JSON.stringify(releases));
  assert.match(releases[1].error, /Timed out after 8s/);
});

test("the pre hook waits for the Secret of the user's CA, also while it is empty", async () => {
  const subject = await Subject.create();
  const running = subject.start('reconcile', ['--phase', 'pre', '--issuer-secret', 'company']);
  await until('the wait', () => /Waiting: .*company does not exist.*set hooks.enabled to false/.test(running.stderr));
  await subject.addSecret('company', {});
  await until('the next wait', () => /Waiting: .*company is empty/.test(running.stderr));
  const { cert, key } = await makeCa();
  await subject.patchSecret('company', { 'tls.crt': cert, 'tls.key': key });
  assert.equal((await running.done).code, 0, running.stderr);
  assert.equal(await subject.bundle(), cert);
});

test('an immutable Secret is reported before it is due, and the advice for the CA Secret works', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  for (const name of ['tls', 'tls-ca']) await subject.objects.patch('Secret', name, { immutable: true });
  const { findings } = (await subject.reconcile('--phase', 'routine')).report;
  assert.deepEqual(
    findings.map(({ level, reason }) => `${level} ${reason}`),
    ['warning Immutable', 'warning Immutable'],
  );
  assert.equal((await subject.objects.list('Event')).filter(({ reason }) => reason === 'Immutable').length, 2);
  await subject.run('status', [], { code: 1 });

  const { data } = await subject.caSecret();
  const advice = findings[1].message.split('anew: ')[1];
  await attempt('sh', ['-c', advice], { env: { KUBECONFIG: subject.kubeconfig } });
  assert.partialDeepStrictEqual(await subject.caSecret(), { immutable: false, data });
});

test('a certificate with an impossible date is unreadable, wherever it is', async () => {
  const subject = await Subject.create();
  const pem = readFileSync(join(ROOT, 'test/fixtures/month-13.pem'), 'utf8');
  await subject.reconcile();
  await subject.patchSecret('tls', { 'tls.crt': pem, 'ca.crt': pem });
  await subject.setBundle(pem);
  const { steps } = (await subject.run('status', [], { code: 1 })).report;
  const step = steps.find(({ reason }) => reason === 'Unreadable');
  assert.deepEqual(
    [step.object, /tls.crt has a certificate with an impossible date/.test(step.message)],
    ['Secret/tls', true],
  );
  assert.match(
    await subject.refuses(['--provided']),
    /Secret \S+\/tls, key tls.crt, has a certificate with an impossible date/,
  );
  await subject.reconcile();
  await subject.verify();
});

test("a release's name cannot steer a terminal, in any format, and data keeps it whole", async () => {
  const subject = await installed();
  const name = 'a\u202eb\u009bc\u2066d\u2028e';
  const [{ metadata }] = await subject.objects.list('CronJob');
  await subject.objects.patch('CronJob', metadata.name, {
    metadata: { annotations: { 'meta.helm.sh/release-name': name } },
  });
  const print = async (words, code?) => {
    const { output, stdout } = await typed(subject, [...words, '-n', subject.name], code);
    assert.doesNotMatch(output, /[\u202e\u009b\u2066\u2028]/);
    assert.match(output, /a\\u202eb/i);
    return stdout;
  };
  await print(['list']);
  await print(['status', 'typo', '--log-format=json'], 2);
  await print(['status', 'typo', '--log-format=text'], 2);
  for (const format of ['json', 'yaml']) assert.equal(load(await print(['list', '-o', format])).releases[0].name, name);
});

test('a port that is taken, and a flag that a Job does not know, name their likely cure', async (t) => {
  const subject = await Subject.create();
  const holder = createServer();
  t.after(() => holder.close());
  const watch = await subject.start('watch', ['--metrics-port', String(await listenOnLoopback(holder))]).done;
  assert.deepEqual([watch.code, /cannot be used: .*EADDRINUSE.*watch\.port/.test(watch.stderr)], [1, true]);
  assert.match(
    await subject.refuses(['--phase=pre', '--from-the-future']),
    /image is version \d.*may be older than its chart/,
  );
  assert.doesNotMatch(await subject.refuses(['--from-the-future']), /older than its chart/);
});
