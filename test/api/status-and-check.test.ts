// `status`, `check` and `helm test` are never green while the API server refuses requests, or a renewal cannot work.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePorts } from '../support/api-server.ts';
import { MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { podOf, render } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import {
  asItsPod,
  helmInstall,
  hoursAgo,
  runCronJob,
  setCronJobStatus,
  typed,
  valuesFor,
} from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { tryAdmission } from '../support/probe.ts';
import { until } from '../support/process.ts';
import { Subject, withWebhook } from '../support/subject.ts';

const CRON_JOB = 'demo-webhook-certs-renew';
const lastLine = ({ stdout }) => stdout.trimEnd().split('\n').at(-1);
const told = ({ findings }) => findings.map(({ level, reason, message }) => `${level} ${reason} ${message}`).join('\n');

const patchStatus = ({ api, name }, kind, object, status) =>
  api.must('PATCH', `${pathOf(kind, name, object)}/status`, { status }, 'application/merge-patch+json');

test('a release with a sound route', async (t) => {
  const subject = await Subject.create();
  const { api, name, objects } = subject;
  await helmInstall(subject, 'demo', valuesFor(subject));
  await startLoopbackPod(subject);
  await runCronJob(subject);
  await subject.untilAdmitted();
  const report = async (command, code, user = subject) =>
    (await typed(user, [command, '-n', name, '-o', 'json'], code)).json();

  const rendered = await render(valuesFor(subject), { namespace: name });
  async function runHook(hook, code) {
    const object = rendered.find((each) => podOf(each) && each.metadata.annotations?.['helm.sh/hook']?.includes(hook));
    const { args, kubeconfig } = await asItsPod(subject, object);
    return typed({ kubeconfig }, args, code);
  }

  async function assertAllFail(reason, refusal) {
    await until('a refusal', async () => refusal.test((await tryAdmission(api, name)).message));
    const [status, check] = [await report('status', 1), await report('check', 1)];
    assert.partialDeepStrictEqual(status, { healthy: false, verdict: 'error', findings: [{ level: 'error', reason }] });
    assert.partialDeepStrictEqual(check, { healthy: false, verdict: 'error', results: [{ ok: false, reason }] });
    assert.ok((await runHook('test', 1)).stdout.includes(check.results[0].message));
  }

  await t.test('is healthy, and passes both checks', async () => {
    assert.equal(lastLine(await typed(subject, ['status', '-n', name])), 'Healthy.');
    assert.partialDeepStrictEqual(await report('check', 0), { healthy: true, verdict: 'ok' });
    assert.equal((await runHook('test', 0)).stderr, '');
  });

  await t.test('a wrong port fails all three, and the post hook only warns', async (t) => {
    const setPort = (value) =>
      objects.patch(VALIDATING, name, [{ op: 'add', path: '/webhooks/0/clientConfig/service/port', value }]);
    await setPort(8443);
    t.after(() => setPort(443));
    await assertAllFail('PortMissing', /no service port 8443/);
    assert.match((await runHook('post-install', 0)).log, /"warn".*has no port 8443, only 443.*PortMissing/);
    assert.ok((await objects.list('Event')).some(({ reason, type }) => reason === 'PortMissing' && type === 'Warning'));
  });

  await t.test('so does a Service that is gone, or has no ready pod', async (t) => {
    await objects.delete('Service', 'svc');
    await assertAllFail('ServiceMissing', /service "svc" not found/);
    await objects.create('Service', 'svc', { spec: { ports: [{ port: 443 }] } });
    const setReady = (ready) =>
      objects.patch('EndpointSlice', 'svc-pod', [{ op: 'add', path: '/endpoints/0/conditions', value: { ready } }]);
    await setReady(false);
    t.after(() => setReady(true));
    await assertAllFail('NoReadyPod', /no endpoints available/);
  });

  await t.test('what cannot be read is not called healthy, and a read that is new changes no exit code', async (t) => {
    const proxy = await startProxy(t, api);
    for (const [refused, status, verdict, checkCode, words] of [
      [/endpointslices$/, 403, 'unknown', 1, /may not read the EndpointSlices of Service \S+svc/],
      [/services\/svc$/, 403, 'unknown', 0, /may not read Service \S+svc, which tells whether it has port 443/],
      [
        /(definitions|configurations|apiservices|reviews|pods)$/,
        403,
        'ok',
        0,
        /other objects call Service svc.*has its rights is unknown/,
      ],
    ]) {
      proxy.decide = ({ path }) => (refused.test(path) ? status : undefined);
      assert.match(lastLine(await typed(proxy, ['status', '-n', name])), words);
      assert.equal((await report('check', checkCode, proxy)).verdict, verdict);
    }
    proxy.decide = ({ path }) => (path.endsWith('endpointslices') ? 503 : undefined);
    const { healthy, verdict, unverified } = await report('status', 0, proxy);
    assert.deepEqual([healthy, verdict], [true, 'unknown']);
    assert.match(unverified.join(), /EndpointSlices .* cannot be read.* 503/);
  });

  await t.test(
    'an entry that calls the Service and is no target is found by hand, with the value that adds it',
    async (t) => {
      const { kind, metadata, spec } = crdOf('knobs', `${name}.example.com`, {
        service: { namespace: name, name: 'svc' },
      });
      metadata.annotations = { 'cert-manager.io/inject-ca-from': `${name}/gate` };
      await objects.create(kind, metadata.name, { metadata, spec });
      await subject.addTarget({ kind: MUTATING });
      t.after(() => objects.delete(MUTATING, name));
      await until('a refusal', async () => /x509/.test((await tryAdmission(api, name)).message));
      for (const command of ['status', 'check']) {
        const { stdout } = await typed(subject, [command, '-n', name], 1);
        for (const words of [`targets.crds[0]=${metadata.name}`, `targets.mutatingWebhooks[0]=${name}`, 'conversion'])
          assert.ok(stdout.includes(words), `${words} in ${stdout}`);
      }
      await runHook('test', 0);

      await objects.delete(kind, metadata.name);
      await until('the CRD to go', async () => !(await objects.get(kind, metadata.name)));
      await objects.patch(MUTATING, name, [
        { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa(await subject.bundle()) },
      ]);
      assert.match(told(await report('status', 0)), /^warning NotATarget .*does not follow a change of the CA/);
    },
  );

  await t.test('the warnings that convert left are shown, and leave it healthy', async () => {
    const annotate = (value) =>
      objects.patch('CronJob', CRON_JOB, { metadata: { annotations: { 'webhook-certs/warnings': value } } });
    await annotate(JSON.stringify([{ reason: 'Ignored', message: 'A field was left out.' }]));
    assert.match(
      (await typed(subject, ['status', '-n', name])).stdout,
      /^warning +Ignored +A field was left out.\n\nHealthy.$/m,
    );
    await annotate('[{');
    assert.equal(told(await report('status', 0)), '');
  });

  await t.test(
    'a Job that got no pod, or whose pod is gone, is explained by its Events and not by a log',
    async (t) => {
      const { metadata, spec } = await objects.get('CronJob', CRON_JOB);
      const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'CronJob', name: CRON_JOB, uid: metadata.uid }];
      await objects.create('Job', 'run', {
        ...spec.jobTemplate,
        metadata: { ...spec.jobTemplate.metadata, ownerReferences },
      });
      t.after(() => objects.delete('Job', 'run'));
      const addEvent = (kind, object, reason, message) =>
        objects.create('Event', object, {
          type: 'Warning',
          involvedObject: { kind, name: object, namespace: name },
          reason,
          message,
        });
      await addEvent('Job', 'run', 'FailedCreate', 'exceeded quota');
      assert.match(
        told(await report('status', 1)),
        /RenewalFailing .*cannot renew: run did not start \(FailedCreate: exceeded quota\)/,
      );

      await objects.delete('Event', 'run');
      const conditions = ['FailureTarget', 'Failed'].map((type) => ({
        type,
        status: 'True',
        reason: 'DeadlineExceeded',
      }));
      await patchStatus(subject, 'Job', 'run', { startTime: hoursAgo(0), conditions });
      assert.doesNotMatch(told(await report('status', 1)), /logs/);
      await addEvent('Pod', 'run-abcde', 'Failed', 'Failed to pull image "gone"');
      assert.match(told(await report('status', 1)), /Failed to pull image "gone"/);
    },
  );

  await t.test('a binding or an account that is gone is a finding before any run has failed', async () => {
    await setCronJobStatus(subject, { lastScheduleTime: hoursAgo(2), lastSuccessfulTime: hoursAgo(1) });
    const bindings = await objects.list('ClusterRoleBinding', 'app.kubernetes.io/instance=demo');
    await objects.delete(
      'ClusterRoleBinding',
      bindings.find(({ subjects }) => subjects[0].namespace === name).metadata.name,
    );
    const status = await until('the authorizer to learn of it', () => report('status', 1));
    assert.deepEqual([status.verdict, status.renewal.state], ['ok', 'failing']);
    assert.match(
      told(status),
      /RenewalFailing .*may not get validatingwebhookconfigurations\/.*ClusterRoleBinding is gone/,
    );
    await assert.rejects(runCronJob(subject), /may not get validatingwebhookconfigurations/);
    await objects.delete('ServiceAccount', 'demo-webhook-certs');
    assert.match(told(await report('status', 1)), /its ServiceAccount demo-webhook-certs does not exist/);
  });
});

