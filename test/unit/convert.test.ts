// What convert decides. The expected values are cert-manager's documented defaults and rules.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { releaseName } from '../../src/convert/names.ts';
import { calling, certificate, configuration, deployment, INJECT, issuer, service } from '../support/convert.ts';
import { plan, refuses } from '../support/convert-plan.ts';

const simple = (spec = {}, ...more) => [issuer(), certificate(spec), configuration(), ...more];
const root = (spec = {}) => certificate({ isCA: true, commonName: 'root', dnsNames: null, ...spec }, 'root');
const caIssuer = (secretName = 'root-tls') => issuer('ca', { ca: { secretName } });
const UNDER_CA = { issuerRef: { name: 'ca' } };
const chain = (...more) => [issuer(), root(), caIssuer(), certificate(UNDER_CA), ...more];

test("a Certificate with nothing set gets cert-manager's defaults", () => {
  const { values, removed, warnings } = plan(simple());
  assert.deepEqual(values, {
    namespaceOverride: 'hooks',
    service: { name: 'hook' },
    secret: {
      name: 'serving-tls',
      certManagerCertificate: 'serving',
      extraKeys: { certificate: ['tls.crt'], privateKey: ['tls.key'], ca: ['ca.crt'] },
    },
    targets: { validatingWebhooks: ['checks'] },
    certificate: {
      algorithm: 'rsa-2048',
      keyEncoding: 'pkcs1',
      validity: '90d',
      renewBefore: '30d',
      usages: ['client auth'],
    },
  });
  assert.partialDeepStrictEqual(removed, ['Certificate serving', 'Issuer self']);
  assert.equal(warnings, '');
});

test('a Certificate with no extended usage serves clients too, and one that lists some gets no more', () => {
  for (const [usages, expected] of [
    [null, ['client auth']],
    [['digital signature'], ['digital signature', 'client auth']],
    [['server auth'], ['server auth']],
    [['client auth'], ['client auth']],
  ])
    assert.deepEqual(plan(simple({ usages })).values.certificate.usages, expected);
});

