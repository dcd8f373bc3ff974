import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode, MUTATING, VALIDATING } from '../support/api.ts';
import { helmHookOf, podOf, render } from '../support/charts.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { fingerprintsIn, makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, MAIN, until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const DAY = 86_400_000;
const ISSUER = ['--issuer-secret', 'company'];

/** A subject whose runs give only --namespace, --service and --secret. */
async function bareSubject(options?) {
  return Object.assign(await Subject.create(options), { targetFlags: [] });
}

const baseOf = ({ name }) => ({
  service: { name: 'svc' },
  secret: { name: 'tls' },
  targets: { validatingWebhooks: [name] },
  watch: { enabled: false },
});

/** A run by hand inherits only what the runner's account may do itself, which lent-rights.test.ts is about. */
async function allowAccounts({ api, name, objects }) {
  if (await objects.get('ClusterRoleBinding', name)) return;
  await objects.create('ClusterRoleBinding', name, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: `system:serviceaccounts:${name}` }],
  });
  const spec = { groups: [`system:serviceaccounts:${name}`], resourceAttributes: { verb: 'get', resource: 'secrets' } };
  const review = () => api.must('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  await until('the binding', async () => (await review()).status.allowed);
}

/** Creates the chart's CronJob, Deployment and Jobs that `keep` chooses. Nothing runs them here. */
async function install(subject, values = {}, { release = 'demo', keep = (object) => !helmHookOf(object) } = {}) {
  const objects = await render([baseOf(subject), values], { release, namespace: subject.name });
  const runners = objects.filter((object) => ['CronJob', 'Deployment', 'Job'].includes(object.kind) && keep(object));
  for (const { kind, metadata, spec } of runners) await subject.objects.create(kind, metadata.name, { metadata, spec });
  await allowAccounts(subject);
  return runners;
}

/** The account and the roles, without which `status` finds that a runner cannot work. */
async function installRights(subject, values = {}) {
  for (const object of await render([baseOf(subject), values], { namespace: subject.name })) {
    if (/ServiceAccount|Role/.test(object.kind) && !helmHookOf(object))
      await subject.objects.create(object.kind, object.metadata.name, object);
  }
}

/** A CronJob with a command line of the test's own. */
async function addCronJob(subject, args, { name = 'renew', schedule = '0 0 * * *' } = {}) {
  const own = ['reconcile', `--namespace=${subject.name}`, '--secret=tls', '--phase=routine', ...args];
  const pod = { restartPolicy: 'Never', containers: [{ name: 'webhook-certs', image: 'none', args: own }] };
  const spec = { schedule, jobTemplate: { spec: { template: { spec: pod } } } };
  await subject.objects.create('CronJob', name, { spec });
  await allowAccounts(subject);
}

const daysLeft = async (subject) => Math.round(((await subject.certificate()).validToDate - Date.now()) / DAY);
const recordOf = async (subject) => JSON.parse(decode((await subject.caSecret()).data['state.json']));

async function addCompanyCa(subject) {
  const ca = await makeCa();
  await subject.addSecret('company', { 'tls.crt': ca.cert, 'tls.key': ca.key });
  return ca;
}

for (const [kind, values] of Object.entries({
  CronJob: {},
  Deployment: { cronJob: { enabled: false }, watch: { enabled: true } },
  Job: { cronJob: { enabled: false } },
})) {
  test(`the settings come from the ${kind}, and not from hooks or from other releases`, async () => {
    const subject = await bareSubject();
    await install(subject, { certificate: { validity: '50d' } }, { release: 'a-failed', keep: helmHookOf });
    await install(subject, { secret: { name: 'other' } }, { release: 'a-neighbour' });
    const secret = { name: 'tls', caName: 'trust' };
    const runners = await install(subject, { ...values, secret, certificate: { validity: '200d' } });
    const { stderr } = await subject.reconcile();
    const { name } = runners.find((each) => each.kind === kind).metadata;
    assert.match(stderr, new RegExp(`Using the settings of ${kind} ${subject.name}/${name}`));
    await subject.verify();
    assert.deepEqual([await daysLeft(subject), await subject.caSecret()], [200, undefined]);
    assert.ok(await subject.objects.get('Secret', 'trust'));
  });
}

