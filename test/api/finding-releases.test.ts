import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { writeFile } from '../support/api-server.ts';
import { pathOf } from '../support/api.ts';
import { parentChart } from '../support/charts.ts';
import { certificate, configuration, convert, issuer, toYaml } from '../support/convert.ts';
import { helmInstall, hoursAgo, setCronJobStatus, typed, valuesFor } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { run, until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const reasonsIn = ({ findings }) => findings.map(({ reason }) => reason);

test('a release is found by its name, and as the only one of its namespace', async (t) => {
  const subject = await Subject.create();
  const ns = subject.name;
  await startLoopbackPod(subject);
  await helmInstall(subject, 'demo', valuesFor(subject, { certificate: { validity: '200d' } }));

  await t.test("reconcile and rotate take the release's settings", async () => {
    await typed(subject, ['reconcile', 'demo', '-n', ns]);
    await subject.verify();
    const first = await subject.certificate();
    await typed(subject, ['rotate', `-n${ns}`]);
    const second = await subject.certificate();
    assert.notEqual(second.fingerprint256, first.fingerprint256);
    assert.equal(Math.round((second.validToDate - Date.now()) / 864e5), 200);
  });

  await t.test("flags are read as kubectl reads them, and the namespace may be the context's", async () => {
    const report = (await typed(subject, ['-n', ns, '-ojson', 'status', 'demo'])).json();
    assert.equal(
      report.certificate.fingerprint,
      (await subject.certificate()).fingerprint256.replaceAll(':', '').toLowerCase(),
    );
    const config = load(readFileSync(subject.kubeconfig, 'utf8'));
    config.contexts.push({ name: 'there', context: { ...config.contexts[0].context, namespace: ns } });
    const { stdout } = await typed({ kubeconfig: writeFile(JSON.stringify(config)) }, [
      '--context',
      'there',
      'status',
      '-o=yaml',
    ]);
    assert.deepEqual([stdout.split('\n')[0], load(stdout)], ['healthy: true', report]);
  });

  await t.test(
    'a wrong name, Secret or namespace gets "No such release" and those that exist, and no write',
    async () => {
      const before = [await subject.objects.list('Secret'), await subject.target()];
      const full = ['-n', ns, '--secret', 'tsl', '--service', 'svc', '--validating-webhook', ns];
      const exists = /No such release.* has: demo \(Secret tls\)/;
      for (const [words, code, expected] of [
        [['status', 'dmeo', '-n', ns], 2, exists],
        [['check', '-n', ns, '--secret', 'tsl'], 2, exists],
        [['reconcile', '-n', ns, '--service', 'other'], 2, exists],
        [['status', ...full], 1, exists],
        [['check', ...full], 1, exists],
        [['rotate', ...full], 2, exists],
        [['reconcile', ...full], 2, /No such release.*keeps this webhook with Secret tls/],
        [['status', 'demo', '-n', 'kube-public'], 2, /No such release.* Elsewhere: .*demo -n /],
        [['status', 'dmeo', '-A'], 2, /No such release: no namespace has a release .{1,2}dmeo/],
        [['stauts', 'demo'], 2, /no command .{1,2}stauts/],
        [['status', '-n', ns, '--as', 'nobody'], 2, /you may not list CronJobs/],
        [['rotate', '-n', ns, '--ca', '--dry-run=server'], 0, /This was a dry run/],
        [['rotate', '', '-n', ns], 2, /name is empty/],
        [['rotate', 'demo', 'more', '-n', ns], 2, /takes one release/],
      ]) {
        const { output } = await typed(subject, words, code);
        assert.match(output, expected);
        assert.doesNotMatch(output, /PodRefused/);
      }
      assert.deepEqual([await subject.objects.list('Secret'), await subject.target()], before);
    },
  );

  await t.test('a CronJob that has never succeeded, fails, is overdue or is suspended is a finding', async () => {
    const [earlier, recently] = [hoursAgo(2), hoursAgo(1)];
    const longAgo = hoursAgo(72);
    const findingFor = async (status) => {
      await setCronJobStatus(subject, status);
      const { findings } = (await typed(subject, ['status', '-n', ns, '-o', 'json'], 1)).json();
      return findings.map(({ reason, message }) => `${reason} ${message}`).join('\n');
    };
    assert.match(
      await findingFor({ lastScheduleTime: recently }),
      /^RenewalFailing .* has never succeeded.*No successful run/,
    );
    assert.match(
      await findingFor({ lastSuccessfulTime: earlier }),
      new RegExp(`^RenewalFailing .*${recently}.*last successful run was at ${earlier}`),
    );
    assert.match(
      await findingFor({ lastScheduleTime: longAgo, lastSuccessfulTime: longAgo }),
      /^RenewalFailing .* has not succeeded in 3d/,
    );
    await setCronJobStatus(subject, { lastScheduleTime: earlier, lastSuccessfulTime: recently });
    assert.match(
      (await typed(subject, ['status', '-n', ns])).stdout,
      new RegExp(`ok +${recently}.*Healthy\\.\\n$`, 's'),
    );

    // A downscaler leaves this behind, and the success is that of a Job made by hand.
    await subject.objects.patch('CronJob', 'demo-webhook-certs-renew', { spec: { startingDeadlineSeconds: 0 } });
    const finding = await findingFor({ lastSuccessfulTime: recently });
    const [, patch, json] = /^RenewalFailing .*startingDeadlineSeconds is 0.*: kubectl (.*) '(.*)'$/.exec(finding);
    const [{ renewal, notes }] = (await typed(subject, ['list', '-n', ns, '-o', 'json'])).json().releases;
    assert.deepEqual([renewal.state, notes.some((note) => note.includes(json))], ['failing', true]);
    await run('kubectl', ['--kubeconfig', subject.kubeconfig, ...patch.split(' '), json]);
    await typed(subject, ['status', '-n', ns]);

    // A Job under way does not hide the one before it.
    const { metadata, spec } = await subject.objects.get('CronJob', 'demo-webhook-certs-renew');
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'CronJob', name: metadata.name, uid: metadata.uid }];
    await subject.objects.create('Job', 'failed', {
      ...spec.jobTemplate,
      metadata: { ...spec.jobTemplate.metadata, ownerReferences },
    });
    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    await subject.api.must(
      'PATCH',
      `${pathOf('Job', ns, 'failed')}/status`,
      { status: { startTime: recently, conditions } },
      'application/merge-patch+json',
    );
    assert.match(await findingFor({ active: [{ kind: 'Job', name: 'next' }] }), /^RenewalFailing .* logs job\/failed/);

    await subject.objects.patch('CronJob', metadata.name, { spec: { suspend: true } });
    const { log } = await typed(subject, ['reconcile', '-n', ns]);
    assert.deepEqual([/is suspended/.test(log), /RenewalTooRare/.test(log)], [true, false]);
    assert.match(
      await findingFor({}),
      new RegExp(`RenewalSuspended .* is suspended. The release's last successful run was at ${recently}`),
    );
  });

  await t.test('beside a second release the name is needed', async () => {
    await helmInstall(subject, 'second', valuesFor(subject, { secret: { name: 'other' }, service: { name: 'other' } }));
    assert.match((await typed(subject, ['rotate', '-n', ns], 2)).log, /several releases. Name one: demo .*, second /);
    const { releases } = (await typed(subject, ['status', 'second', '-A', '-o', 'json'], 1)).json();
    assert.deepEqual(
      releases.map(({ namespace, secret }) => [namespace, secret]),
      [[ns, 'other']],
    );
    assert.ok(
      reasonsIn((await typed(subject, ['status', 'demo', '-n', ns, '-o', 'json'], 1)).json()).includes(
        'RenewalSuspended',
      ),
    );
  });
});