describe('honours', () => {
  const subject = { organizations: ['a, b'], countries: ['NL'], postalCodes: ['0123'], serialNumber: '7' };
  for (const [spec, expected] of [
    [{ duration: '8760h0m0s' }, { validity: '365d', renewBefore: '2920h' }],
    [
      { duration: '1.5h', renewBefore: '10m30000ms' },
      { validity: '90m', renewBefore: '630s' },
    ],
    [{ duration: '100h', renewBeforePercentage: 25 }, { renewBefore: '25h' }],
    [{ privateKey: { size: 4096, encoding: 'PKCS8' } }, { algorithm: 'rsa-4096', keyEncoding: 'pkcs8' }],
    [{ privateKey: { algorithm: 'ECDSA' }, signatureAlgorithm: 'ECDSAWithSHA256' }, { algorithm: 'ecdsa-p256' }],
    [{ privateKey: { algorithm: 'ECDSA', size: 521, rotationPolicy: 'Always' } }, { algorithm: 'ecdsa-p521' }],
    [
      { privateKey: { algorithm: 'ECDSA', size: 384 }, signatureAlgorithm: 'ECDSAWithSHA384' },
      { algorithm: 'ecdsa-p384' },
    ],
    [
      { privateKey: { algorithm: 'ECDSA', size: 384 }, signatureAlgorithm: 'ECDSAWithSHA256' },
      { algorithm: 'ecdsa-p384' },
    ],
    [{ privateKey: { size: 4096 }, signatureAlgorithm: 'SHA512WithRSA' }, { algorithm: 'rsa-4096' }],
    [{ privateKey: { algorithm: 'Ed25519', size: 1 } }, { algorithm: 'ed25519', keyEncoding: 'pkcs8' }],
    [{ commonName: 'My {{ hook }}', subject }, { subject: { commonName: 'My {{ hook }}', ...subject } }],
    [{ usages: ['key agreement', 's/mime'] }, { usages: ['key agreement', 'email protection'] }],
    [{ ipAddresses: ['192.0.2.1', '2001:DB8:0::1'] }, { ipAddresses: ['192.0.2.1', '2001:db8::1'] }],
    [{ dnsNames: ['hook', '*.hooks.svc', 'Hook.Example.com.'] }, { dnsNames: ['*.hooks.svc', 'hook.example.com'] }],
    [{ keystores: { jks: { create: false, password: 'x' } }, uris: [], isCA: false, revisionHistoryLimit: 1 }, {}],
  ]) {
    test(JSON.stringify(spec), () => assert.partialDeepStrictEqual(plan(simple(spec)).values.certificate, expected));
  }

  test('the fields of old API versions', () => {
    const spec = { keyAlgorithm: 'ecdsa', keySize: 384, keyEncoding: 'pkcs8', organization: ['old'] };
    for (const apiVersion of ['cert-manager.io/v1alpha2', 'certmanager.k8s.io/v1alpha1']) {
      const target = configuration({ [`${apiVersion.split('/')[0]}/inject-ca-from`]: 'hooks/serving' });
      const { values } = plan([{ ...issuer(), apiVersion }, { ...certificate(spec), apiVersion }, target]);
      assert.partialDeepStrictEqual(values, {
        certificate: { algorithm: 'ecdsa-p384', keyEncoding: 'pkcs8', subject: { organizations: ['old'] } },
        targets: { validatingWebhooks: ['checks'] },
      });
    }
  });

  test("the Secret's template, the cluster's domain, and a life longer than our default CA's", () => {
    const { values } = plan(
      simple({
        secretTemplate: {
          labels: { a: '' },
          annotations: { b: 'c', 'cert-manager.io/allow-direct-injection': 'true' },
        },
        dnsNames: ['hook.hooks.svc', 'hook.hooks.svc.corp.internal'],
        duration: '175200h',
      }),
    );
    assert.deepEqual([values.secret.labels, values.secret.annotations], [{ a: '' }, { b: 'c' }]);
    assert.deepEqual([values.clusterDomain, values.certificate.dnsNames], ['corp.internal', undefined]);
    assert.deepEqual(values.ca, { validity: '14600d' });
  });
});

describe('refuses, with the object and the field,', () => {
  for (const [field, spec] of [
    ['uris', { uris: ['spiffe://a/b'] }],
    ['emailAddresses', { emailAddresses: ['a@example.com'] }],
    ['otherNames', { otherNames: [{ oid: '1.2.3', utf8Value: 'a' }] }],
    ['literalSubject', { literalSubject: 'CN=a' }],
    ['keystores.pkcs12', { keystores: { pkcs12: { create: true } } }],
    ['additionalOutputFormats', { additionalOutputFormats: [{ type: 'DER' }] }],
    ['isCA', { isCA: true }],
    ['privateKey.rotationPolicy', { privateKey: { rotationPolicy: 'Never' } }],
    ['signatureAlgorithm', { signatureAlgorithm: 'SHA512WithRSA' }],
    ['renewal.policy', { renewal: { policy: 'Disabled' } }],
    ['subject.planets', { subject: { planets: ['Mars'] } }],
    ['constructor', { constructor: 1 }],
  ]) {
    test(`spec.${field}, unless it is to be ignored`, () => {
      refuses(simple(spec), new RegExp(`^Certificate hooks/serving: spec.${field} cannot .* --ignore spec.${field}.$`));
      assert.deepEqual(plan(simple(spec), { ignore: [`spec.${field}`] }).values, plan(simple()).values);
    });
  }

  for (const [field, spec] of [
    ['secretName', { secretName: null }],
    ['secretName', { secretName: '{{ .Release.Name }}' }],
    ['issuerRef.name', { issuerRef: {} }],
    ['duration', { duration: '90d' }],
    ['duration', { duration: 3600 }],
    ['duration', { duration: '59m' }],
    ['renewBefore', { renewBefore: '2160h' }],
    ['renewBeforePercentage', { renewBeforePercentage: 100 }],
    ['renewBeforePercentage', { renewBeforePercentage: 10, renewBefore: '1h' }],
    ['privateKey.size', { privateKey: { size: 1024 } }],
    ['privateKey.algorithm', { privateKey: { algorithm: 'DSA' } }],
    ['usages', { usages: ['cert sign'] }],
    ['dnsNames', { dnsNames: 'hook' }],
    ['dnsNames\\[1\\]', { dnsNames: ['hook.hooks.svc', '{{ fail "x" }}'] }],
    ['ipAddresses\\[0\\]', { ipAddresses: ['hook'] }],
    ['commonName', { commonName: 'a'.repeat(65) }],
    ['secretTemplate.labels.a', { secretTemplate: { labels: { a: true } } }],
  ]) {
    test(JSON.stringify(spec), () => refuses(simple(spec), new RegExp(`^Certificate hooks/serving: spec.${field} `)));
  }

  test("an Issuer's extras, a loop of issuers, and two Certificates for one Secret", () => {
    const extras = issuer('self', { selfSigned: { crlDistributionPoints: ['http://example.com'] } });
    refuses([extras, certificate()], /^Issuer hooks\/self: spec.selfSigned.crlDistributionPoints cannot/);
    refuses([root(UNDER_CA), caIssuer()], /^Certificate hooks\/root: spec.issuerRef leads back/);
    refuses(simple({}, certificate({ secretName: 'serving-tls' }, 'twin')), /spec.secretName is also that of .*twin/);
  });
});

