// What convert refuses because the webhook would not work, and what looks much the same but would.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { calling, certificate, configuration, deployment, INJECT, issuer } from '../support/convert.ts';
import { service, toYaml } from '../support/convert.ts';
import { plan, refuses, refusesFor } from '../support/convert-plan.ts';

const base = (...more) => [issuer(), certificate(), ...more];
const object = (apiVersion, kind, rest, name = 'holder') => ({ apiVersion, kind, metadata: { name }, ...rest });
const configMap = (text) => object('v1', 'ConfigMap', { data: { file: text } });
const custom = (spec) => object('example.com/v1', 'Gate', { spec });

/** A pod that has `secret` as a volume at /peer. */
const mounting = (container, secret = {}, ...volumes) =>
  deployment('hook', {
    containers: [{ name: 'main', volumeMounts: [{ name: 'peer', mountPath: '/peer/' }], ...container }],
    volumes: [{ name: 'peer', secret: { secretName: 'serving-tls', ...secret } }, ...volumes],
  });

describe('a target that the input only describes', () => {
  const text = toYaml(configuration());
  const job = (command) => ({
    ...deployment('hook', { containers: [{ command }] }),
    apiVersion: 'batch/v1',
    kind: 'Job',
  });

  for (const [where, holder] of Object.entries({
    'a ConfigMap': configMap(`---\n${toYaml(service(), configuration())}`),
    "a ConfigMap, by the Secret's name": configMap(text.replace('hooks/serving', 'hooks/serving-tls')),
    JSON: configMap(JSON.stringify(configuration())),
    'a Secret': object('v1', 'Secret', { data: { file: btoa(text) } }),
    'a custom resource': custom({ manifests: [configuration()] }),
    'a ConfigMap in a custom resource': custom({ manifest: configMap(text) }),
  })) {
    test(`is found in ${where}, stays as it is, and gets watch`, () => {
      const { values, removed, warnings } = plan(base(holder));
      assert.deepEqual([values.targets, values.watch], [{ validatingWebhooks: ['checks'] }, { enabled: true }]);
      assert.deepEqual([removed, warnings], [['Certificate serving', 'Issuer self'], '']);
    });
  }

  for (const [where, [holder, flag]] of Object.entries({
    "an operator's settings": [custom({ mutating: { name: 'made', annotations: INJECT } }), 'mutatingWebhooks[0]=made'],
    'a template': [configMap(text.replace('checks', '{{ .Name }}')), 'validatingWebhooks[0]=NAME'],
    'a ConfigMap, and names an unknown Certificate': [
      configMap(text.replace('hooks/serving', 'other/serving').replace('checks', 'made')),
      'validatingWebhooks[0]=made',
    ],
    'a script': [
      job(['kubectl annotate -f x.yaml cert-manager.io/inject-ca-from=hooks/serving']),
      'validatingWebhooks[0]=NAME',
    ],
  })) {
    test(`must be named if it is in ${where}`, () => {
      refusesFor('UnnamedTarget', base(holder), new RegExp(RegExp.escape(`--set targets.${flag} `)));
      const targets = { [flag.split('[')[0]]: ['made'] };
      const { values } = plan(base(holder), { given: () => ({ targets }) });
      assert.deepEqual([values.targets, values.watch], [targets, { enabled: true }]);
    });
  }

  test('lets the Jobs see that the Certificate which it names is gone, whatever that name', () => {
    const { values } = plan(base(configMap(text.replace('hooks/serving', 'hooks/serving-tls'))));
    assert.deepEqual(values.secret.certManagerCertificate, ['serving', 'serving-tls']);
  });

  test('is not named by a target of another kind', () => {
    const given = () => ({ targets: { crds: ['a.b'] } });
    refuses(base(custom({ validating: { annotations: INJECT } })), /UnnamedTarget/, { given });
  });

  test('is none where the annotation has no effect, or is for another Certificate', () => {
    const annotated = (each, annotations = INJECT) => ({ ...each, metadata: { name: 'a', annotations } });
    const pods = deployment();
    pods.spec.template.metadata.annotations = INJECT;
    const lastApplied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(configuration()) };
    for (const bystander of [
      pods,
      annotated(custom({})),
      annotated(service(), lastApplied),
      configMap(toYaml(annotated(service()))),
      configMap(toYaml(annotated(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {})))),
      configMap(toYaml(configuration({ 'cert-manager.io/inject-ca-from': 'hooks/serving-2' }, [calling('other')]))),
      configMap('See cert-manager.io/inject-ca-from: in the manual'),
    ]) {
      const { values, warnings } = plan(base(configuration(), bystander));
      assert.deepEqual([values.watch, warnings], [undefined, ''], JSON.stringify(bystander));
    }
  });
});

