// Input that lacks something or has too much, and the way on from each.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { splitDocuments, withoutPullNotices } from '../../src/lib/yaml/stream.ts';
import { calling, certificate, configuration, deployment, INJECT, issuer } from '../support/convert.ts';
import { role, sample, service, toYaml } from '../support/convert.ts';
import { plan, refuses, refusesFor } from '../support/convert-plan.ts';

const SERVED = [service(), deployment()];
const BUNDLE = btoa('-----BEGIN CERTIFICATE-----\n');
const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });

describe('a chart that renders no Certificate', () => {
  const OPTIONAL = deployment('hook', { volumes: [{ secret: { secretName: 'serving-tls', optional: true } }] });

  test('is told of --add first', () => {
    const message = /needs Secret hook-tls\..* Certificate for hook.demo.svc .*--add FILE.*--api-versions/;
    refusesFor('NoCertificate', sample('user-writes-certificate'), message);
  });

  test('is refused beside other objects of cert-manager, and if its pods start but nothing would trust them', () => {
    const other = certificate({ dnsNames: ['other.hooks.svc'] }, 'other');
    refusesFor('NoCertificate', [...SERVED, configuration(), issuer(), other], /needs Secret serving-tls/);
    refusesFor('NoCertificate', [service(), OPTIONAL, configuration()], /nothing else would set its caBundle/);
  });

  test('passes if it gets its Secret and its caBundle in another way, or asks for nothing', () => {
    const certgen = deployment('job', { containers: [{ args: ['--secret-name=serving-tls'] }], volumes: [] });
    const writes = role('admissionregistration.k8s.io', 'validatingwebhookconfigurations', 'patch');
    const trusting = configuration(INJECT, [{ ...calling(), caBundle: BUNDLE }]);
    const onOpenShift = configuration({ ...INJECT, 'service.beta.openshift.io/inject-cabundle': 'true' });
    for (const objects of [
      [...SERVED, configuration({})],
      [...SERVED, configuration(INJECT, [calling('elsewhere')])],
      [service(), OPTIONAL, configuration(), writes],
      [service(), OPTIONAL, onOpenShift],
      [...SERVED, trusting, object('v1', 'Secret', 'serving-tls')],
      [...SERVED, trusting, object('example.com/v1', 'ExternalSecret', 'a', { spec: { target: 'serving-tls' } })],
      [...SERVED, configuration(), { ...certgen, kind: 'Job' }, writes],
    ])
      assert.deepEqual(plan(objects).removed, []);
  });
});

describe('--add', () => {
  const add = [toYaml(issuer()), toYaml(certificate())];

  test("gives the values that the chart's own objects would, and removes only what the chart has", () => {
    const chart = [...SERVED, configuration()];
    const { values, removed, warnings } = plan(chart, { add });
    assert.deepEqual([values, warnings], [plan([...chart, issuer(), certificate()]).values, '']);
    assert.deepEqual(removed, [
      'ValidatingWebhookConfiguration checks metadata annotations cert-manager.io/inject-ca-from',
      'ValidatingWebhookConfiguration checks webhooks 0 clientConfig caBundle',
    ]);
  });

  test('takes the place of the same object in the chart, and can supply only an Issuer', () => {
    const { values, removed } = plan([certificate({ duration: '240h' })], { add });
    assert.deepEqual([values.certificate.validity, removed], ['90d', ['Certificate serving']]);
    assert.deepEqual(plan([certificate()], { add: add.slice(0, 1) }).removed, ['Certificate serving']);
  });

  test('finds a target that has no annotation, unless it has a CA already', () => {
    const targetsWith = (caBundle) => plan([configuration({}, [{ ...calling(), caBundle }])], { add }).values.targets;
    assert.deepEqual([targetsWith(''), targetsWith(BUNDLE)], [{ validatingWebhooks: ['checks'] }, { required: false }]);
  });

  test('uses hooks under Helm 4, which has not seen the file', () => {
    const target = configuration({ ...INJECT, 'postrenderer.helm.sh/postrender-filename': 'a.yaml' });
    assert.equal(plan([target], { add }).releases[0].usesHooks, true);
  });

  test('refuses a Certificate whose Secret is not the one that the server waits for', () => {
    const wrong = [toYaml(issuer(), certificate({ secretName: 'typo' }))];
    refusesFor('NoCertificate', [...SERVED, configuration()], /makes Secret typo, .* needs Secret serving-tls/, {
      add: wrong,
    });
  });

  test('refuses a file that it cannot use, by its name', () => {
    for (const [file, message] of [
      ['# nothing\n', /^--add mine.yaml is empty/],
      ['a: [\nb: c\n', /^Line \d of --add mine.yaml is not valid YAML/],
      [toYaml(object('v1', 'Secret', 'ca')), /^Line 1 of --add mine.yaml starts Secret ca, which is no Certificate/],
      [add[1], /^Certificate hooks\/serving of --add mine.yaml cannot be converted: .* --replace-issuer self/],
      [add[0], /^Issuer hooks\/self of --add mine.yaml cannot be converted: no converted Certificate uses it/],
    ])
      refuses([configuration({})], message, { add: [file] });
  });
});

