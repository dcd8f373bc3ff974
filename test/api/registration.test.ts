// Configurations that the Job registers: what a platform may add to them, and their owner.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { makeCa } from '../support/pki.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const notIn = (key, ...values) => ({ key, operator: 'NotIn', values });
const NAME = 'kubernetes.io/metadata.name';

async function registering(more) {
  const subject = await Subject.create({ withTarget: false });
  const dataFor = (...matchExpressions) => {
    const webhook = subject.webhook();
    webhook.namespaceSelector.matchExpressions = matchExpressions;
    const configuration = { kind: VALIDATING, metadata: { name: subject.name }, webhooks: [webhook] };
    return { data: { 'local.json': JSON.stringify([configuration]), 'remote.json': '[]', ...more(subject) } };
  };
  await subject.objects.create('ConfigMap', 'webhooks', dataFor(notIn(NAME, 'a', 'b')));
  await subject.showReadyPod();
  subject.targetFlags = ['--register-from', 'webhooks', '--no-probe-pods'];
  return Object.assign(subject, {
    specify: (...expressions) => subject.objects.patch('ConfigMap', 'webhooks', dataFor(...expressions)),
    add: (path, value, manager = 'admissionsenforcer') =>
      subject.objects.patch(VALIDATING, subject.name, [{ op: 'add', path: `/webhooks/0/${path}`, value }], manager),
  });
}

test("a platform's exemptions are tolerated, and every other change is undone", async () => {
  const subject = await registering(() => ({}));
  await subject.reconcile();
  const { webhooks: specified } = await subject.target();
  await subject.add('namespaceSelector/matchExpressions/0/values/-', 'gke-gmp-system');
  await subject.add('namespaceSelector/matchExpressions/0', { key: 'control-plane', operator: 'DoesNotExist' });
  await subject.add('namespaceSelector/matchExpressions/-', notIn('kubernetes.azure.com/managedby', 'aks'));
  await subject.add('objectSelector', { matchExpressions: [notIn('platform', 'true')] });
  await subject.add('matchConditions', [{ name: 'platform', expression: 'request.userInfo.username != "platform"' }]);
  assert.deepEqual((await subject.reconcile()).steps, []);

  for (const change of [
    ['namespaceSelector/matchExpressions/-', { key: 'only', operator: 'Exists' }],
    ['namespaceSelector/matchExpressions/-', { key: NAME, operator: 'DoesNotExist' }],
    ['namespaceSelector/matchExpressions', [notIn(NAME, 'a')]],
    ['matchConditions', [{ name: 'off', expression: 'false' }], 'kubectl-edit'],
  ]) {
    await subject.add(...change);
    await subject.reconcile();
    assert.deepEqual((await subject.target()).webhooks, specified);
  }

  // An exemption that the chart no longer has is not taken for the platform's.
  await subject.specify(notIn(NAME, 'a'));
  await subject.reconcile();
  assert.deepEqual((await subject.target()).webhooks[0].namespaceSelector.matchExpressions, [notIn(NAME, 'a')]);

  const injected = await subject.objects.patch(VALIDATING, subject.name, {
    metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'hooks/serving' } },
  });
  await subject.specify();
  assert.match((await subject.run('reconcile', [], { code: 2 })).stderr, /Remove its annotation/);
  assert.deepEqual(await subject.target(), injected);
});

test('a configuration is made only while its owner exists, and without one where that may not be read', async (t) => {
  const subject = await registering(({ name }) => ({ owner: `${name}-owner` }));
  const name = `${subject.name}-owner`;
  assert.match((await subject.run('reconcile', [], { code: 1 })).stderr, /its owner .*-owner does not exist/);
  assert.equal(await subject.target(), undefined);

  const { apiVersion, kind, metadata } = await subject.addTarget({ name, webhooks: [] });
  const proxy = await startProxy(t, sharedApi);
  proxy.decide = ({ path }) => path.endsWith(name) && 403;
  await subject.reconcile('--kubeconfig', proxy.kubeconfig);
  const owners = async () => (await subject.target()).metadata.ownerReferences;
  assert.equal(await owners(), undefined);
  await subject.reconcile('--phase', 'post');
  assert.deepEqual(await owners(), [{ apiVersion, kind, name, uid: metadata.uid }]);

  // The pre hook of an upgrade that switches registerAfterReady off, and then a watch of the old revision.
  const { targetFlags } = subject;
  subject.targetFlags = ['--no-probe-pods'];
  await subject.reconcile('--phase', 'pre');
  assert.ok(await owners());
  await subject.reconcile('--phase', 'pre', '--validating-webhook', subject.name);
  await subject.reconcile('--phase', 'routine', ...targetFlags);
  assert.equal(await owners(), undefined);
});

test("unregister by hand works on a release with the user's CA, also once that is gone", async () => {
  const subject = await Subject.create();
  const { cert, key } = await makeCa();
  await subject.addSecret('company', { 'tls.crt': cert, 'tls.key': key });
  await subject.reconcile('--issuer-secret', 'company');
  await subject.objects.delete('Secret', 'company');
  assert.deepEqual((await subject.run('unregister')).steps, []);
});