test("the include is found by its parent's release, from the namespace that Helm knows it by", async () => {
  const [home, subject] = [await Subject.create({ withTarget: false }), await Subject.create({ withTarget: false })];
  const chart = parentChart('examples/parent-chart');
  const values = { namespaceOverride: subject.name, fullnameOverride: subject.name };
  await helmInstall(home, 'parent', values, { chart });
  await typed(home, ['reconcile', 'parent', '-n', home.name, '--settle', '0s']);
  assert.equal((await subject.trusted()).length, 1);
});

test('a converted chart is found by its name, and each of its certificates gets its turn', async () => {
  const subject = await Subject.create({ withTarget: false });
  const ns = subject.name;
  const labels = { 'app.kubernetes.io/instance': 'operator' };
  const target = configuration({ 'cert-manager.io/inject-ca-from': `${ns}/serving` }, [
    { service: { name: 'hook', namespace: ns } },
  ]);
  target.metadata.name = ns;
  const input = toYaml(
    issuer('self', undefined, { namespace: ns }),
    certificate({ secretName: 'tls', dnsNames: [`hook.${ns}.svc`] }, 'serving', { namespace: ns, labels }),
    certificate({ secretName: 'metrics', dnsNames: [`metrics.${ns}.svc`] }, 'metrics', { namespace: ns, labels }),
    { ...target, webhooks: [subject.webhook('first', { service: { name: 'hook', namespace: ns } })] },
  );
  const { stdout } = await convert(input, ['-n', ns]);
  await run('kubectl', ['--kubeconfig', subject.kubeconfig, 'create', '--validate=false', '-f', '-'], {
    input: stdout,
  });
  const { ok, releases } = (
    await typed(subject, ['reconcile', 'operator', '-n', ns, '--settle=0s', '-o', 'json'])
  ).json();
  assert.deepEqual([ok, releases.map(({ secret }) => secret)], [true, ['metrics', 'tls']]);
  await subject.verify('tls.crt', `hook.${ns}.svc`);
  await startLoopbackPod(subject, 'hook');
  assert.match(
    (await typed(subject, ['status', '-n', ns])).stdout,
    /Secret metrics\n.*Healthy.*Secret tls\n.*Healthy/s,
  );
  assert.ok((await typed(subject, ['status', '-n', ns, '--secret', 'tls', '-o', 'json'])).json().certificate);
  // The certificate for metrics has no target, and that is no fault.
  assert.match((await typed(subject, ['check', 'operator', '-n', ns])).stdout, /nothing to check.*Secret tls\n.* ok/s);
});

test('a run by hand goes on saying what it waits for', async () => {
  const subject = await Subject.create({ withTarget: false });
  const running = subject.start('reconcile', ['--target-wait', '2m']);
  await until('a reminder', () =>
    /Still waiting after \d+s, for at most \d+s more: .*does not exist/.test(running.stderr),
  );
  await subject.addTarget();
  assert.equal((await running.done).code, 0);
});
