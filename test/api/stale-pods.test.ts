// A server that never reloads, behind a Deployment that no controller rolls.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { untilAllowed } from '../support/accounts.ts';
import { helmInstall, runCronJob, typed, valuesFor, asItsPod } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';
import { startWatch } from '../support/watch.ts';

const POD = 'web-7c5ddbdf54-x2x7z';

/** The pod has a certificate of 20 days, which the release renews at once. */
async function stuck({ spec = {}, reload = {}, validity = '20d' } = {}) {
  const subject = await Subject.create();
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'none' }] } };
  await subject.objects.create('Deployment', 'web', { spec: { selector: { matchLabels: labels }, template, ...spec } });
  await subject.reconcile('--cert-validity', validity);
  const pod = await startLoopbackPod(subject, 'svc', 'tls', POD);
  await pod.freeze();
  const end = (await subject.certificate()).validToDate.toISOString().replace('.000', '');
  const values = { reload: { grace: '0s', restart: { deployments: ['web'] }, ...reload }, watch: { enabled: false } };
  await helmInstall(subject, 'demo', valuesFor(subject, values));
  return { subject, pod, end };
}

/** The CronJob's next run after the renewal. A Secret's time of change is rounded up to a second. */
async function runAfterGrace(subject, code, flags = []) {
  const [cronJob] = await subject.objects.list('CronJob');
  const { args, kubeconfig } = await asItsPod(subject, cronJob);
  await typed({ kubeconfig }, [...args, '--no-probe-pods']);
  const renewedAt = Date.now();
  await until('the grace to end', () => Date.now() > renewedAt + 2000);
  return typed({ kubeconfig }, [...args, ...flags], code);
}

const isRolled = async ({ objects }) =>
  'annotations' in (await objects.get('Deployment', 'web')).spec.template.metadata;
const warnings = async ({ objects }) =>
  (await objects.list('Event')).filter(({ type, reason }) => type === 'Warning' && reason === 'StalePod');
const command = (subject, words, code = 0) => typed(subject, [...words, '-n', subject.name], code);

test('a roll with a gap is held and told of, until a person asks for it', async () => {
  const { subject, pod, end } = await stuck({ spec: { strategy: { type: 'Recreate' } } });
  const { log } = await runAfterGrace(subject, 0);
  assert.match(log, /"level":"warn".*Rolling deployment\/web can leave no pod ready.*RollingUpdate/);
  assert.deepEqual([await isRolled(subject), (await warnings(subject)).length], [false, 1]);
  assert.match((await command(subject, ['list'])).stdout, /demo +in 20d .*Restart the pod, or a run will after/s);
  assert.ok((await command(subject, ['status'])).stdout.includes(`replaced, until ${end}`));

  const account = () => subject.objects.get('ServiceAccount', 'demo-webhook-certs');
  const before = await account();
  await runCronJob(subject);
  await command(subject, ['reconcile', '--no-probe-pods']);
  assert.deepEqual(await account(), before);

  const byHand = command(subject, ['reconcile', '--restart', 'deployment/web']);
  await until('the restart', () => isRolled(subject));
  await pod.freeze();
  await byHand;
  const [row] = (await command(subject, ['list', '-o', 'json'])).json().releases;
  assert.equal(row.staleCertificate, null);
});

test('status, list and audit show a served certificate that is about to expire, and say to restart', async () => {
  const { subject, end } = await stuck({ validity: '3d', reload: { restart: { deployments: [] } } });
  await runAfterGrace(subject, 1);
  assert.equal((await warnings(subject)).length, 1);
  const { stdout } = await command(subject, ['status'], 1);
  assert.match(stdout, new RegExp(`expires at ${end}\\. Restart it.*Not healthy\\.`, 's'));
  await command(subject, ['status', '--reload-grace', '1h'], 1);
  const blind = await command(subject, ['status', '--no-probe-pods'], 1);
  assert.ok(blind.stdout.includes(`expires at ${end}. Restart the pod.`), blind.stdout);
  assert.match(
    (await command(subject, ['list'])).stdout,
    new RegExp(`demo +in 3d .*${end}\\. Restart the pod\\.`, 's'),
  );
  const audit = await typed(subject, ['audit', subject.name, '-o', 'json']);
  assert.match(audit.json().entries[0].findings[0].fix, /restarts a pod only if that does not load it/);
});

test('watch records one Event for such a pod, also within the grace', async (t) => {
  const { subject } = await stuck({ validity: '3d' });
  await startWatch(t, subject, ['--reload-grace', '1h']);
  await until('the Event', async () => (await warnings(subject)).length > 0);
  await subject.setBundle('');
  await until('another pass', () => subject.bundle());
  assert.deepEqual([await isRolled(subject), (await warnings(subject)).length], [false, 1]);
});

const isOnWeb = ({ resourceNames }) => resourceNames?.includes('web');

for (const [verb, warning] of [
  ['patch', /"level":"warn".*deployment\/web cannot be restarted.*may not patch deployments/],
  ['get', /"level":"warn".*deployment\/web cannot be restarted.*may not get deployments/],
]) {
  test(`without the right to ${verb} the workload, the certificate is renewed and the pod fails the CronJob`, async () => {
    const { subject, end } = await stuck();
    const role = (await subject.objects.list('Role')).find(({ rules }) => rules.some(isOnWeb));
    const rule = role.rules.find(isOnWeb);
    rule.verbs = ['delete', ...rule.verbs.filter((each) => each !== verb)];
    await subject.objects.replace('Role', role);
    const added = { namespace: subject.name, verb: 'delete', group: 'apps', resource: 'deployments', name: 'web' };
    await untilAllowed(subject.api, subject.name, 'demo-webhook-certs', added);
    const { log } = await runAfterGrace(subject, 1);
    assert.match(log, warning);
    assert.match(log, new RegExp(`"level":"error".*expires at ${end}\\. Restart it with`));
    assert.ok((await subject.certificate()).validToDate > new Date(end));
  });
}

test('a restart that a policy denies, and a workload that does not exist, only warn', async () => {
  const { subject } = await stuck({ validity: '365d', reload: { restart: { deployments: ['web', 'absent'] } } });
  const create = (plural, spec) =>
    subject.api.must('POST', `/apis/admissionregistration.k8s.io/v1/${plural}`, {
      metadata: { name: subject.name },
      spec,
    });
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] },
  ];
  await create('validatingadmissionpolicies', {
    matchConstraints: { resourceRules, namespaceSelector: subject.webhook().namespaceSelector },
    validations: [{ expression: 'false', message: 'frozen' }],
  });
  await create('validatingadmissionpolicybindings', { policyName: subject.name, validationActions: ['Deny'] });
  const touch = () => subject.objects.patch('Deployment', 'web', { metadata: { labels: { at: String(Date.now()) } } });
  await until('the denial', () =>
    touch().then(
      () => false,
      ({ message }) => message.includes('frozen'),
    ),
  );
  const { log } = await command(subject, ['rotate']);
  assert.match(log, /deployment\/web cannot be restarted.*denied request: frozen/);
  assert.match(log, /deployment\/absent cannot be restarted.*does not have it/);
  assert.equal(await isRolled(subject), false);
});
