import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kubeconfigOf, untilAllowed } from '../support/accounts.ts';
import { VALIDATING } from '../support/api.ts';
import { JOBS_ONLY, render } from '../support/charts.ts';
import {
  asItsPod,
  helmInstall,
  hoursAgo,
  runCronJob,
  setCronJobStatus,
  typed,
  valuesFor,
} from '../support/installed.ts';
import { makeCa } from '../support/pki.ts';
import { MAIN, start, until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const WORKLOADS = [
  { apiGroups: ['batch'], resources: ['cronjobs', 'jobs'], verbs: ['list'] },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: ['list'] },
];
const ACCOUNTS = { apiGroups: [''], resources: ['serviceaccounts'], verbs: ['get', 'list'] };
const TARGETS = { apiGroups: ['admissionregistration.k8s.io'], resources: ['*'], verbs: ['get', 'list'] };

/** Someone with these rights in the whole cluster, and none on a Secret. */
async function readerWith({ api, name, objects }, account, rules) {
  await objects.create('ServiceAccount', account);
  await objects.create('ClusterRole', `${name}-${account}`, { rules });
  await objects.create('ClusterRoleBinding', `${name}-${account}`, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: `${name}-${account}` },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace: name }],
  });
  const [{ apiGroups, resources }] = rules;
  await untilAllowed(api, name, account, { verb: 'list', group: apiGroups[0], resource: resources[0] });
  return { kubeconfig: await kubeconfigOf(api, name, account) };
}

async function rowOf(subject, reader = subject) {
  const { releases } = (await typed(reader, ['list', '-n', subject.name, '-o', 'json'])).json();
  assert.equal(releases.length, 1);
  return releases[0];
}

test('list shows a release to someone who may not read Secrets', async (t) => {
  const subject = await Subject.create();
  await subject.showNoPods();
  await helmInstall(subject, 'demo', valuesFor(subject, { ...JOBS_ONLY, certificate: { validity: '200d' } }));
  const reader = await readerWith(subject, 'reader', [...WORKLOADS, ACCOUNTS, TARGETS]);
  await runCronJob(subject);
  const account = () => subject.objects.get('ServiceAccount', 'demo-webhook-certs');

  await t.test('with the expiry, the stage and the last success; an idle run publishes nothing', async () => {
    const [before, succeededAt] = [await account(), hoursAgo(3)];
    await runCronJob(subject);
    assert.deepEqual(await account(), before);
    await setCronJobStatus(subject, { lastScheduleTime: hoursAgo(4), lastSuccessfulTime: succeededAt });
    const { certificate, cas, renewal, drift, notes } = await rowOf(subject, reader);
    assert.deepEqual(new Date(certificate.notAfter), (await subject.certificate()).validToDate);
    assert.deepEqual(
      [cas.map(({ stage }) => stage), renewal.state, renewal.lastSuccess, drift, notes],
      [['signing'], 'ok', succeededAt, 'none', []],
    );
    const { stdout } = await typed(reader, ['list', '-A']);
    assert.match(stdout, /^NAMESPACE +NAME .*EXPIRES +CA-EXPIRES +CA-STAGE +LAST-SUCCESS +RENEWAL +DRIFT$/m);
    assert.match(stdout, new RegExp(`^${subject.name} +demo .*in 200d +in 3650d +signing +3h ago +ok +no$`, 'm'));
  });

  await t.test('a rotation by hand shows at once, and is no drift', async () => {
    await typed(subject, ['rotate', '--ca', '-n', subject.name]);
    const { cas, drift } = await rowOf(subject, reader);
    assert.deepEqual([cas.map(({ stage }) => stage).sort(), drift], [['retired', 'signing'], 'none']);
  });

  await t.test('a leaked CA shows for as long as it is trusted', async () => {
    await subject.objects.delete('EndpointSlice', 'svc');
    await typed(subject, ['rotate', '--ca', '--leaked', '-n', subject.name], 1);
    assert.match((await typed(reader, ['list', '-n', subject.name, '-o', 'wide'])).stdout, /LEAKED.*is still trusted/);
    await subject.showNoPods();
    await typed(subject, ['reconcile', '-n', subject.name]);
    assert.deepEqual((await rowOf(subject, reader)).notes, []);
  });

  await t.test('with fewer rights it says what it cannot know', async () => {
    const row = await rowOf(subject, await readerWith(subject, 'few', WORKLOADS));
    assert.deepEqual([row.certificate, row.drift, row.renewal.state], [null, 'unknown', 'ok']);
    assert.match(row.notes.join(), /may not read ValidatingWebhookConfiguration.*may not read ServiceAccount/);
    const { log } = await typed(await readerWith(subject, 'none', [ACCOUNTS]), ['list', '-A'], 1);
    assert.match(log, /you may not list CronJobs, Deployments, Jobs in all namespaces/);
  });

  await t.test('for an unknown CA it gives a command that ends the drift', async () => {
    await subject.setBundle((await subject.bundle()) + (await makeCa()).cert);
    await runCronJob(subject);
    const { drift, notes } = await rowOf(subject, reader);
    assert.deepEqual([drift, notes.length], ['drifted', 1]);
    await typed(subject, /webhook-certs (reconcile .*)/.exec(notes[0])[1].split(' '));
    assert.equal((await rowOf(subject, reader)).drift, 'none');
  });

  await t.test("another's CA and a missing target are drift; a failing and a suspended CronJob show", async () => {
    await subject.setBundle((await makeCa()).cert);
    await setCronJobStatus(subject, { lastScheduleTime: hoursAgo(1) });
    const first = await rowOf(subject, reader);
    await subject.objects.delete(VALIDATING, subject.name);
    await subject.objects.patch('CronJob', 'demo-webhook-certs-renew', { spec: { suspend: true } });
    const second = await rowOf(subject, reader);
    assert.deepEqual(
      [first, second].map(({ drift, renewal }) => `${drift} ${renewal.state}`),
      ['drifted failing', 'drifted suspended'],
    );
    assert.match(second.notes.join(), /does not exist/);
    await subject.objects.delete('CronJob', 'demo-webhook-certs-renew');
    assert.equal((await rowOf(subject, reader)).renewal.state, 'missing');
  });
});