describe('issuers', () => {
  for (const [why, objects] of Object.entries({
    'its ClusterIssuer self is not in the input': [
      issuer(),
      certificate({ issuerRef: { kind: 'ClusterIssuer', name: 'self' } }),
    ],
    'its Issuer self is not in the input': [issuer('self', undefined, { namespace: 'elsewhere' }), certificate()],
    'its issuer is Issuer self of example.com': [
      issuer(),
      certificate({ issuerRef: { group: 'example.com', name: 'self' } }),
    ],
    'Issuer hooks/self is neither selfSigned nor ca': [issuer('self', { acme: {} }), certificate({ uris: ['a:b'] })],
    'its CA is Certificate hooks/root, and its Issuer self is not in the input': chain().slice(1),
  })) {
    test(`a Certificate passes through when ${why}`, () => {
      const { releases, removed, warnings } = plan([...objects, configuration()]);
      assert.deepEqual([releases, removed], [[], []]);
      assert.ok(warnings.includes(`Certificate hooks/serving passes through and still needs cert-manager: ${why}.`));
    });
  }

  test('a ClusterIssuer of the input is replaced; a Certificate of another API group is none of ours', () => {
    const clusterIssuer = { ...issuer(), kind: 'ClusterIssuer', metadata: { name: 'self' } };
    const foreign = { ...certificate({}, 'other'), apiVersion: 'networking.internal.knative.dev/v1alpha1', spec: {} };
    const { removed } = plan([
      clusterIssuer,
      certificate({ issuerRef: { kind: 'ClusterIssuer', name: 'self' } }),
      foreign,
    ]);
    assert.deepEqual(removed, ['Certificate serving', 'ClusterIssuer self']);
    const namesake = certificate({ issuerRef: { kind: 'ClusterIssuer', name: 'self' } }, 'public');
    assert.deepEqual(plan([issuer(), certificate(), namesake]).removed, ['Certificate serving', 'Issuer self']);
  });

  for (const annotations of [
    INJECT,
    { 'cert-manager.io/inject-ca-from': 'hooks/root' },
    { 'cert-manager.io/inject-ca-from-secret': 'hooks/root-tls' },
    { 'cert-manager.io/inject-ca-from-secret': 'hooks/serving-tls' },
  ]) {
    test(`a CA Certificate gives our CA its lifetime, and ${JSON.stringify(annotations)} finds the target`, () => {
      const objects = chain(configuration(annotations)).with(1, root({ duration: '43800h', renewBefore: '720h' }));
      const { releases, values, removed } = plan(objects, { ignore: ['spec.isCA'] });
      assert.equal(releases.length, 1);
      assert.deepEqual(values.secret.certManagerCertificate, ['serving', 'root']);
      assert.deepEqual(values.ca, { validity: '1825d', renewBefore: '30d' });
      assert.deepEqual(values.targets, { validatingWebhooks: ['checks'] });
      assert.deepEqual(removed.slice(0, 4), ['Certificate root', 'Certificate serving', 'Issuer self', 'Issuer ca']);
    });
  }

  test("our CA Secret avoids the one that cert-manager's CA leaves behind", () => {
    const objects = [
      issuer(),
      root({ secretName: 'serving-tls-ca' }),
      caIssuer('serving-tls-ca'),
      certificate(UNDER_CA),
    ];
    assert.match(plan(objects).values.secret.caName, /^serving-tls-[0-9a-f]{8}-ca$/);
  });

  const second = certificate({ ...UNDER_CA, dnsNames: ['other.hooks.svc'] }, 'second');

  test("the user's own CA signs them all, in one release that has their shared target", () => {
    const target = configuration({ 'cert-manager.io/inject-ca-from-secret': 'hooks/mine' }, [
      calling(),
      calling('other'),
    ]);
    const { releases } = plan([caIssuer('mine'), certificate(UNDER_CA), second, target]);
    assert.deepEqual(
      releases.map(({ values }) => [values.issuer, values.targets, values.additionalCertificates.length]),
      [[{ type: 'ca', secretName: 'mine' }, { validatingWebhooks: ['checks'] }, 1]],
    );
    const clusterIssuer = { ...caIssuer('mine'), kind: 'ClusterIssuer', metadata: { name: 'ca' } };
    const leaf = certificate({ issuerRef: { kind: 'ClusterIssuer', name: 'ca' } });
    refuses([clusterIssuer, leaf], /^ClusterIssuer ca: spec.ca.secretName is in cert-manager's namespace/);
  });

  test("a pod that needs the CA's Secret is refused", () => {
    for (const [field, spec] of Object.entries({
      'volumes[0].secret.secretName': { volumes: [{ secret: { secretName: 'root-tls' } }] },
      'volumes[0].projected.sources[0].secret.name': {
        volumes: [{ projected: { sources: [{ secret: { name: 'root-tls' } }] } }],
      },
      'containers[0].env[0].valueFrom.secretKeyRef.name': {
        containers: [{ env: [{ valueFrom: { secretKeyRef: { name: 'root-tls' } } }] }],
      },
      'containers[0].args[0]': { containers: [{ args: ['--ca-secret=root-tls'] }] },
    })) {
      const message = `^Deployment hook: spec.template.spec.${RegExp.escape(field)} needs Secret root-tls`;
      refuses(chain(deployment('hook', spec)), new RegExp(message));
    }
    assert.equal(
      plan(chain(deployment('root-tls', { containers: [{ args: ['--not-root-tls'] }] }))).releases.length,
      1,
    );
  });

  test('an Issuer that something else uses stays, unless its CA would go', () => {
    const ingress = (name) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      metadata: { name: 'site', annotations: { 'cert-manager.io/issuer': name } },
    });
    const { removed, warnings } = plan([issuer(), certificate(), issuer('unused'), ingress('self')]);
    assert.deepEqual(removed, ['Certificate serving']);
    assert.match(warnings, /Issuer hooks\/self passes through.*Ingress site uses it.\n.*Issuer hooks\/unused passes/);
    refuses(chain(ingress('ca')), /^Ingress site: metadata.annotations.cert-manager.io\/issuer needs Issuer hooks\/ca/);
  });
});

