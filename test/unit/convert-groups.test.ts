// Which Certificates share a runner, and the values of such a release.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { calling, certificate, configuration, deployment, issuer, service, toYaml } from '../support/convert.ts';
import { plan, refuses } from '../support/convert-plan.ts';

const KEYS = { certificate: ['tls.crt'], privateKey: ['tls.key'], ca: ['ca.crt'] };
const CA = [issuer(), certificate({ isCA: true }, 'root'), issuer('ca', { ca: { secretName: 'root-tls' } })];

const named = (name, spec = {}, metadata = {}) =>
  certificate({ dnsNames: [`${name}.hooks.svc`], ...spec }, name, metadata);
const underCa = (name, spec = {}) => named(name, { issuerRef: { name: 'ca' }, ...spec });
const mounting = (name, certificates, spec = {}) =>
  deployment(name, { volumes: certificates.map((each) => ({ secret: { secretName: `${each}-tls` } })), ...spec });
const targetOf = (name, config = calling(name), more = {}) => ({
  ...configuration(undefined, [config], more),
  metadata: { name, annotations: { 'cert-manager.io/inject-ca-from': `hooks/${name}` } },
});
const setFor = (byName) => ({ given: (name) => byName[name] ?? {} });
const namesOfService = (name) => [name, `${name}.hooks`, `${name}.hooks.svc`, `${name}.hooks.svc.cluster.local`];

/** The Secrets of each release, without "-tls". */
const groupsIn = (...args) =>
  plan(...args).releases.map(({ values }) =>
    [values, ...(values.additionalCertificates ?? [])].map(({ secret }) => secret.name.replace(/-tls$/, '')).join(' '),
  );

const WEBHOOK = [issuer(), named('webhook'), targetOf('webhook'), service('webhook')];
const KUBEBUILDER = [...WEBHOOK, named('metrics'), mounting('webhook', ['webhook', 'metrics'])];

describe('self-signed Certificates', () => {
  test('of one Issuer and one workload share a runner, also one that nothing uses', () => {
    assert.deepEqual(groupsIn(KUBEBUILDER), ['webhook metrics']);
    const placeholder = named('metrics', { dnsNames: ['SERVICE_NAME.SERVICE_NAMESPACE.svc'] });
    assert.deepEqual(groupsIn([placeholder, ...WEBHOOK, mounting('webhook', ['webhook'])]), ['webhook metrics']);
  });

  test('keep their own otherwise', () => {
    const pods = mounting('webhook', ['webhook']);
    const store = {
      apiVersion: 'example.com/v1',
      kind: 'Store',
      metadata: { name: 'a' },
      spec: { secretName: 'b-tls' },
    };
    for (const [why, objects] of Object.entries({
      'another workload': [named('b'), pods, mounting('b', ['b'])],
      'no workload': [named('b')],
      'another Issuer': [
        issuer('other'),
        named('b', { issuerRef: { name: 'other' } }),
        mounting('webhook', ['webhook', 'b']),
      ],
      'a server that is not in the input': [named('b'), targetOf('b'), pods],
      'a custom resource': [named('b'), store, pods],
      'two called ports of one Service': [
        named('b', { dnsNames: ['webhook.hooks.svc'] }),
        targetOf('b', calling('webhook')),
        mounting('webhook', ['webhook', 'b']),
      ],
    }))
      assert.deepEqual(groupsIn([...WEBHOOK, ...objects]), ['webhook', 'b'], why);
  });

  test('part when one is given another issuer, or a value for the runner that the first lacks', () => {
    const apart = [
      { issuer: { type: 'provided' } },
      { issuer: { type: 'ca', secretName: 'mine' } },
      { enabled: false },
    ];
    for (const webhook of apart) assert.deepEqual(groupsIn(KUBEBUILDER, setFor({ webhook })), ['webhook', 'metrics']);
    const values = { cronJob: { schedule: '0 1 * * *' } };
    const { releases } = plan(KUBEBUILDER, setFor({ metrics: values }));
    assert.deepEqual(
      releases.map(({ values }) => values.cronJob),
      [undefined, values.cronJob],
    );

    const rotation = { certificate: 'once' };
    for (const byName of [{ webhook: values }, { webhook: values, metrics: values }, { metrics: { rotation } }])
      assert.deepEqual(groupsIn(KUBEBUILDER, setFor(byName)), ['webhook metrics']);
    assert.deepEqual(plan(KUBEBUILDER, setFor({ metrics: { rotation } })).values.rotation, rotation);
  });

  test('of a replaced issuer are grouped alike, with a warning only if they part', () => {
    const options = { replace: ['self'] };
    assert.deepEqual(plan(KUBEBUILDER.slice(1), options).reasons, []);
    assert.match(plan([...WEBHOOK.slice(1), named('b')], options).warnings, /shared the issuer self. Now neither/);
  });
});