test('two releases that keep the same Secret or entry get a note, but not two that only share a target', async () => {
  const subject = await Subject.create({ withTarget: false });
  const other = subject.webhook('second', { service: { namespace: subject.name, name: 'other' } });
  await subject.addTarget({ webhooks: [subject.webhook(), other] });
  for (const [release, values] of Object.entries({
    old: {},
    renamed: {},
    neighbour: { service: { name: 'other' }, secret: { name: 'other' } },
    twin: { secret: { name: 'twin' } },
  })) {
    const objects = await render(valuesFor(subject, values), { release, namespace: subject.name });
    const { metadata, spec } = objects.find(({ kind }) => kind === 'CronJob');
    await subject.objects.create('CronJob', metadata.name, { metadata, spec });
  }
  const { stdout } = await typed(subject, ['list', '-n', subject.name]);
  assert.match(stdout, /^renamed: Release old .* also keeps Secret \S+\/tls and Validating\S+, by its CronJob old-/m);
  assert.match(stdout, /^twin: Release old in \S+ also keeps Validating/m);
  assert.doesNotMatch(stdout, /neighbour:|Release neighbour/);
});

test('a release whose rights allow no summary renews as ever, and list says what is missing', async () => {
  const subject = await Subject.create();
  await subject.objects.create('ServiceAccount', 'theirs');
  await helmInstall(subject, 'demo', valuesFor(subject, { serviceAccount: { name: 'theirs' } }));
  assert.doesNotMatch((await runCronJob(subject)).stderr, /summary/);
  await subject.verify();
  const { certificate, cas, notes } = await rowOf(subject);
  assert.deepEqual([certificate, cas.length], [null, 1]);
  assert.match(notes.join(), /need get and patch on ServiceAccount theirs/);
});

test('watch publishes its last success, and that it fails', async (t) => {
  const subject = await Subject.create();
  await helmInstall(subject, 'demo', valuesFor(subject, { cronJob: { enabled: false }, watch: { enabled: true } }));
  const { args, kubeconfig } = await asItsPod(subject, (await subject.objects.list('Deployment'))[0]);
  const words = [...args.filter((arg) => !arg.startsWith('--metrics-port')), '--metrics-port=0'];
  const watch = start(process.execPath, [MAIN, ...words], { env: { KUBECONFIG: kubeconfig } });
  t.after(() => watch.child.kill());
  const published = async () => JSON.stringify((await subject.objects.list('ServiceAccount'))[0].metadata.annotations);
  await until('a success', async () => (await published()).includes('succeededAt'));
  await subject.objects.delete(VALIDATING, subject.name);
  await until('a failure', async () => (await published()).includes('TargetMissing'));
  const { renewal } = await rowOf(subject);
  assert.equal(renewal.state, 'failing');
  assert.ok(
    Date.parse(renewal.lastSuccess) >= Date.parse((await subject.caSecret()).metadata.creationTimestamp) - 5000,
  );
});

test('more releases than fit on a page are all listed', async (t) => {
  const subject = await Subject.create();
  const { metadata, spec } = (await render(valuesFor(subject), { namespace: subject.name })).find(
    ({ kind }) => kind === 'CronJob',
  );
  const names = Array.from({ length: 105 }, (_, index) => `many-${100 + index}`);
  t.after(() => subject.api.must('DELETE', `/apis/batch/v1/namespaces/${subject.name}/cronjobs`));
  for (const name of names) {
    const labels = { ...metadata.labels, 'app.kubernetes.io/instance': name };
    await subject.objects.create('CronJob', name, { metadata: { labels }, spec });
  }
  const { releases } = (await typed(subject, ['list', '-n', subject.name, '-o', 'json'])).json();
  assert.deepEqual(
    releases.map(({ name }) => name),
    names,
  );
});
