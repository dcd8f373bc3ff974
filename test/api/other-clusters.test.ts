import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { inlineCluster, kubeconfigText, startApiServer } from '../support/api-server.ts';
import { decode, encode, VALIDATING } from '../support/api.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { fingerprintsIn } from '../support/pki.ts';
import { temporaryFolder } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const edge = await startApiServer();
after(edge.stop);
const kubeconfigOf = (server = edge.api.server) =>
  kubeconfigText(inlineCluster({ ...edge.api, server }), { token: edge.api.token });

async function spanning(t) {
  const subject = await Subject.create();
  const webhook = await subject.startWebhook(t);
  const there = edge.api.within();
  await there.create('Namespace', subject.name);
  await there.create(VALIDATING, subject.name, {
    webhooks: [
      subject.webhook('first', { url: webhook.url }),
      { ...subject.webhook('namesake'), failurePolicy: 'Ignore' },
    ],
  });
  subject.targetFlags.push('--remote-validating-webhook', subject.name, '--url', webhook.url);
  const bundles = async () =>
    (await there.get(VALIDATING, subject.name)).webhooks.map(({ clientConfig }) =>
      fingerprintsIn(decode(clientConfig.caBundle)),
    );
  return { subject, webhook, bundles };
}

test('clusters chosen by label and namespace get the bundle in their url entries, and call the webhook', async (t) => {
  const { subject, webhook, bundles } = await spanning(t);
  const labels = { role: subject.name };
  for (const [suffix, namespaceLabels, value] of [
    ['chosen', labels, kubeconfigOf()],
    ['ignored', {}, 'not a kubeconfig'],
  ]) {
    await subject.objects.create('Namespace', `${subject.name}-${suffix}`, { metadata: { labels: namespaceLabels } });
    await sharedApi
      .within(`${subject.name}-${suffix}`)
      .create('Secret', 'edge', { metadata: { labels }, data: encode({ value }) });
  }
  await subject.reconcile(
    '--remote-selector',
    `role=${subject.name}`,
    '--remote-namespace-selector',
    `role=${subject.name}`,
  );
  assert.deepEqual(await bundles(), [await subject.trusted(), []]);
  await webhook.reload();
  await subject.untilAdmitted(edge.api);
  assert.match(await subject.refuses(['--remote-selector', 'a b c']), /--remote-selector .* is not valid/);
});

test('a cluster that is down holds back a CA change while there is time, but not the others, nor a renewal', async (t) => {
  const { subject, bundles } = await spanning(t);
  const proxy = await startProxy(t, edge.api, edge.serving);
  await subject.addSecret('edge', { kubeconfig: kubeconfigOf(`https://127.0.0.1:${proxy.port}`) });
  subject.targetFlags.push('--remote-kubeconfig-secret', 'edge');
  await subject.reconcile('--cert-validity', '20d');
  const { issuer } = await subject.certificate();

  proxy.decide = () => 'drop';
  const held = await subject.run('reconcile', ['--ca-rotation-token', 'one'], { code: 1 });
  assert.deepEqual(
    held.report.findings.map(({ reason }) => reason),
    ['Unreachable', 'CaChangeHeld'],
  );
  assert.ok(held.steps.includes('Issue Expiring'));
  assert.deepEqual(
    [(await subject.certificate()).issuer, (await subject.trusted()).length, (await bundles())[0].length],
    [issuer, 2, 1],
  );

  proxy.decide = () => undefined;
  assert.ok((await subject.reconcile('--cert-validity', '2d')).steps.includes('Issue CaChanged'));
  assert.deepEqual((await bundles())[0], await subject.trusted());

  // With the CA's key lost and two days left, waiting would take the webhook down in every cluster.
  proxy.decide = () => 'drop';
  await subject.objects.delete('Secret', 'tls-ca');
  assert.ok((await subject.run('reconcile', [], { code: 1 })).steps.includes('Issue Expiring'));
  await subject.verify();
});

test('a kubeconfig that would run a program or read a file is refused, and the rest goes on', async (t) => {
  const { subject } = await spanning(t);
  const trace = join(temporaryFolder(), 'ran');
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'touch', args: [trace] };
  await subject.addSecret('edge', { kubeconfig: kubeconfigText(inlineCluster(edge.api), { exec }) });
  const { stderr } = await subject.run('reconcile', ['--remote-kubeconfig-secret', 'edge'], { code: 2 });
  assert.match(
    stderr,
    /Secret \S+\/edge, key kubeconfig, is refused: it sets exec, but may not run programs or read files/,
  );
  assert.ok(!existsSync(trace));
  await subject.verify();
});

test('a configuration that was registered in another cluster is removed when that cluster loses its label', async () => {
  const subject = await Subject.create({ withTarget: false });
  const url = 'https://127.0.0.1:1/';
  const configuration = {
    kind: VALIDATING,
    metadata: { name: subject.name },
    webhooks: [subject.webhook('first', { url })],
  };
  await subject.objects.create('ConfigMap', 'webhooks', {
    data: { 'local.json': '[]', 'remote.json': JSON.stringify([configuration]) },
  });
  await subject.addSecret('edge', { kubeconfig: kubeconfigOf() }, { metadata: { labels: { role: 'edge' } } });
  await subject.showReadyPod();
  subject.targetFlags = [
    '--register-from',
    'webhooks',
    '--no-probe-pods',
    '--url',
    url,
    '--remote-selector',
    'role=edge',
  ];
  const there = () => edge.api.within().get(VALIDATING, subject.name);
  await subject.reconcile();
  assert.equal((await there()).webhooks[0].clientConfig.caBundle, (await subject.secret()).data['ca.crt']);
  await subject.objects.patch('Secret', 'edge', { metadata: { labels: { role: null } } });
  await subject.reconcile();
  assert.equal(await there(), undefined);
});
