// Charts whose operator makes Certificates or targets while it runs, and those that only hold the rights to.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { calling, certificate, configuration, deployment, INJECT, issuer } from '../support/convert.ts';
import { role, sample, service } from '../support/convert.ts';
import { plan, refuses, refusesFor } from '../support/convert-plan.ts';

const CREATES_CERTIFICATES = role('cert-manager.io', 'certificates', 'create');
const CREATES_WEBHOOKS = role('admissionregistration.k8s.io', 'validatingwebhookconfigurations', 'create');
const MAY_DO_ANYTHING = role('*', '*', '*');
const CLUSTER_ADMIN = {
  ...CREATES_CERTIFICATES,
  kind: 'ClusterRoleBinding',
  rules: undefined,
  roleRef: { name: 'cluster-admin' },
};
const SHELL = configuration(INJECT, []);

const webhook = (...more) => [issuer(), certificate(), configuration(), ...more];
const CA = [certificate({ isCA: true, dnsNames: null }, 'root'), issuer('agents', { ca: { secretName: 'root-tls' } })];
const underCa = (name, spec) => certificate({ issuerRef: { name: 'agents' }, ...spec }, name);
const CLIENT = underCa('client', { dnsNames: null, usages: ['client auth'] });
const custom = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Store', metadata: { name: 'store' }, spec });
const running = (container) => deployment('operator', { containers: [container], volumes: [] });

describe('an Issuer that the operator signs with', () => {
  test('stops the conversion', () =>
    refusesFor('IssuerInUse', sample('issuer-used-at-run-time'), /^Issuer demo\/agents .* needs cert-manager/));

  test('is seen by any right to create Certificates, and by no lesser one', () => {
    for (const rights of [role('cert-manager.io', 'certificaterequests', '*'), MAY_DO_ANYTHING, CLUSTER_ADMIN])
      refusesFor('IssuerInUse', webhook(...CA, CLIENT, rights), /Certificate hooks\/client is for no webhook/);
    for (const rights of [
      role('cert-manager.io', 'certificates', 'get'),
      role('cert-manager.io', 'certificates', '*', { resourceNames: ['client'] }),
      role('cert-manager.io', 'certificates', 'create', {}, { 'rbac.authorization.k8s.io/aggregate-to-edit': 'true' }),
      role('trust.cert-manager.io', '*', '*'),
    ])
      assert.equal(plan(webhook(...CA, CLIENT, rights)).releases.length, 2, JSON.stringify(rights));
  });

  test("is refused before any advice on its CA, also if that is the user's or signs the webhook too", () => {
    const objects = [underCa('serving'), configuration(), CLIENT, CREATES_CERTIFICATES];
    refuses([issuer(), ...CA, ...objects], /--ignore IssuerInUse/);
    refuses([CA[1], ...objects], /--ignore IssuerInUse/);
  });

  test("is seen in the operator's settings", () => {
    const configMap = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data });
    for (const settings of [
      running({ args: ['--cert-issuer=self'] }),
      running({ command: ['run', '--issuer', 'hooks/self'] }),
      running({ env: [{ name: 'ISSUER_NAME', value: 'self' }] }),
      configMap({ 'agent.yaml': 'issuerRef:\n  kind: Issuer\n  name: "self"\n' }),
    ]) {
      refusesFor('IssuerInUse', webhook(settings, CREATES_CERTIFICATES), /names that issuer in/);
      assert.deepEqual(plan(webhook(settings)).reasons, []);
    }
    for (const args of [['--issuer=selfish'], ['--oidc-issuer=https://example.com', '--name=self']])
      assert.deepEqual(plan(webhook(running({ args }), CREATES_CERTIFICATES)).reasons, ['CertManagerRights']);
  });

  test('is not supposed from the rights alone', () => {
    const metrics = { dnsNames: ['metrics.hooks.svc'] };
    for (const objects of [
      webhook(),
      webhook(certificate(metrics, 'metrics')),
      [issuer(), ...CA, underCa('serving'), configuration()],
      [CA[1], underCa('serving'), configuration(), underCa('metrics', metrics), service('metrics')],
      [CA[1], underCa('serving'), CLIENT],
    ])
      assert.ok(plan([...objects, CREATES_CERTIFICATES]).removed.includes('Certificate serving'));
    const given = () => ({ targets: { crds: ['a.b'] } });
    const { reasons } = plan([issuer(), ...CA, underCa('serving'), CREATES_CERTIFICATES], { given });
    assert.deepEqual(reasons, ['CertManagerRights']);
    assert.deepEqual(plan([CREATES_CERTIFICATES]).reasons, ['CertManagerRights']);
  });
});

test("an operator with a controller for cert-manager's Certificates needs their CRD", () => {
  const may = (verb, ...resources) => role('cert-manager.io', '', verb, { resources });
  const controller = may('update', 'certificates', 'certificates/status', 'certificates/finalizers');
  refusesFor('CertificateController', webhook(controller), /^ClusterRole operator .* install its CRDs alone/);
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'certificates.cert-manager.io' },
  };
  for (const objects of [
    [controller, crd],
    [may('update', 'certificates', 'certificates/status')],
    [may('update', 'certificates', 'certificates/finalizers')],
    [may('get', 'certificates/status', 'certificates/finalizers')],
    [may('*', '*')],
  ])
    assert.deepEqual(plan(webhook(...objects)).reasons, ['CertManagerRights'], JSON.stringify(objects));
});

