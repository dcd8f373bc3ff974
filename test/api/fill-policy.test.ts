import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { freePorts } from '../support/api-server.ts';
import { decode, encode, MUTATING, pathOf, VALIDATING } from '../support/api.ts';
import { CHART, HELM_ENV, HELMS } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { fingerprintsIn, makeCa, makeLeaf } from '../support/pki.ts';
import {
  apply,
  CAN_SERVE_POLICIES,
  FILL_VERSION,
  SERVES_FILL_BY_DEFAULT,
  isPolicy,
  pathTo,
  PolicyRelease,
  startPolicyServer,
} from '../support/policies.ts';
import { attempt, logLines, MAIN, until } from '../support/process.ts';
import { sharedApi } from '../support/subject.ts';

const CRD = 'CustomResourceDefinition';
const FILL = { admissionPolicies: { guard: false } };
const fillOf = async (release, options) => (await release.byHand(['status'], options)).report.admissionPolicies.fill;

function dryInstall(helm, api, settings) {
  const args = ['install', 'dry', CHART, '--dry-run=server', '--kubeconfig', api.kubeconfig, '--set', settings];
  return attempt(helm, args, { env: HELM_ENV });
}

function whereItIsNotServed() {
  test('where a policy is not served, auto leaves it out, and true says why it cannot be had', async () => {
    for (const helm of HELMS) {
      const auto = await dryInstall(helm, sharedApi, 'admissionPolicies.fill=auto,admissionPolicies.guard=auto');
      assert.equal(auto.code, 0, auto.output);
      assert.doesNotMatch(auto.stdout, /MutatingAdmissionPolicy|bundle-secret/);
      assert.equal(auto.stdout.includes('kind: ValidatingAdmissionPolicy'), CAN_SERVE_POLICIES);
      const forced = await dryInstall(helm, sharedApi, 'admissionPolicies.fill=true');
      assert.match(
        forced.stderr,
        /fill is true, but this cluster does not serve MutatingAdmissionPolicy.*auto or false/,
      );
    }
  });

  test('where the policy is not served, the runs work, and status says that it is not in effect', async () => {
    const release = await PolicyRelease.create(sharedApi);
    await release.applyRights();
    await release.runJob('-pre');
    await startLoopbackPod(release);
    assert.equal((await release.parameter()).data['ca.crt'], await release.bundle());
    assert.equal((await fillOf(release)).state, 'notInEffect');
  });
}

if (!SERVES_FILL_BY_DEFAULT) whereItIsNotServed();