describe('Certificates under one CA', () => {
  const client = underCa('client', { dnsNames: null, commonName: 'me', usages: ['client auth'], duration: '300h' });
  const server = [underCa('server'), service('server'), mounting('server', ['server'])];
  const pair = [...CA, client, ...server, mounting('client', ['client'])];

  test('share a runner, which waits for all of them to be gone', () => {
    const { values, releases } = plan(pair);
    assert.equal(releases.length, 1);
    assert.deepEqual(values.secret.certManagerCertificate.toSorted(), ['client', 'root', 'server']);
    assert.deepEqual([values.service, values.reload], [{ name: 'server' }, { restart: { deployments: ['server'] } }]);
    const key = { algorithm: 'rsa-2048', keyEncoding: 'pkcs1' };
    assert.deepEqual(values.additionalCertificates, [
      {
        secret: { name: 'client-tls', extraKeys: KEYS },
        certificate: {
          ...key,
          validity: '300h',
          renewBefore: '100h',
          subject: { commonName: 'me' },
          usages: ['client auth'],
        },
      },
    ]);
  });

  test('are led by the one that targets call, whatever their order and whichever others come and go', () => {
    const api = {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: targetOf('api').metadata,
      spec: calling('api'),
    };
    const ranked = [[underCa('z'), targetOf('z')], [underCa('api'), api], server, [client], [underCa('a-metrics')]];
    const names = ['z', 'api', 'server', 'client', 'a-metrics'];
    for (const index of names.keys())
      for (const objects of [ranked.slice(index), ranked.slice(index).reverse()])
        assert.deepEqual(groupsIn([...CA, ...objects.flat()]), [names.slice(index).join(' ')]);
    const targets = { crds: ['a.b'] };
    assert.deepEqual(groupsIn([...CA, underCa('a'), underCa('b')], setFor({ b: { targets } })), ['b a']);
  });

  test('give the runner the targets, URLs, labels and watch that any of them needs', () => {
    const closed = {
      rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
      objectSelector: { matchExpressions: [{ key: 'skip', operator: 'DoesNotExist' }] },
    };
    const held = targetOf('b', { url: 'https://b.example.com/' }, closed);
    const holder = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { file: toYaml(held) } };
    const { values } = plan([
      ...CA,
      underCa('a'),
      targetOf('a'),
      underCa('b', { dnsNames: ['b.example.com'] }),
      holder,
    ]);
    assert.deepEqual(
      [values.targets, values.podLabels, values.watch],
      [{ validatingWebhooks: ['a', 'b'], urls: ['https://b.example.com/'] }, { skip: 'true' }, { enabled: true }],
    );
  });

  test('keep every name where a Service goes to another, or the domains differ', () => {
    const twin = underCa('twin', { dnsNames: ['server.hooks.svc'] });
    const objects = [...CA, twin, underCa('server'), service('server'), mounting('server', ['server', 'twin'])];
    const called = plan([...objects, targetOf('server')]).values;
    const [item] = called.additionalCertificates;
    assert.deepEqual([called.service, item.service, item.reload], [{ name: 'server' }, undefined, undefined]);
    assert.deepEqual(item.certificate.dnsNames, namesOfService('server'));

    const uncalled = plan(objects).values;
    assert.deepEqual([uncalled.service, uncalled.certificate.dnsNames], [undefined, namesOfService('server')]);

    const corp = underCa('z', { dnsNames: ['z.hooks.svc', 'z.hooks.svc.corp'] });
    const [other] = plan([...CA, underCa('a'), targetOf('a'), corp, targetOf('z')]).values.additionalCertificates;
    assert.deepEqual([other.service, other.certificate.dnsNames], [{ name: 'z' }, ['z.hooks.svc.corp']]);
  });

  test('roll the workload of one with no Service only if that is asked for by its name', () => {
    const reload = { restart: { deployments: ['mine'] } };
    const reloadsWith = (options) => {
      const { values } = plan(pair, options);
      return [values.reload.restart.deployments, values.additionalCertificates[0].reload];
    };
    assert.deepEqual(reloadsWith({ given: () => ({ reload }) }), [['mine'], undefined]);
    assert.deepEqual(reloadsWith(setFor({ client: { reload } })), [['server'], reload]);
  });

  test("take a runner's value from any of them, but not two", () => {
    const overlap = (overlap) => ({ ca: { overlap } });
    assert.equal(plan(pair, setFor({ client: overlap('2h') })).values.ca.overlap, '2h');
    const twice = setFor({ client: overlap('2h'), server: overlap('3h') });
    refuses(pair, /different values for ca.overlap.* Give it only for server\.$/, twice);
  });

  test("are refused if they would part, until a CA of the user's signs them all", () => {
    const mine = { issuer: { type: 'ca', secretName: 'mine' } };
    refuses(pair, /same CA as .* different issuers.* --set issuer.type=ca/, setFor({ client: mine }));
    assert.deepEqual(groupsIn(pair, { given: () => mine }), ['server client']);

    const issuerRef = { kind: 'ClusterIssuer', name: 'ca' };
    const leaves = [named('a', { issuerRef }), named('b', { issuerRef }, { namespace: 'other' })];
    const spread = [...CA.slice(0, 2), { ...CA[2], kind: 'ClusterIssuer' }, ...leaves];
    refuses(spread, /same CA as .* only one namespace.* --set issuer.type=ca/);
    assert.deepEqual(groupsIn(spread, { given: () => mine }), ['a', 'b']);
  });
});