test('status calls a URL, and fails when nothing listens there', async (t) => {
  const { subject, webhook } = await withWebhook(t);
  await subject.reconcile();
  await webhook.reload();
  assert.equal((await subject.run('status')).report.verdict, 'ok');
  const url = `https://127.0.0.1:${(await freePorts(1))[0]}/`;
  await subject.objects.patch(VALIDATING, subject.name, [
    { op: 'add', path: '/webhooks/0/clientConfig/url', value: url },
  ]);
  assert.match(told((await subject.run('status', [], { code: 1 })).report), /^error PortClosed/);
});

test('status asks a pod once, and gives one finding for one that is refused', async () => {
  const subject = await Subject.create();
  await subject.reconcile();
  const pod = await startLoopbackPod(subject, 'svc', 'tls', 'web-0');
  await pod.freeze();
  for (const secret of ['tls', 'tls-ca']) await subject.objects.delete('Secret', secret);
  await subject.setBundle('');
  await subject.reconcile('--no-probe-pods');

  const before = pod.handshakes();
  const { report } = await subject.run('status', [], { code: 1 });
  assert.equal(pod.handshakes() - before, 1);
  assert.match(told(report), /^error PodRefused Pod web-0 is refused: certificate signed by unknown authority[^\n]*$/);
  assert.equal(report.verdict, 'error');
  assert.equal((await subject.run('check', [], { code: 1 })).report.results[0].reason, 'Untrusted');
});

