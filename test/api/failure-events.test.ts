// Every failure names its cause, once, and leaves it in an Event.
import assert from 'node:assert/strict';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { listenOnLoopback } from '../support/api-server.ts';
import { pathOf, VALIDATING } from '../support/api.ts';
import { logLines, until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const warningsOf = async (subject) => (await subject.objects.list('Event')).filter(({ type }) => type === 'Warning');
const reasonsOf = async (subject) => (await warningsOf(subject)).map(({ reason }) => reason);

test("a webhook's denial of a Secret is not retried, whatever its status, and no key reaches the Event", async (t) => {
  const subject = await Subject.create();
  let code;
  let calls = 0;
  const server = createServer(JSON.parse(process.env.SHARED_SERVING_PAIR), async (request, response) => {
    const { apiVersion, kind, request: review } = await json(request);
    calls++;
    const status = { code, message: `no Secrets today: ${atob(review.object.data?.['ca.key'] ?? '')}` };
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: false, status } }));
  });
  t.after(() => server.close().closeAllConnections());
  const clientConfig = { url: `https://127.0.0.1:${await listenOnLoopback(server)}`, caBundle: btoa(sharedApi.ca) };
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }];
  await subject.addTarget({
    name: `${subject.name}-gate`,
    webhooks: [{ ...subject.webhook('gate', clientConfig), rules }],
  });
  await until('the webhook', async () => {
    await sharedApi.send('POST', `${pathOf('Secret', subject.name)}?dryRun=All`, { metadata: { name: 'try' } });
    return calls > 0;
  });
  const codes = [400, 403, 409, 422, 500];
  for (code of codes) {
    calls = 0;
    assert.match(await subject.refuses([], 1), new RegExp(`got ${code}: .*no Secrets today`));
    assert.equal(calls, 1);
  }
  const events = await warningsOf(subject);
  assert.equal(events.length, codes.length);
  for (const { reason, message } of events) {
    assert.equal(reason, 'Denied');
    assert.match(message, /no Secrets today: \[private key\]/);
  }
});

test("a Job's wrong flags and thrown errors leave an Event, and end its log", async () => {
  const subject = await Subject.create();
  await subject.addSecret('newer', {}, { metadata: { annotations: { 'webhook-certs/format-version': '9' } } });
  for (const [command, flags, cause] of [
    ['reconcile', ['--no-such-flag'], /such-flag/],
    ['reconcile', ['--cert-validity', 'soon'], /--cert-validity "soon"/],
    ['reconcile', ['--issuer-secret', 'typo'], /typo/],
    ['unregister', ['--ca-secret', 'newer'], /format version "9"/],
    ['cleanup', ['--ca-secret', 'newer'], /format version "9"/],
    ['watch', ['--metrics-port', 'none'], /--metrics-port/],
  ]) {
    const { code, stderr } = await subject.start(command, ['--phase', 'post', ...flags]).done;
    assert.equal(code, 2, stderr);
    assert.match(logLines(stderr).at(-1).message, cause);
    const events = await warningsOf(subject);
    assert.equal(events.length, 1, `${command} ${flags}`);
    assert.match(events[0].message, cause);
    assert.equal(events[0].involvedObject.name, 'tls');
    await subject.objects.delete('Event', events[0].metadata.name);
  }
  for (const [command, ...flags] of [
    ['reconcile', '--cert-validity', 'soon'],
    ['reconcile', '--ca-secret', 'newer', '--phase', 'post', '--dry-run'],
    ['status', '--ca-secret', 'newer'],
  ]) {
    await subject.run(command, flags, { code: 2 });
  }
  assert.deepEqual(await warningsOf(subject), []);
  await subject.run('check', ['--phase', 'routine'], { code: 1 });
  assert.match((await warningsOf(subject))[0].message, /^The check of .* failed: /);
});

test('watch records an error when it appears, and not on every pass', async (t) => {
  const subject = await Subject.create();
  await subject.addSecret('tls-ca', {}, { metadata: { annotations: { 'webhook-certs/format-version': '9' } } });
  const watch = subject.start('watch', ['--phase', 'routine', '--metrics-port', '0']);
  t.after(() => watch.child.kill());
  await until('a second failed pass', () => logLines(watch.stderr).filter(({ level }) => level === 'error').length > 1);
  assert.deepEqual(await reasonsOf(subject), ['WrongInput']);
});

test('the wait for a missing target ends once no target has come for a while', async () => {
  const subject = await Subject.create();
  const flags = ['--phase', 'release', '--crd', 'typo.example.com', '--target-wait', '1h', '--timeout', '1h'];
  const { report } = await subject.run('reconcile', [...flags, '--target-idle', '1s'], { code: 1 });
  assert.partialDeepStrictEqual(report.findings, [{ reason: 'TargetMissing' }]);
  assert.deepEqual(await reasonsOf(subject), ['TargetMissing']);
});

test('an annotation that names nothing is no injector, and a real one stops a first run before any write', async () => {
  const subject = await Subject.create();
  const annotate = (annotations) => subject.objects.patch(VALIDATING, subject.name, { metadata: { annotations } });
  for (const [key, value] of [
    ['cert-manager.io/inject-ca-from', 'hooks/serving'],
    ['service.alpha.openshift.io/inject-cabundle', 'true'],
  ]) {
    await annotate({ [key]: value });
    assert.ok((await subject.refuses()).includes(`Remove its annotation ${key}`));
    await subject.refuses(['--phase', 'pre'], 0);
    await annotate({ [key]: null });
  }
  await annotate({
    'cert-manager.io/inject-ca-from': 'none',
    'cert-manager.io/inject-ca-from-secret': 'hooks/',
    'cert-manager.io/inject-apiserver-ca': 'no',
    'service.beta.openshift.io/inject-cabundle': 'False',
  });
  await subject.reconcile();
  await subject.verify();
});

test('the run that clears insecureSkipTLSVerify says what to remove, in its log and in an Event', async (t) => {
  const subject = await Subject.create();
  const group = `${subject.name}.example.com`;
  const service = { namespace: subject.name, name: 'svc' };
  await subject.objects.create('APIService', `v1.${group}`, {
    spec: { group, version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service },
  });
  t.after(() => subject.objects.delete('APIService', `v1.${group}`));
  const { stderr } = await subject.reconcile('--api-service', `v1.${group}`);
  const warnings = [...logLines(stderr).filter(({ level }) => level === 'warn'), ...(await warningsOf(subject))];
  assert.equal(warnings.length, 2);
  for (const { message } of warnings) assert.match(message, /insecureSkipTLSVerify.*Remove it from the manifest/);
});