describe('a target that the user names', () => {
  const crds = { targets: { crds: ['a.b'] } };
  const second = certificate({ dnsNames: ['other.hooks.svc'] }, 'second');
  const targetsOf = (...args) => plan(...args).releases.map(({ values }) => values.targets.crds);

  test('goes to the one Certificate that has targets, or to the one that it is given for', () => {
    assert.deepEqual(targetsOf(base(second, configuration()), { given: () => crds }), [['a.b'], undefined]);
    const given = (name) => (name === 'second' ? crds : {});
    assert.deepEqual(targetsOf(base(second, configuration()), { given }), [undefined, ['a.b']]);
    refusesFor('AmbiguousTarget', base(second), /--set serving:targets.crds\[0\]=a.b/, { given: () => crds });
  });

  test('is asked for if there is no other', () => {
    assert.deepEqual(plan(base()).reasons, ['NoTarget']);
    assert.deepEqual(plan(base(), { given: () => crds }).reasons, []);
  });
});

describe('a self-signed certificate', () => {
  const items = (...pairs) => ({ items: pairs.map(([key, path = key]) => ({ key, path })) });
  const config = { name: 'config', configMap: { name: 'holder' } };
  const fromSecret = (name) => ({ name, valueFrom: { secretKeyRef: { name: 'serving-tls', key: 'tls.crt' } } });

  for (const [how, more] of Object.entries({
    'a flag': [mounting({ args: ['--client-ca=/peer/tls.crt'] })],
    'two arguments': [mounting({ command: ['curl', '--cacert', '/peer/tls.crt'] })],
    'a variable': [mounting({ env: [{ name: 'NODE_EXTRA_CA_CERTS', value: '/peer/tls.crt' }] })],
    'a variable from the Secret': [mounting({ env: [fromSecret('TRUSTED_CERT')] })],
    'a file of settings': [mounting({}, {}, config), configMap('tls:\n  clientCAFile: "/peer/tls.crt"\n')],
    'the name of its file': [mounting({}, items(['tls.crt', 'ca.pem'], ['tls.key']))],
    'a volume without its key': [mounting({}, items(['tls.crt']))],
    'a subPath': [
      mounting({ volumeMounts: [{ name: 'peer', mountPath: '/etc/ssl/certs/a.pem', subPath: 'tls.crt' }] }),
    ],
    "a flag beside another Secret's key": [mounting({ args: ['--key=/own/tls.key', '--client-cert=/peer/tls.crt'] })],
  })) {
    test(`that a pod trusts by ${how} is refused`, () =>
      refusesFor('PinnedCertificate', base(...more), /^Deployment hook: container main takes tls.crt of Secret/));
  }

  test('that a pod presents, or trusts by ca.crt, converts, and so does one that has a CA', () => {
    for (const pods of [
      mounting({ args: ['--ca=/peer/ca.crt', '--client-cert=/peer/tls.crt', '--client-key=/peer/tls.key'] }),
      mounting({ args: ['--cache-cert=/peer/tls.crt'] }),
      mounting({ args: ['--ca=/other/peer/tls.crt'] }),
      mounting({}, items(['tls.crt', 'cert'], ['tls.key', 'key'])),
      mounting({}, items(['ca.crt'])),
    ])
      assert.deepEqual(plan(base(configuration(), pods)).reasons, [], JSON.stringify(pods));
    const underCa = [issuer('self', { ca: { secretName: 'mine' } }), certificate(), configuration()];
    assert.deepEqual(plan([...underCa, mounting({ args: ['--ca=/peer/tls.crt'] })]).reasons, []);
  });

  test('that a custom resource trusts gets a warning', () => {
    const monitor = custom({ tlsConfig: { ca: { secret: { name: 'serving-tls', key: 'tls.crt' } } } });
    assert.deepEqual(plan(base(configuration(), monitor)).reasons, ['PinnedCertificate']);
  });
});