test('an adopted genCA certificate is told of until it is rotated, and is healthy', async () => {
  const [subject, ca] = [await Subject.create(), await makeCa()];
  const { cert, key } = await makeLeaf(ca, [subject.host], { days: 3600 });
  const metadata = { annotations: { 'meta.helm.sh/release-name': 'demo' } };
  await subject.addSecret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }, { metadata });
  await startLoopbackPod(subject);
  await subject.reconcile();
  const { report } = await subject.run('status');
  assert.deepEqual([report.healthy, report.unverified], [true, []]);
  const [, command] = /^warning Adopted .*its key is in Helm's history.*: webhook-certs (rotate .*)$/m.exec(
    told(report),
  );
  await typed(subject, [...command.split(' '), '--settle=0s']);
  assert.doesNotMatch(told((await subject.run('status')).report), /Adopted/);
});

test('so is one from a Secret that was a Helm hook, however short its life', async () => {
  const [subject, ca] = [await Subject.create(), await makeCa()];
  const { cert, key } = await makeLeaf(ca, [subject.host], { days: 100 });
  await subject.addSecret('tls', {});
  const data = { 'tls.crt': btoa(cert), 'tls.key': btoa(key), 'ca.crt': btoa(ca.cert) };
  await subject.objects.patch('Secret', 'tls', { data }, 'helm');
  await startLoopbackPod(subject);
  await subject.reconcile();
  assert.match(told((await subject.run('status')).report), /^warning Adopted .*its key is in Helm's history/m);
});