describe('targets', () => {
  const withTarget = (...args) => [issuer(), certificate(), configuration(...args)];

  test('an APIService stops skipping verification, and a CRD that converts nothing only loses its annotation', () => {
    const metadata = (name) => ({ name, annotations: { ...INJECT, kept: 'yes' } });
    const { values, removed } = plan([
      issuer(),
      certificate(),
      { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: metadata('a.b') },
      {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: metadata('v1.b'),
        spec: { ...calling(), insecureSkipTLSVerify: true },
      },
    ]);
    assert.deepEqual(values.targets, { apiServices: ['v1.b'] });
    assert.deepEqual(removed.slice(2), [
      'CustomResourceDefinition a.b metadata annotations cert-manager.io/inject-ca-from',
      'APIService v1.b metadata annotations cert-manager.io/inject-ca-from',
      'APIService v1.b spec caBundle',
      'APIService v1.b spec insecureSkipTLSVerify',
    ]);
  });

  test('a URL is kept as text', () => {
    const target = configuration(INJECT, [{ url: 'https://hook.example.com:8443/{{.Values}}' }]);
    const { values } = plan([issuer(), certificate({ dnsNames: ['hook.example.com'] }), target]);
    assert.deepEqual(values.targets.urls, ['https://hook.example.com:8443/%7B%7B.Values%7D%7D']);
  });

  test('an annotation that names nothing of the input is left alone', () => {
    for (const source of ['none', 'other/serving']) {
      const { removed } = plan(withTarget({ 'cert-manager.io/inject-ca-from': source }, [calling('foreign')]));
      assert.deepEqual(removed, ['Certificate serving', 'Issuer self']);
    }
  });

  test('what would be left without trust is refused', () => {
    refuses(withTarget(INJECT, [calling(), calling('foreign')]), /checks: webhooks\[1\].clientConfig calls foreign/);
    refuses(withTarget({ 'cert-manager.io/inject-ca-from': 'hooks/typo' }), /checks: annotation .* names hooks\/typo/);
    refuses(withTarget({ 'cert-manager.io/inject-apiserver-ca': 'true' }), /checks: annotation .*inject-apiserver-ca/);
  });

  test('a Certificate with placeholders and no target converts', () => {
    const dnsNames = ['SERVICE_NAME.SERVICE_NAMESPACE.svc', '$(SERVICE_NAME).$(SERVICE_NAMESPACE).svc'];
    const { values, warnings } = plan([issuer(), certificate({ dnsNames })]);
    assert.deepEqual([values.targets, values.certificate.dnsNames], [{ required: false }, undefined]);
    assert.match(warnings, /placeholders, which are left out: SERVICE_NAME/);
  });
});