test('a flag replaces the found one, also with the default; targets add up; the Service need not be given', async () => {
  const subject = await bareSubject();
  await subject.addTarget({ kind: MUTATING });
  await installRights(subject);
  await install(subject, { certificate: { validity: '200d', dnsNames: ['found.example.com'] } });
  const extra = `${subject.name}-extra`;
  await subject.addTarget({ name: extra });
  await subject.reconcile('--cert-validity', '365d', '--validating-webhook', extra, '--mutating-webhook', subject.name);
  assert.equal(await daysLeft(subject), 365);
  await subject.verify('tls.crt', 'found.example.com');
  assert.equal(
    decode((await subject.objects.get(VALIDATING, extra)).webhooks[0].clientConfig.caBundle),
    await subject.bundle(),
  );

  await startLoopbackPod(subject);
  const check = (...flags) =>
    attempt(process.execPath, [MAIN, 'status', '--namespace', subject.name, '--secret', 'tls', ...flags], {
      env: { KUBECONFIG: subject.kubeconfig },
    });
  assert.match((await check()).stdout, /Healthy/);
  assert.match((await check('--service', 'typo')).stderr, /--service is typo, but the release's is svc/);
});

test('a CA rotation reaches the URL entry of a configuration that also has a Service entry', async () => {
  const subject = await bareSubject({ withTarget: false });
  const url = 'https://hook.example.com/';
  await subject.addTarget({ webhooks: [subject.webhook(), subject.webhook('second', { url })] });
  await install(subject, { targets: { urls: [url] } });
  await subject.reconcile();
  await subject.run('rotate', ['--ca']);
  const [first, second] = (await subject.target()).webhooks.map(({ clientConfig }) => decode(clientConfig.caBundle));
  assert.deepEqual([fingerprintsIn(second).length, second], [2, first]);
  await subject.verify('tls.crt', 'hook.example.com');
});

test('the recorded issuer stays, against the found one too, until a flag changes it', async () => {
  const subject = await Subject.create();
  const ca = await addCompanyCa(subject);
  await subject.reconcile(...ISSUER);
  assert.deepEqual((await subject.reconcile()).steps, []);
  await install(subject, { rotation: { ca: 'of-the-old-issuer' } });
  assert.deepEqual((await subject.reconcile('--no-provided')).steps, []);
  assert.ok((await subject.run('rotate')).steps.includes('Issue Requested'));
  assert.equal(await subject.bundle(), ca.cert);
  await subject.reconcile('--own-ca');
  assert.equal((await recordOf(subject)).issuer, 'own');
});

test('a provided certificate is kept, by the found flag or by the record', async () => {
  const subject = await bareSubject();
  const ca = await makeCa();
  const leaf = await makeLeaf(ca, [subject.host]);
  const theirs = await subject.addSecret('tls', { 'tls.crt': leaf.cert, 'tls.key': leaf.key, 'ca.crt': ca.cert });
  await addCronJob(subject, ['--service=svc', '--provided', `--validating-webhook=${subject.name}`]);
  await subject.reconcile();
  await addCompanyCa(subject);
  assert.match((await subject.run('reconcile', [...ISSUER, '--dry-run'])).stdout, /Issue/);
  await subject.objects.delete('CronJob', 'renew');
  assert.deepEqual((await subject.reconcile()).steps, []);
  assert.deepEqual([await subject.secret(), await subject.bundle()], [theirs, ca.cert]);
});

test('a watch that was started by hand follows a change of issuer', async (t) => {
  const subject = await Subject.create();
  await addCompanyCa(subject);
  const watch = subject.start('watch', ['--metrics-port', '0']);
  t.after(() => watch.child.kill('SIGKILL'));
  await until('a certificate', subject.secret);
  await subject.reconcile(...ISSUER);
  await until('it to follow', () => watch.stderr.includes('Keeping the issuer'));
  await subject.setBundle('');
  await until('the bundle', subject.bundle);
  assert.equal((await recordOf(subject)).issuer, 'ca');
});

test('a found token keeps its $, and the found --leaked counts only while that token is new', async () => {
  const subject = await bareSubject();
  await subject.showReadyPod();
  const runners = await install(subject, { rotation: { ca: '$(a)$$b', leaked: true }, reload: { probe: false } });
  assert.ok(podOf(runners[0]).spec.containers[0].args.includes('--ca-rotation-token=$$(a)$$$$b'));
  await subject.reconcile(
    '--phase',
    'routine',
    '--validating-webhook',
    subject.name,
    '--no-probe-pods',
    '--ca-rotation-token',
    '$(a)$$b',
  );
  assert.deepEqual((await subject.reconcile()).steps, []);
  await subject.run('rotate');
  await subject.run('rotate', ['--ca']);
  const isKeptForADay = ({ dropAfter }) => Date.parse(dropAfter) > Date.now() + 0.9 * DAY;
  assert.equal((await recordOf(subject)).trusted.filter(isKeptForADay).length, 1);

  await subject.objects.delete('CronJob', runners.find(({ kind }) => kind === 'CronJob').metadata.name);
  await addCronJob(subject, ['--service=svc', '--no-probe-pods', '--ca-rotation-token=new', '--leaked']);
  assert.match((await subject.run('reconcile', [], { code: 1 })).stderr, /Leaked CA \w+ is still trusted/);
});

test('whether renewal comes in time is told from the live objects', async () => {
  const subject = await Subject.create();
  await subject.reconcile('--cert-validity', '30d');
  await startLoopbackPod(subject);
  await installRights(subject, { watch: { enabled: true } });
  const isTooRare = async () =>
    (await subject.run('status', ['--cert-validity', '30d'])).report.findings.some(
      ({ reason }) => reason === 'RenewalTooRare',
    );
  const values = { certificate: { validity: '30d' }, watch: { enabled: true } };
  const add = (kind) => install(subject, values, { keep: (object) => object.kind === kind && !helmHookOf(object) });
  const seen = [await isTooRare()];
  const isJob = (object) => object.kind === 'Job' && !helmHookOf(object);
  const [job] = await install(subject, { cronJob: { enabled: false } }, { keep: isJob });
  seen.push(await isTooRare());
  await subject.objects.delete('Job', job.metadata.name);
  // This Job was told of a renewal, so its being alone is a fault and not a choice.
  await install(subject, { certificate: values.certificate }, { keep: isJob });
  const { findings } = (await subject.run('status', [], { code: 1 })).report;
  assert.deepEqual(
    findings.map(({ reason }) => reason),
    ['RenewalFailing'],
  );
  const [{ metadata }] = await add('CronJob');
  seen.push(await isTooRare());
  await subject.objects.patch('CronJob', metadata.name, { spec: { schedule: '@monthly' } });
  seen.push(await isTooRare());
  await add('Deployment');
  assert.deepEqual([...seen, await isTooRare()], [false, true, false, true, false]);
});

test('what belongs to one run is not inherited, and a Job inherits nothing', async () => {
  const subject = await Subject.create();
  await subject.objects.create('Job', 'bystander', {
    spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'none' }] } } },
  });
  const oneRun = ['--linger=1h', '--wait-for-webhook', '--timeout=1s', '--delete-job=bystander', '--dry-run'];
  await addCronJob(subject, [
    '--service=svc',
    '--cert-validity=200d',
    '--kubeconfig=/none',
    '--context=none',
    ...oneRun,
  ]);
  await subject.reconcile();
  assert.equal(await daysLeft(subject), 200);
  assert.ok(await subject.objects.get('Job', 'bystander'));
  await subject.run('rotate', ['--phase', 'routine']);
  assert.equal(await daysLeft(subject), 365);
});

test('a flag of a newer version, a wrong one, and two releases that disagree stop the run', async () => {
  const subject = await bareSubject();
  await addCronJob(subject, ['--service=svc', '--from-the-future=1']);
  assert.match(
    await subject.refuses(),
    /renew runs with --from-the-future, which this version does not know. Use a newer/,
  );
  await subject.objects.delete('CronJob', 'renew');
  await addCronJob(subject, ['--service=svc', '--overlap=soon']);
  assert.match(await subject.refuses(), /--overlap "soon" is not valid.* come from CronJob .*renew/);
  await addCronJob(subject, ['--service=svc'], { name: 'second' });
  assert.match(await subject.refuses(), /renew and CronJob .*second keep the same Secret with different settings/);
});