describe('a CA that signs nothing in the input', () => {
  const KEEP = /needs cert-manager: keep it, or switch that part of the chart off\.$/;

  test('needs cert-manager if a custom resource names its Issuer, whatever is ignored', () => {
    for (const ignore of [[], ['spec.isCA', 'IssuerInUse']])
      for (const message of [/^Store demo\/store: spec.tls.certManager/, KEEP])
        refuses(sample('issuer-in-custom-resource'), message, { ignore });
  });

  test('needs it for any other use too', () => {
    for (const user of [
      custom({ tls: { issuerName: 'agents' } }),
      custom({ signer: { kind: 'Issuer', name: 'agents' } }),
      deployment('hook', { volumes: [{ secret: { secretName: 'root-tls' } }] }),
      configuration({ 'cert-manager.io/inject-ca-from': 'hooks/root' }),
    ])
      refuses([issuer(), ...CA, user], KEEP);
  });

  test('can be dropped with its Issuers if nothing names it', () => {
    refusesFor('IssuerInUse', webhook(...CA), /^Nothing would take the place of Certificate hooks\/root/);
    const { removed } = plan([issuer(), ...CA], { ignore: ['IssuerInUse'] });
    assert.deepEqual(removed, ['Certificate root', 'Issuer self', 'Issuer agents']);
  });
});

test("a custom resource that names a converted Certificate's Issuer keeps it, or stops the conversion", () => {
  const naming = (name) => custom({ certManager: { kind: 'Issuer', name } });
  refuses([issuer(), ...CA, underCa('serving'), naming('agents')], /^Store store: spec.certManager needs Issuer/);
  assert.deepEqual(plan([issuer(), certificate(), naming('self')]).removed, ['Certificate serving']);
});

describe('a Certificate that the operator creates', () => {
  test('stops the conversion, also beside one that converts', () => {
    refusesFor('CertificateAtRunTime', sample('certificate-made-at-run-time'), /demo\/hook-tls.* needs cert-manager/);
    const later = configuration({ 'cert-manager.io/inject-ca-from': 'hooks/later' }, [calling('later')]);
    refusesFor('CertificateAtRunTime', webhook(later, MAY_DO_ANYTHING), /hooks\/later/);
    refusesFor('CertificateAtRunTime', [SHELL, CREATES_CERTIFICATES], /hooks\/serving/);
  });

  test('is not supposed of a target that has its caBundle, or whose server can write it', () => {
    const caBundle = btoa('-----BEGIN CERTIFICATE-----\n');
    const writes = role('admissionregistration.k8s.io', 'validatingwebhookconfigurations', 'update');
    for (const objects of [
      [configuration(INJECT, [{ ...calling(), caBundle }])],
      [configuration(), service(), deployment('hook', { volumes: [] }), writes],
    ])
      assert.deepEqual(plan([...objects, CREATES_CERTIFICATES]).reasons, ['NeedsCertManager', 'CertManagerRights']);
  });
});

describe('targets that the operator creates', () => {
  const targets = { mutatingWebhooks: ['made'] };
  const SECOND = certificate({ dnsNames: ['second.hooks.svc'] }, 'second');

  test('must be named, and the refusal says how to find them', () => {
    const message = /--set targets.mutatingWebhooks\[0\]=NAME .* kubectl get validatingwebhookconfigurations/;
    refusesFor('UnnamedTarget', sample('operator-makes-targets'), message);
    refusesFor('UnnamedTarget', [issuer(), certificate(), service(), deployment(), CREATES_WEBHOOKS], message);
    refusesFor('UnnamedTarget', [issuer(), certificate(), MAY_DO_ANYTHING], message);
  });

  test('get watch once they are, since no hook can wait for them', () => {
    const annotations = { 'postrenderer.helm.sh/postrender-filename': 'a.yaml' };
    const objects = [issuer(), certificate({}, 'serving', { annotations }), CREATES_WEBHOOKS];
    const { releases, values, reasons } = plan(objects, { given: () => ({ targets }) });
    assert.deepEqual(
      [values.targets, values.watch, releases[0].usesHooks, reasons],
      [targets, { enabled: true }, false, []],
    );
  });

  test('must be named for each Certificate whose server the operator creates too', () => {
    const given = (name) => (name === 'serving' ? { targets } : {});
    const message = /^No target in the input calls Certificate hooks\/second \(Service second\), .*--set second:/;
    refusesFor('UnnamedTarget', [issuer(), certificate(), SECOND, CREATES_WEBHOOKS], message, { given });
  });

  test('must be named if the chart renders a configuration for the operator to fill', () => {
    const objects = [issuer(), certificate(), SHELL, role('admissionregistration.k8s.io', '*', 'patch')];
    refusesFor('UnnamedTarget', objects, /no webhooks yet.*--set targets.validatingWebhooks\[0\]=checks /);
    assert.deepEqual(plan(objects.slice(0, 3)).reasons, ['NoTarget']);
  });

  test('are not asked for twice', () => {
    const operator = custom({ validating: { name: 'checks', annotations: INJECT } });
    assert.deepEqual(plan(webhook(operator)).values.targets, { validatingWebhooks: ['checks'] });
  });

  test('are not supposed where a Certificate has another purpose, or the operator writes the caBundle', () => {
    assert.deepEqual(plan(webhook(SECOND, service('second'), CREATES_WEBHOOKS)).reasons, []);
    for (const objects of [
      [issuer(), certificate({ dnsNames: ['www.example.com'] }), CREATES_WEBHOOKS],
      [issuer(), certificate({ usages: ['client auth'] }), CREATES_WEBHOOKS],
      [issuer(), certificate(), service(), deployment(), MAY_DO_ANYTHING],
      [CA[1], underCa('serving'), running({ args: ['--ca-secret=root-tls'] }), CREATES_WEBHOOKS],
    ])
      assert.deepEqual(plan(objects).reasons, ['NoTarget'], JSON.stringify(objects));
  });
});