test('a key that only an ignored field would make must not be needed', () => {
  const spec = { keystores: { pkcs12: { create: true } }, additionalOutputFormats: [{ type: 'DER' }] };
  const ignore = ['spec.keystores', 'spec.additionalOutputFormats'];
  const withPods = (pods) => [issuer(), certificate(spec), configuration(), pods];
  const items = [{ key: 'keystore.p12', path: 'store' }];
  for (const pods of [
    mounting({ volumeMounts: [] }, { items }),
    mounting({ env: [{ name: 'STORE', value: '/peer/store' }] }, { items, optional: true }),
    mounting({ args: ['--key=/peer/key.der'] }),
    mounting({ volumeMounts: [{ name: 'peer', mountPath: '/a', subPath: 'truststore.p12' }] }),
    mounting({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'serving-tls', key: 'tls-combined.pem' } } }] }),
  ])
    refusesFor('MissingKey', withPods(pods), /^Deployment hook needs \S+ of Secret serving-tls/, { ignore });
  for (const pods of [mounting({}), mounting({}, { items, optional: true })])
    assert.deepEqual(plan(withPods(pods), { ignore }).reasons, []);
});

test("a custom resource that needs the CA's Secret is refused, unless the user fills that Secret", () => {
  const objects = [
    issuer(),
    certificate({ isCA: true }, 'root'),
    issuer('ca', { ca: { secretName: 'root-tls' } }),
    certificate({ issuerRef: { name: 'ca' } }),
    configuration(),
    custom({ authority: { secretReference: { name: 'root-tls' } } }),
  ];
  const under = (secretName) => ({ given: () => ({ issuer: { type: 'ca', secretName } }) });
  refusesFor('CaSecretInUse', objects, /--set issuer.type=ca --set issuer.secretName=root-tls\./, under('another'));
  assert.deepEqual(plan(objects, under('root-tls')).reasons, []);
});

test('an annotation that names the wrong thing converts with a warning, if it is clear what is served', () => {
  const naming = (source, key = 'cert-manager.io/inject-ca-from') => configuration({ [key]: source });
  for (const more of [
    [naming('hooks/serving-tls')],
    [naming('hooks/serving', 'cert-manager.io/inject-ca-from-secret')],
    [naming('elsewhere/serving'), service(), deployment()],
  ]) {
    const { values, reasons } = plan(base(...more));
    assert.deepEqual([values.targets, reasons], [{ validatingWebhooks: ['checks'] }, ['WrongInjection']]);
  }
  const withAnother = mounting({}, {}, { name: 'other', secret: { secretName: 'other-tls' } });
  refusesFor('WrongInjection', base(naming('hooks/other'), service(), withAnother), /names hooks\/other/);
});

test('--replace-issuer takes an issuer that is not in the input for a self-signed one', () => {
  const expected = plan(base(configuration())).values;
  for (const more of [{}, { kind: 'ClusterIssuer' }, { kind: 'Signer', group: 'example.com' }]) {
    const objects = [certificate({ issuerRef: { name: 'platform', ...more } }), configuration()];
    assert.match(plan(objects).warnings, /give --replace-issuer platform\./);
    const { values, warnings } = plan(objects, { replace: ['platform'] });
    assert.deepEqual([values, warnings], [expected, '']);
    refuses(objects, /^--replace-issuer typo .* Give one of platform\./, { replace: ['typo'] });
  }
  assert.deepEqual(plan(base(configuration()), { replace: ['platform'] }).reasons, ['UnusedFlag']);
});

test("rights on cert-manager's API, and a Certificate in a ConfigMap, get a warning", () => {
  const role = (group) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', { rules: [{ apiGroups: [group] }] });
  const reasonsWith = (more) => plan(base(configuration(), more)).reasons;
  assert.deepEqual(reasonsWith(role('cert-manager.io')), ['CertManagerRights']);
  assert.deepEqual(reasonsWith(role('trust.cert-manager.io')), []);
  assert.deepEqual(reasonsWith(configMap(toYaml(certificate({}, 'later')))), ['NeedsCertManager']);
});

test('aliases that multiply through merges or long texts are refused before they are written out', () => {
  const levels = (count, line) => Array.from({ length: count }, (_, level) => line(`a${level + 1}`, `*a${level}`));
  for (const lines of [
    ['a0: &a0 {k: v}', ...levels(40, (name, alias) => `${name}: &${name} {<<: [${alias}, ${alias}]}`)],
    [`a0: &a0 ${'x'.repeat(100_000)}`, ...levels(15, (name, alias) => `${name}: &${name} [${alias}, ${alias}]`)],
  ])
    refuses(toYaml(...base(configuration())) + lines.join('\n'), /aliases .* expand/);
});
