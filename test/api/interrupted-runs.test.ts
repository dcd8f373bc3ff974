import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inlineCluster, kubeconfigText, writeFile } from '../support/api-server.ts';
import { decode, MUTATING, VALIDATING } from '../support/api.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { certificateOf, certificatesIn } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

async function behindProxy(t) {
  const [subject, proxy] = [await Subject.create(), await startProxy(t, sharedApi)];
  await subject.addTarget({ kind: MUTATING });
  subject.targetFlags.push('--mutating-webhook', subject.name);
  subject.kubeconfig = proxy.kubeconfig;
  return { subject, proxy };
}

/** Whatever the Secret holds, and `served`, verify against both targets. */
async function assertTrusted(subject, served = []) {
  const secret = await subject.secret();
  for (const kind of [VALIDATING, MUTATING]) {
    const cas = certificatesIn(
      decode((await subject.objects.get(kind, subject.name)).webhooks[0].clientConfig.caBundle),
    );
    for (const leaf of [...served, ...(secret ? [certificateOf(secret)] : [])])
      assert.ok(
        cas.some((ca) => leaf.verify(ca.publicKey)),
        kind,
      );
  }
}

const JOBS = {
  'a first run': { flags: [], prepare: async () => [] },
  'a CA rotation': {
    flags: ['--ca-rotation-token', 'new'],
    prepare: async (subject) => (await subject.reconcile()) && [await subject.certificate()],
  },
};

for (const [job, { flags, prepare }] of Object.entries(JOBS)) {
  test(`${job} that is killed after each write in turn breaks nothing, and the next run goes on`, async (t) => {
    const { subject, proxy } = await behindProxy(t);
    const served = await prepare(subject);
    let kills = 0;
    for (; ; kills++) {
      const running = subject.start('reconcile', flags);
      proxy.decide = ({ isWrite }) => isWrite && (() => running.child.kill('SIGKILL') && running.done);
      const { signal, code, output } = await running.done;
      await assertTrusted(subject, served);
      if (!signal) assert.equal(code, 0, output);
      if (!signal || kills > 15) break;
    }
    // The last three give up our claims on the two targets and the Secret.
    assert.equal(kills, served.length > 0 ? 10 : 8);
    assert.equal((await subject.trusted()).length, served.length + 1);
    await subject.verify();
  });
}

for (const fault of ['drop', 'lose', 429, 500]) {
  test(`a rotation loses nothing to "${fault}" on the first try of each write and some reads`, async (t) => {
    const { subject, proxy } = await behindProxy(t);
    await subject.reconcile();
    const served = [await subject.certificate()];
    const counts = { true: 0, false: 0 };
    const broken = [];
    proxy.decide = async ({ isWrite }) => {
      if (isWrite) await assertTrusted(subject, served).catch((error) => broken.push(error));
      return counts[isWrite]++ % (isWrite ? 2 : 9) === 0 ? fault : undefined;
    };
    await subject.run('rotate', ['--ca']);
    assert.deepEqual([broken, counts.true], [[], 20]);
    await assertTrusted(subject, served);
    assert.equal((await subject.trusted()).length, 2);
    assert.notEqual((await subject.certificate()).issuer, served[0].issuer);
  });
}

test(
  'an API server that fails, hangs or keeps conflicting gets a bounded number of tries',
  { concurrency: true },
  async (t) => {
    const cases = [
      [() => 503, /got 503: injected\. Gave up after 6 tries/],
      [() => 'hang', /Cannot reach the API server at https:\/\/127.0.0.1:\d+: no answer in 1s.*Gave up after 6 tries/],
      [({ isWrite }) => isWrite && 409, /Gave up after 15 conflicts/],
    ];
    await Promise.all(
      cases.map(async ([decide, expected]) => {
        const { subject, proxy } = await behindProxy(t);
        subject.targetFlags = [];
        proxy.decide = decide;
        assert.match(await subject.refuses(['--request-timeout', '1s'], 1), expected);
      }),
    );
  },
);

test('a Job with nothing to do reads each object once, on one connection', async (t) => {
  const { subject, proxy } = await behindProxy(t);
  await subject.reconcile();
  Object.assign(proxy, { requests: [], connections: 0 });
  await subject.reconcile('--phase', 'routine');
  assert.deepEqual(
    proxy.requests.map(({ method, path }) => `${method} ${path.split('/').slice(-2).join('/')}`),
    [
      `GET validatingwebhookconfigurations/${subject.name}`,
      `GET mutatingwebhookconfigurations/${subject.name}`,
      'GET secrets/tls',
      'GET secrets/tls-ca',
      `GET ${subject.name}/endpointslices`,
    ],
  );
  assert.equal(proxy.connections, 1);
});

test('a slow run cannot put an old bundle over a new one', async (t) => {
  const { subject, proxy } = await behindProxy(t);
  await subject.reconcile();
  await subject.setBundle('');
  const { promise: overtaken, resolve } = Promise.withResolvers();
  proxy.requests = [];
  proxy.decide = ({ isWrite }) => isWrite && overtaken;
  const slow = subject.reconcile();
  await until('its write', () => proxy.requests.some(({ isWrite }) => isWrite));
  await subject.run('rotate', ['--ca', '--kubeconfig', sharedApi.kubeconfig]);
  resolve();
  assert.deepEqual((await slow).steps, []);
  await assertTrusted(subject);
});

test('a denied request names the verb and the object; that target holds back a new CA, but no renewal', async () => {
  const subject = await Subject.create();
  await subject.reconcile('--cert-validity', '20d');
  const first = await subject.certificate();
  await subject.objects.create('ServiceAccount', 'job');
  const { status } = await sharedApi.must('POST', `/api/v1/namespaces/${subject.name}/serviceaccounts/job/token`, {
    spec: {},
  });
  subject.kubeconfig = writeFile(kubeconfigText(inlineCluster(sharedApi), { token: status.token }));
  assert.match(
    await subject.refuses([], 1),
    new RegExp(`:job may not get secrets "tls". Grant "get" on it in a Role in namespace ${subject.name}`),
  );

  await subject.objects.create('Role', 'job', {
    rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'update'] }],
  });
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'job' };
  await subject.objects.create('RoleBinding', 'job', {
    roleRef,
    subjects: [{ kind: 'ServiceAccount', name: 'job', namespace: subject.name }],
  });
  await until('the Role to count', async () => (await subject.run('status', [], { code: 1 })).report.certificate);
  // That it may not look the settings up matters only to a run that names no target.
  const unknown = /"level":"warn","message":"The release's settings are unknown, since you may not list CronJobs/;
  const bare = Object.assign(Object.create(subject), { targetFlags: [] });
  assert.match((await bare.run('status', [], { code: 1 })).stderr, unknown);
  assert.doesNotMatch((await subject.run('status', [], { code: 1 })).stderr, unknown);
  const { steps, report } = await subject.run('reconcile', ['--ca-rotation-token', 'new'], { code: 1 });
  assert.ok(steps.includes('Issue Expiring'));
  assert.equal((await subject.certificate()).issuer, first.issuer);
  assert.deepEqual(
    report.findings.map(({ reason }) => reason),
    ['Forbidden', 'CaChangeHeld'],
  );
  assert.match(
    report.findings[0].message,
    /may not get validatingwebhookconfigurations ".*". Grant "get" on it in a ClusterRole/,
  );
});