describe('the namespace', () => {
  const homeless = (spec = {}) => [
    issuer(undefined, undefined, { namespace: null }),
    certificate(spec, undefined, { namespace: null }),
  ];
  const of = (objects, namespace?) => plan(objects, { namespace }).values.namespaceOverride;

  test('comes from the object, the flag, an annotation, or the name of a Service', () => {
    assert.equal(of(simple(), 'other'), 'hooks');
    assert.equal(of(homeless(), 'given'), 'given');
    assert.equal(of([...homeless(), configuration()]), 'hooks');
    assert.equal(of([...homeless({ dnsNames: ['hook.named.svc'] }), service()]), 'named');
  });

  test('is asked for when nothing tells it, and must agree with the annotations', () => {
    refuses(homeless(), /^Certificate serving has no metadata.namespace.* Give --namespace/);
    refuses([...homeless(), configuration()], /would be other, but .* in hooks/, { namespace: 'other' });
  });

  test('and the Secret decide the name of the release, and nothing else does', () => {
    const nameOf = (secretName, namespace = 'hooks', name = 'serving') =>
      releaseName(
        plan([issuer(undefined, undefined, { namespace }), certificate({ secretName }, name, { namespace })])
          .releases[0].members[0].leaf,
      );
    // A change would rename the objects of every converted release. The digits begin the SHA-256 of "hooks/tls".
    assert.equal(nameOf('tls'), 'tls-5bfe5494');
    assert.equal(nameOf('tls', 'hooks', 'renamed'), nameOf('tls'));
    const long = `1.${'a'.repeat(240)}`;
    const names = [
      nameOf('tls'),
      nameOf('tls', 'other'),
      nameOf('a.b'),
      nameOf('a-b'),
      nameOf(long),
      nameOf(`${long}b`),
    ];
    assert.equal(new Set(names).size, names.length);
    for (const name of names) assert.match(name, /^[a-z][-a-z0-9]{0,36}$/);
  });
});

