// Ordinary ways to run Helm and a cluster that get in the way of Jobs and hooks.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { temporaryFolder, until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

const QUICK = { webhook: { replicas: 1 }, jobs: { linger: '0s' } };

test('a parent that renders its own Namespace can be uninstalled', async (t) => {
  const release = await Release.withParent(t, 'helm3', { replicas: 1 }, { jobs: QUICK.jobs });
  const { name } = release;
  const annotations = { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': name };
  await release.objects.patch('Namespace', name, {
    metadata: { annotations, labels: { 'app.kubernetes.io/managed-by': 'Helm' } },
  });
  await release.install({ extraObjects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }] });
  await release.helm(['uninstall', name]);
  const { status, body } = await api.send('GET', `/api/v1/namespaces/${name}`);
  assert.ok(status === 404 || body.metadata.deletionTimestamp);
});

test('an upgrade whose post-renderer changes the pods passes the first time, although the release Job cannot change', async (t) => {
  const release = await Release.alone(t, 'helm3', QUICK);
  const postRenderer = (seconds) => {
    const file = join(temporaryFolder(), 'post-renderer');
    const script = `#!/bin/sh\nexec sed 's/^\\( *\\)restartPolicy: Never/&\\n\\1terminationGracePeriodSeconds: ${seconds}/'\n`;
    writeFileSync(file, script, { mode: 0o755 });
    return ['--post-renderer', file];
  };
  const job = () => release.objects.get('Job', `${release.name}-release`);
  await release.install();
  assert.ok(await job());
  await release.upgrade({}, [...postRenderer(11), '--atomic']);
  await release.upgrade({ certificate: { validity: '100d' } }, postRenderer(12));
  assert.equal((await job()).spec.template.spec.terminationGracePeriodSeconds, 12);
  await release.helm(['rollback', release.name, '1']);
  await release.untilOutcome('admitted');
});

/** A policy that has each Job of the release's namespace deleted as soon as it ends. */
async function deleteFinishedJobs(t, { name }) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    resourceRules: [{ apiGroups: ['batch'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['jobs'] }],
  };
  const expression = '[JSONPatch{op: "add", path: "/spec/ttlSecondsAfterFinished", value: 0}]';
  const mutations = [{ patchType: 'JSONPatch', jsonPatch: { expression } }];
  for (const [kind, plural, spec] of [
    ['MutatingAdmissionPolicy', 'policies', { matchConstraints, mutations, reinvocationPolicy: 'Never' }],
    ['MutatingAdmissionPolicyBinding', 'policybindings', { policyName: name }],
  ]) {
    const path = `/apis/${apiVersion}/mutatingadmission${plural}`;
    await api.must('POST', path, { apiVersion, kind, metadata: { name }, spec });
    t.after(() => api.must('DELETE', `${path}/${name}`));
  }
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
  const job = { metadata: { name }, spec: { template } };
  await until('the policy', async () => {
    const { spec } = await api.must('POST', `/apis/batch/v1/namespaces/${name}/jobs?dryRun=All`, job);
    return spec.ttlSecondsAfterFinished === 0;
  });
}

test('where finished Jobs are deleted at once, Helm 3 passes without --wait-for-jobs, as the manual says', async (t) => {
  const release = await Release.alone(t, 'helm3', QUICK);
  await deleteFinishedJobs(t, release);
  const job = `${release.name}-release`;
  // The server starts only once the Job is gone, so Helm cannot catch the Job between its end and its deletion.
  const volumes = [{ name: 'gate', configMap: { name: 'gate' } }];
  const gated = { webhook: { volumes, volumeMounts: [{ name: 'gate', mountPath: '/gate' }] } };
  const install = release.fails('install', gated, ['--wait', '--wait-for-jobs']);
  await until('the Job to come and go', async () => {
    const events = await release.objects.list('Event');
    const hasEnded = events.some(({ involvedObject, reason }) => involvedObject.name === job && reason === 'Completed');
    return hasEnded && (await release.objects.list('Job')).length === 0;
  });
  await release.objects.create('ConfigMap', 'gate');
  assert.match(await install, new RegExp(`jobs.batch "${job}" not found`));
  await release.upgrade({}, ['--wait']);
  await release.assertAdmits();
});

test("on the node's network, watch.port moves watch off a port that is taken", async (t) => {
  const taken = createServer().listen(8080, '127.0.0.1');
  t.after(() => taken.close());
  await once(taken, 'listening');
  const release = await Release.alone(t, 'helm4', { ...QUICK, hooks: { enabled: false } });
  await release.objects.patch('Namespace', release.name, {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } },
  });
  await release.install({ jobs: { hostNetwork: true }, watch: { port: 18080 } }, ['--wait']);
  assert.match(await (await fetch('http://127.0.0.1:18080/metrics')).text(), /webhook_certs_last_success/);
  await release.assertAdmits();
});