describe('a name that the Certificate lacks', () => {
  const crd = (versions, clientConfig, annotations = INJECT) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'a.b', annotations },
    spec: {
      versions: versions.map((name) => ({ name })),
      conversion: { strategy: 'Webhook', webhook: { clientConfig } },
    },
  });
  const base = (...more) => [issuer(), certificate(), ...more];

  test('does not matter in a CRD with one version, which loses its annotation and its placeholder', () => {
    const { values, removed, warnings } = plan(sample('unused-conversion'));
    assert.deepEqual([values.targets, warnings], [{ validatingWebhooks: ['hook'] }, '']);
    assert.deepEqual(removed.slice(-2), [
      'CustomResourceDefinition knobs.example.com metadata annotations cert-manager.io/inject-ca-from',
      'CustomResourceDefinition knobs.example.com spec conversion webhook clientConfig caBundle',
    ]);
  });

  test('nor if such a CRD is in a ConfigMap, or names another Certificate', () => {
    for (const unused of [
      object('v1', 'ConfigMap', 'crds', { data: { file: toYaml(crd(['v1'], calling('stale'))) } }),
      crd(['v1'], calling('stale'), { 'cert-manager.io/inject-ca-from': 'old/serving' }),
    ])
      assert.deepEqual(plan(base(configuration(), unused)).reasons, []);
  });

  test('one with the right name stays a target, for the version that an upgrade adds', () =>
    assert.deepEqual(plan(base(crd(['v1'], calling()))).values.targets, { crds: ['a.b'] }));

  test('can be ignored anywhere else, and the other entries still get their caBundle', () => {
    const ignore = ['NameMismatch'];
    const target = configuration(INJECT, [calling(), { ...calling('stale'), caBundle: BUNDLE }]);
    for (const each of [
      crd(['v1', 'v2'], calling('stale')),
      target,
      configuration(INJECT, [{ url: 'https://a.example' }]),
    ])
      refusesFor('NameMismatch', base(each), /calls (stale.hooks.svc|a.example), .* gets no caBundle/);
    const { values, removed } = plan(base(target), { ignore });
    assert.deepEqual(values.targets, { validatingWebhooks: ['checks'] });
    assert.deepEqual(removed.slice(3), ['ValidatingWebhookConfiguration checks webhooks 0 clientConfig caBundle']);

    const { releases } = plan(base(target, certificate({ dnsNames: ['stale.hooks.svc'] }, 'second')), { ignore });
    assert.deepEqual(releases[1].values.targets, { validatingWebhooks: ['checks'] });
  });
});

test('the advice on a CA that is only a Certificate comes to an end', () => {
  const objects = [issuer(), certificate({ isCA: true, usages: ['cert sign'] }), configuration()];
  refuses(objects, /--ignore spec.isCA\.$/);
  refuses(objects, /--ignore spec.usages\.$/, { ignore: ['spec.isCA'] });
  assert.equal(plan(objects, { ignore: ['spec.isCA', 'spec.usages'] }).releases.length, 1);
});

test('a client under a CA that it shares with its broker can authenticate', () => {
  const { values, warnings } = plan(sample('client-under-shared-ca'));
  const [client] = values.additionalCertificates;
  assert.deepEqual([values.secret.name, client.secret.name, warnings], ['broker-tls', 'client-tls', '']);
  for (const { certificate } of [values, client]) assert.deepEqual(certificate.usages, ['client auth']);
});

describe('what Helm prints about an OCI chart', () => {
  const PULLED = `Pulled: example.com/charts/a:1.0.0\nDigest: sha256:${'0'.repeat(64)}\n`;
  const WITH_UNDERSCORE = `${PULLED}example.com/charts/a:1.0.0_b contains an underscore.\n\nOCI artifact references\n2\n3\n4.\n`;
  const [A, B] = ['---\nkind: A\n', '---\nkind: B\n'];
  const without = (text) => withoutPullNotices(Buffer.from(text)).toString();
  const documentsIn = (text) => splitDocuments(Buffer.from(text)).map(({ body, line }) => [body.toString(), line]);

  test('is dropped, also between two renders, and the lines keep their numbers', () => {
    for (const notice of [PULLED, PULLED + PULLED, PULLED.replaceAll('\n', '\r\n'), WITH_UNDERSCORE])
      assert.equal(without(notice + A + notice + B), A + B);
    assert.deepEqual(documentsIn(PULLED + A + PULLED + B), [
      ['kind: A\n', 4],
      ['kind: B\n', 8],
    ]);
  });

  test("stays where it is an object's own text", () => {
    for (const text of [`${A}log: |\n${PULLED.replace(/^(?=.)/gm, '  ')}`, `${PULLED}kind: A\n`])
      assert.equal(without(text), text);
  });
});