describe('pods', () => {
  test('may verify each other when there are several Services or workloads, or the usage client auth', () => {
    const dnsNames = ['gone.hooks.svc', 'peer.hooks.svc', 'hook.hooks.svc'];
    const { values } = plan(simple({ dnsNames }, service(), deployment(), service('peer'), deployment('peer')));
    assert.deepEqual(values.service, { name: 'hook', additionalNames: ['peer'] });
    assert.deepEqual([values.certificate.dnsNames, values.certificate.usages], [['gone.hooks.svc'], ['client auth']]);
    const trustsPeers = (objects) => plan(objects).values.secret.peerTrust;
    assert.equal(values.secret.peerTrust, true);
    assert.equal(trustsPeers(simple({ usages: ['client auth'] })), true);
    assert.equal(trustsPeers(simple({}, deployment(), deployment('peer'))), true);
    assert.equal(trustsPeers(simple({}, service(), deployment())), undefined);
  });

  test('lend ours their place, but not their rules about each other', () => {
    const placement = {
      tolerations: [{ key: 'a', operator: 'Exists', tolerationSeconds: 5 }],
      nodeSelector: { pool: 'system' },
      imagePullSecrets: [{ name: 'mirror' }],
    };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1 }] };
    const pods = deployment('hook', { ...placement, affinity: { nodeAffinity, podAntiAffinity: { a: 1 } } });
    const { values } = plan(simple({}, deployment('other', { volumes: [], nodeSelector: { gpu: 'a' } }), pods));
    assert.partialDeepStrictEqual(values, placement);
    assert.deepEqual(values.affinity, { nodeAffinity });
  });

  test('of ours get the label that exempts them from a closed webhook, unless a Service would select them', () => {
    const rules = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }];
    const exempting = (key, value) => ({ matchExpressions: [{ key, operator: 'NotIn', values: [value] }] });
    const outcome = (more) => {
      const target = configuration(INJECT, [calling()], { rules, ...more });
      const { values, warnings } = plan([issuer(), certificate(), service(), target]);
      return [values.podLabels, /fails closed on pods in hooks/.test(warnings)];
    };
    assert.deepEqual(outcome({ objectSelector: exempting('skip', 'yes') }), [{ skip: 'yes' }, false]);
    assert.deepEqual(outcome({ objectSelector: exempting('app', 'hook') }), [undefined, true]);
    assert.deepEqual(outcome({ namespaceSelector: exempting('kubernetes.io/metadata.name', 'hooks') }), [
      undefined,
      false,
    ]);
    assert.deepEqual(outcome({ failurePolicy: 'Ignore' }), [undefined, false]);
  });
});

test('hooks are used under Helm 4, unless they would need what Helm creates after them', () => {
  const annotations = { 'postrenderer.helm.sh/postrender-filename': 'a.yaml' };
  const usesHooks = (...more) =>
    plan([issuer(), certificate({}, 'serving', { annotations }), ...more]).releases[0].usesHooks;
  assert.equal(plan(simple()).releases[0].usesHooks, false);
  assert.equal(usesHooks(configuration()), true);
  assert.equal(usesHooks({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'serving-tls' } }), false);
  assert.equal(usesHooks({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'hooks' } }), false);
  assert.equal(usesHooks(configuration({ ...INJECT, 'helm.sh/hook': 'post-install' })), false);
});