async function whereItIsServed() {
  const { api, stop } = await startPolicyServer();
  after(stop);
  const dryRun = (object) => api.must('POST', `${pathOf(object.kind)}?dryRun=All`, object);
  const apiServiceOf = (group, spec) => ({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: `v1.${group}` },
    spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 100, ...spec },
  });

  const ours = await PolicyRelease.create(api, {
    ...FILL,
    service: { additionalNames: ['second'] },
    targets: { urls: ['https://Hook.example.test:8443/a', 'https://[2001:DB8:0::1]/a'] },
    certificate: { dnsNames: ['*.shared.test'] },
  });
  await ours.install();
  const { service } = ours;
  const bundle = await ours.bundle();

  test('auto renders it', async () => {
    for (const helm of HELMS) {
      const { output } = await dryInstall(helm, api, 'admissionPolicies.fill=auto');
      assert.ok(output.includes(`/${FILL_VERSION}\nkind: MutatingAdmissionPolicy\n`));
    }
  });

  test('the parameter holds the bundle and nothing else', async () => {
    assert.equal(fingerprintsIn(decode(bundle)).length, 1);
    assert.deepEqual((await ours.parameter()).data, { 'ca.crt': bundle });
  });

  test("a new configuration gets the bundle in our entries, and in no other's", async () => {
    const called = [
      { service },
      { service: { ...service, name: 'second', port: 8443 } },
      ...['hook.example.test', 'HOOK.example.test.:443', '[2001:db8::1]:9443', `svc.${ours.name}.svc`].map((host) => ({
        url: `https://${host}/b`,
      })),
    ];
    const others = [
      { service: { ...service, namespace: 'default' } },
      { service: { ...service, name: 'svc2' } },
      ...[
        'hook.example.test.other.test/',
        'my-hook.example.test/',
        'hookxexample.test/',
        'other.test/hook.example.test',
        '[2001:db8::10]/',
        'a.shared.test/',
        'svc/',
      ].map((rest) => ({ url: `https://${rest}` })),
    ];
    for (const kind of [VALIDATING, MUTATING]) {
      assert.deepEqual(await ours.bundlesFor([...others, ...called], { kind }), [
        ...others.map(() => undefined),
        ...called.map(() => bundle),
      ]);
    }
  });

  test('audit names us as the manager of a bundle that the policy wrote', async (t) => {
    await ours.objects.create(VALIDATING, 'filled', { webhooks: [ours.webhook('first')] });
    t.after(() => ours.objects.delete(VALIDATING, 'filled'));
    const env = { KUBECONFIG: api.kubeconfig };
    const { stdout } = await attempt(process.execPath, [MAIN, 'audit', 'filled', '--output=json'], { env });
    assert.equal(JSON.parse(stdout).entries[0].manager, 'webhook-certs');
  });

  test('in a named target, every name of the certificate counts, as it does for the Jobs', async () => {
    const hosts = ['a.shared.test', 'svc', 'a.b.shared.test', 'shared.test'];
    const added = hosts.map((host, index) => ours.webhook(`n${index}`, { url: `https://${host}/` }));
    const { webhooks } = await ours.objects.patch(VALIDATING, ours.name, {
      webhooks: [ours.webhook('first'), ...added],
    });
    assert.deepEqual(
      webhooks.map(({ clientConfig }) => clientConfig.caBundle),
      [bundle, bundle, bundle, undefined, undefined],
    );
    assert.deepEqual((await ours.runJob('-renew')).steps, []);
  });

  test('whatever holds no certificate is a placeholder, and whatever holds one stays', async () => {
    const { cert } = await makeCa();
    const empty = '-----BEGIN CERTIFICATE-----\nnone\n-----END CERTIFICATE-----\n';
    const placeholders = ['', 'Cg==', 'XG4=', 'IA==', ...['${CA_BUNDLE}', 'x'.repeat(900), empty].map(btoa)];
    const real = [cert, `\n${cert}`, `#\n${cert}`, `# \n${cert}`, cert.replaceAll('\n', '\r\n')].map(btoa);
    assert.deepEqual(await ours.bundlesFor([...placeholders, ...real].map((caBundle) => ({ service, caBundle }))), [
      ...placeholders.map(() => bundle),
      ...real,
    ]);
  });

  test('an object with an injector is left to it', async () => {
    const withAnnotation = (key, value) =>
      ours.bundlesFor([{ service }], { metadata: { annotations: { [key]: value } } });
    assert.deepEqual(await withAnnotation('cert-manager.io/inject-ca-from', 'a/b'), [undefined]);
    assert.deepEqual(await withAnnotation('cert-manager.io/inject-ca-from-secret', 'a/b'), [undefined]);
    assert.deepEqual(await withAnnotation('cert-manager.io/inject-apiserver-ca', 'true'), [undefined]);
    assert.deepEqual(await withAnnotation('service.beta.openshift.io/inject-cabundle', 'true'), [undefined]);
    assert.deepEqual(await withAnnotation('service.beta.openshift.io/inject-cabundle', 'false'), [bundle]);
    assert.deepEqual(await withAnnotation('cert-manager.io/inject-ca-from', 'none'), [bundle]);
  });

  test('CRDs and APIServices are filled, but only where they can have a bundle', async () => {
    const group = `${ours.name}.test`;
    const large = crdOf('things', group, { service, caBundle: 'Cg==' }, 'x'.repeat(250_000));
    // An API server that has just started may need some seconds to learn the schemas of these two kinds.
    const stored = await until('the schema of CRDs', () => dryRun(large));
    assert.equal(stored.spec.conversion.webhook.clientConfig.caBundle, bundle);
    assert.deepEqual(stored.spec.versions, large.spec.versions);
    assert.deepEqual((await dryRun(crdOf('plains', group))).spec.conversion, { strategy: 'None' });
    const filled = await until('the schema of APIServices', () => dryRun(apiServiceOf(group, { service })));
    assert.equal(filled.spec.caBundle, bundle);
    for (const spec of [{ service, insecureSkipTLSVerify: true }, {}, { service: { ...service, name: 'other' } }])
      assert.equal((await dryRun(apiServiceOf(group, spec))).spec.caBundle, undefined);

    const { metadata } = await apply(api, crdOf('things', group, { service }));
    const path = pathOf(CRD, '', metadata.name);
    await until('the API server to write its status', async () =>
      (await api.must('GET', path)).status.conditions?.some(({ type }) => type === 'Established'),
    );
    const wiped = await ours.objects.patch(CRD, metadata.name, [
      { op: 'remove', path: '/spec/conversion/webhook/clientConfig/caBundle' },
    ]);
    assert.equal(wiped.spec.conversion.webhook.clientConfig.caBundle, bundle);
    await api.must('PATCH', `${path}/status`, { status: { storedVersions: ['v1'] } }, 'application/merge-patch+json');
    await ours.objects.delete(CRD, metadata.name);
  });

  test('100 entries are filled, and a configuration with none is let through', async () => {
    const configs = Array.from({ length: 100 }, () => ({ url: 'https://[2001:db8::1]/', caBundle: 'Cg==' }));
    assert.deepEqual(await ours.bundlesFor(configs), Array(100).fill(bundle));
    await dryRun({ kind: VALIDATING, metadata: { name: 'empty' } });
  });

  test('a server-side apply owns no bundle that it left out, and can repeat a placeholder and drop an entry', async () => {
    const configuration = (...webhooks) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: MUTATING,
      metadata: { name: ours.name },
      webhooks,
    });
    const [bare, held] = [ours.webhook('bare'), ours.webhook('held', { service, caBundle: 'Cg==' })];
    const first = await apply(api, configuration(bare));
    assert.doesNotMatch(JSON.stringify(first.metadata.managedFields), /caBundle/);
    for (const webhooks of [[bare, held], [bare, held], [held]]) {
      const stored = await apply(api, configuration(...webhooks));
      assert.deepEqual(
        stored.webhooks.map(({ name, clientConfig }) => [name, clientConfig.caBundle]),
        webhooks.map(({ name }) => [name, bundle]),
      );
    }
  });

  test('a parameter that is missing, empty, wrong or huge blocks no write, and the next run mends it', async () => {
    const release = await (await PolicyRelease.create(api, FILL)).install();
    const { data } = await release.parameter();
    const damage = (value) => release.objects.patch('Secret', 'tls-policy-bundle', { data: { 'ca.crt': value } });
    for (const spoil of [
      () => release.objects.delete('Secret', 'tls-policy-bundle'),
      () => damage(null),
      () => damage(btoa('nonsense')),
    ]) {
      await spoil();
      await release.untilFilledWith(undefined);
      assert.deepEqual((await release.runJob('-renew')).steps, ['StoreBundle BundleDrift']);
      await release.untilFilledWith(data['ca.crt']);
    }
    const huge = btoa(decode(data['ca.crt']).repeat(100));
    await damage(huge);
    await release.untilFilledWith(huge);
    assert.deepEqual(await release.bundlesFor(Array(40).fill({ service: release.service })), Array(40).fill(undefined));
  });

  test('a run by hand that finds no flags puts a new CA there first, and takes a leaked one out', async () => {
    const release = await (await PolicyRelease.create(api, FILL)).install();
    const slice = { labels: { 'kubernetes.io/service-name': 'svc' } };
    await release.objects.create('EndpointSlice', 'svc', { metadata: slice, addressType: 'IPv4', endpoints: [] });
    const [old] = fingerprintsIn(decode(await release.bundle()));
    const { steps, stderr } = await release.byHand(['rotate', '--ca', '--leaked', '--settle=1s']);
    assert.deepEqual(
      steps.map((step) => step.split(' ')[0]).filter((action, index, all) => action !== all[index - 1]),
      ['StoreTrust', 'StoreBundle', 'PatchBundle', 'StoreTrust', 'Issue', 'StoreTrust', 'StoreBundle', 'PatchBundle'],
    );
    const timeOf = (action) => Date.parse(logLines(stderr).find((line) => line.action === action).time);
    assert.ok(timeOf('Issue') - timeOf('StoreBundle') >= 1000);
    const [current, ...more] = fingerprintsIn(decode(await release.bundle()));
    assert.deepEqual([current === old, more], [false, []]);
    await release.untilFilledWith(await release.bundle());
  });

  test("the user's CA and certificate reach it too, and the CA is not published before", async () => {
    const [first, second] = [await makeCa(), await makeCa()];
    const release = await PolicyRelease.create(api, { ...FILL, issuer: { type: 'ca', secretName: 'company' } });
    const company = encode({ 'tls.crt': first.cert, 'tls.key': first.key });
    await release.objects.create('Secret', 'company', { data: company });
    await release.objects.patch(VALIDATING, release.name, [
      { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa(first.cert) },
    ]);
    await release.applyRights();
    const { steps } = await release.runJob('-pre');
    assert.deepEqual(steps.slice(-3), ['StoreBundle BundleDrift', 'StoreTrust Published', 'Issue Missing']);
    assert.equal(decode((await release.parameter()).data['ca.crt']), first.cert);

    const leaf = await makeLeaf(second, [`svc.${release.name}.svc`]);
    const data = encode({ 'tls.crt': leaf.cert, 'tls.key': leaf.key, 'ca.crt': second.cert });
    await release.objects.patch('Secret', 'tls', { data });
    await release.render({ ...FILL, issuer: { type: 'provided' } });
    await release.install();
    assert.ok(decode((await release.parameter()).data['ca.crt']).includes(second.cert));
  });

  test('without hooks, watch makes the parameter and brings it back', async (t) => {
    const release = await PolicyRelease.create(api, { ...FILL, hooks: { enabled: false } });
    await release.applyRights();
    const args = release.podOf('-watch').containers[0].args.filter((arg) => !arg.startsWith('--metrics-port'));
    const [port] = await freePorts(1);
    const watch = release.start([...args, `--metrics-port=${port}`], await release.accountOf('-watch'));
    t.after(() => watch.child.kill() && watch.done);
    await until('the certificate', () => release.objects.get('Secret', 'tls'));
    await release.objects.delete('Secret', 'tls-policy-bundle');
    assert.equal((await until('the parameter', release.parameter)).data['ca.crt'], await release.bundle());
  });

  test('a revision without the policy leaves the parameter alone, and the next one with it catches up', async () => {
    const release = await (await PolicyRelease.create(api, FILL)).install();
    const before = await release.parameter();
    for (const policy of release.rendered.filter(isPolicy)) await api.must('DELETE', pathTo(policy));
    await release.render({ admissionPolicies: { fill: false, guard: false }, rotation: { ca: '1' } });
    await release.install();
    await release.runJob('-post');
    await release.byHand(['rotate', '--ca', '--settle=0s']);
    assert.deepEqual(await release.parameter(), before);
    await startLoopbackPod(release);
    assert.equal((await fillOf(release)).state, 'off');

    await release.render({ ...FILL, secret: { deleteOnUninstall: true } });
    await release.install();
    await release.runJob('-post');
    assert.equal(fingerprintsIn(decode(await release.bundle())).length, 3);
    await release.untilFilledWith(await release.bundle());
    assert.equal((await fillOf(release)).state, 'inEffect');
    assert.deepEqual((await release.runJob('-cleanup')).report.deleted, ['tls', 'tls-policy-bundle', 'tls-ca']);
  });

  test("a Secret of that name that is the user's stops the run, and survives clean-up", async () => {
    const release = await PolicyRelease.create(api, { ...FILL, secret: { deleteOnUninstall: true } });
    const theirs = await release.objects.create('Secret', 'tls-policy-bundle', { data: encode({ 'ca.crt': 'mine' }) });
    await release.applyRights();
    assert.match((await release.runJob('-pre', { code: 2 })).stderr, /is not a bundle Secret of webhook-certs/);
    await release.runJob('-cleanup');
    assert.deepEqual(
      (await release.objects.list('Secret')).map(({ metadata }) => metadata.resourceVersion),
      [theirs.metadata.resourceVersion],
    );
  });

  test('status tells by a dry run, or else by reading, or says that it cannot', async () => {
    const release = await (await PolicyRelease.create(api, FILL)).install();
    await release.apply(({ kind }) => kind === 'CronJob');
    await startLoopbackPod(release);
    const before = await release.objects.get(VALIDATING, release.name);
    const text = await release.start(['status', `--namespace=${release.name}`, '--secret=tls'], api).done;
    assert.match(text.stdout, /^fill +in effect +In a dry run/m);
    assert.deepEqual(await release.objects.get(VALIDATING, release.name), before);

    await release.objects.create('ServiceAccount', 'viewer');
    const as = await release.connectAs('viewer');
    const subjects = [{ kind: 'ServiceAccount', name: 'viewer', namespace: release.name }];
    async function grant(name, resources, resourceNames?) {
      const metadata = { name: `${release.name}-${name}` };
      const rules = [{ apiGroups: ['*'], verbs: ['get', 'list'], resources, resourceNames }];
      await release.objects.create('ClusterRole', metadata.name, { rules });
      const roleRef = { kind: 'ClusterRole', ...metadata };
      await release.objects.create('ClusterRoleBinding', metadata.name, { roleRef, subjects });
    }
    await grant('view', ['validatingwebhookconfigurations', 'endpointslices', 'services', 'cronjobs']);
    await grant('two', ['secrets'], ['tls', 'tls-ca']);
    assert.equal((await fillOf(release, { as, code: 1 })).state, 'unknown');
    const held = await release.byHand(['rotate', '--ca', '--yes'], { as, code: 1 });
    assert.match(held.stderr, /may not/);
    await grant('third', ['secrets'], ['tls-policy-bundle']);
    assert.equal((await fillOf(release, { as })).state, 'unknown');
    await grant('policies', ['mutatingadmissionpolicies', 'mutatingadmissionpolicybindings']);
    assert.partialDeepStrictEqual(await fillOf(release, { as }), { state: 'inEffect' });

    await api.must('DELETE', pathTo(release.rendered.find(({ kind }) => kind === 'MutatingAdmissionPolicyBinding')));
    await release.untilFilledWith(undefined);
    for (const each of [api, as]) {
      const { report } = await release.byHand(['status'], { as: each, code: 1 });
      assert.equal(report.admissionPolicies.fill.state, 'notInEffect');
      assert.ok(report.findings.some(({ reason }) => reason === 'PolicyNotInEffect'));
    }
  });
}

if (CAN_SERVE_POLICIES) describe('where it is served', whereItIsServed);