test("a shared runner's CA outlives its longest certificate, and it has hooks only if all can", () => {
  const annotations = { 'postrenderer.helm.sh/postrender-filename': 'a.yaml' };
  const objects = [
    ...WEBHOOK,
    named('b', { duration: '175200h' }, { annotations }),
    mounting('webhook', ['webhook', 'b']),
  ];
  const [release] = plan(objects).releases;
  assert.deepEqual([release.values.ca, release.usesHooks], [{ validity: '14600d' }, true]);
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'b-tls' } };
  assert.equal(plan([...objects, secret]).releases[0].usesHooks, false);
});

test('a Service is made up only for a target that needs one', () => {
  const wildcard = [issuer(), certificate({ dnsNames: ['*.hooks.svc'] })];
  assert.equal(plan(wildcard).values.service, undefined);
  const { values } = plan(wildcard, { given: () => ({ targets: { crds: ['a.b'] } }) });
  assert.match(values.service.name, /^serving-tls-[0-9a-f]{8}$/);
});

test('a Secret that the values would give to two runners is refused', () => {
  const given = () => ({ additionalCertificates: [{ secret: { name: 'more-tls' } }] });
  assert.deepEqual(groupsIn(KUBEBUILDER, { given }), ['webhook metrics more']);
  refuses([...WEBHOOK, named('b')], /both keep Secret hooks\/more-tls.* --set webhook:/, { given });
});
