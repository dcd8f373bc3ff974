import assert from 'node:assert/strict';
import { test } from 'node:test';
import { calling, certificate, configuration, deployment, INJECT, issuer, service } from '../support/convert.ts';
import { plan } from '../support/convert-plan.ts';

const BASE = [issuer(), certificate(), configuration(), service()];
const restartOf = (objects, given = {}) => plan([...BASE, ...objects], { given: () => given }).values.reload?.restart;
const behind = (kind, name, spec = {}) => ({ ...deployment('hook', spec), kind, metadata: { name } });

test('the workloads behind the Service that use the Secret may be restarted', () => {
  const containers = [{ name: 'a', envFrom: [{ secretRef: { name: 'serving-tls' } }] }];
  const objects = [
    deployment(),
    behind('StatefulSet', 'stateful'),
    behind('DaemonSet', 'from-env', { volumes: [], containers }),
    behind('Deployment', 'without-secret', { volumes: [] }),
    { ...behind('StatefulSet', 'of-kruise'), apiVersion: 'apps.kruise.io/v1beta1' },
    deployment('not-behind'),
  ];
  assert.deepEqual(restartOf(objects), { deployments: ['hook'], statefulSets: ['stateful'], daemonSets: ['from-env'] });
});

test('a server that is told the name of the Secret uses it too', () => {
  const told = (container) =>
    restartOf([deployment('hook', { volumes: [], containers: [{ name: 'a', ...container }] })]);
  for (const container of [
    { args: ['--secret-name=serving-tls'] },
    { args: ['--secret-name', 'serving-tls'] },
    { command: ['sh', '-c', 'serve --secret "serving-tls"'] },
    { env: [{ name: 'SECRET', value: 'serving-tls' }] },
    { env: [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'serving-tls', key: 'tls.key' } } }] },
  ])
    assert.deepEqual(told(container), { deployments: ['hook'] }, JSON.stringify(container));
  for (const container of [{ args: ['--secret-name=serving-tls-old'] }, { name: 'serving-tls' }])
    assert.equal(told(container), undefined, JSON.stringify(container));
});

test("the workloads behind the certificate's other Services may be restarted too", () => {
  const named = certificate({ dnsNames: ['hook.hooks.svc', 'peer.hooks.svc'] });
  const { values } = plan([
    issuer(),
    named,
    configuration(),
    service(),
    service('peer'),
    deployment(),
    deployment('peer'),
  ]);
  assert.deepEqual(values.reload.restart, { deployments: ['hook', 'peer'] });
});

test('a list that the user sets stays, also an empty one', () => {
  const objects = [deployment(), behind('DaemonSet', 'daemon')];
  for (const [deployments, expected] of [
    [[], []],
    [['mine'], ['mine']],
    [null, ['hook']],
  ]) {
    const restart = restartOf(objects, { reload: { restart: { deployments } } });
    assert.deepEqual(restart, { deployments: expected, daemonSets: ['daemon'] });
  }
});

test('none is named where no run could restart it', () => {
  for (const given of [{ rbac: { create: false } }, { issuer: { type: 'static' } }, { reload: { probe: false } }])
    assert.equal(restartOf([deployment()], given), undefined);
});

test('a closed webhook on ReplicaSets would keep watch out, so its exemption is taken, or asked for', () => {
  const rules = [{ apiGroups: ['apps'], operations: ['CREATE'], resources: ['replicasets'] }];
  const outcome = (more) => plan([issuer(), certificate(), configuration(INJECT, [calling()], { rules, ...more })]);
  assert.match(outcome({}).warnings, /fails closed on ReplicaSets in hooks/);
  const { values, warnings } = outcome({
    objectSelector: { matchExpressions: [{ key: 'skip', operator: 'DoesNotExist' }] },
  });
  assert.deepEqual([values.podLabels, warnings], [{ skip: 'true' }, '']);
});

test("the Role of an earlier conversion is not taken for an operator's", () => {
  const reasonsWith = (name) => {
    const metadata = { name: 'role', labels: { 'app.kubernetes.io/name': name } };
    const rules = [{ apiGroups: ['cert-manager.io'], resources: ['certificates'], verbs: ['get'] }];
    return plan([...BASE, { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata, rules }]).reasons;
  };
  assert.deepEqual([reasonsWith('webhook-certs'), reasonsWith('operator')], [[], ['CertManagerRights']]);
});

test("a Service whose name starts with a digit is found by the certificate's names", () => {
  const { values } = plan([issuer(), certificate({ dnsNames: ['1password.hooks.svc'] })]);
  assert.equal(values.service.name, '1password');
});
