// Helm and the Jobs' own command lines, against an API server with the rules of a managed cluster. No pod runs here.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { kubeconfigOf, untilAllowed } from '../support/accounts.ts';
import { startApiServer } from '../support/api-server.ts';
import { pathOf, VALIDATING } from '../support/api.ts';
import { CHART, CONFIG_MAP_RULES, HELM_ENV, JOBS_ONLY, ofKind, podOf, render, valuesFlags } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, logLines, MAIN, run, until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const hasPolicies = Number((await sharedApi.must('GET', '/version')).minor) >= 30;
const POLICY_VERSION = hasPolicies ? 'v1' : 'v1beta1';
const server = await startApiServer({
  flags: {
    'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    ...(!hasPolicies && {
      'feature-gates': 'ValidatingAdmissionPolicy=true',
      'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
    }),
  },
});
after(server.stop);
const { api } = server;

const RBAC = 'rbac.authorization.k8s.io';
const VALUES = {
  ...JOBS_ONLY,
  fullnameOverride: 'certs',
  service: { name: 'svc' },
  secret: { name: 'tls' },
  ca: { settle: '0s' },
  jobs: { linger: '0s' },
  reload: { probe: false },
  webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES, objectSelector: { matchLabels: { never: 'set' } } }],
};
const REGISTERING = { webhookConfiguration: { registerAfterReady: true } };

async function releaseWith(helmProgram, values = {}) {
  const subject = await Subject.create({ api, withTarget: false });
  const { name, objects } = subject;
  const helm = (verb, more = {}, runner = run) =>
    runner(helmProgram, [verb, name, CHART, '--namespace', name, '--no-hooks', ...valuesFlags(VALUES, values, more)], {
      env: { ...HELM_ENV, KUBECONFIG: subject.kubeconfig },
    });
  /** The release Job's command line in another phase, with the release's own account. */
  async function job(phase, { code = 0, flags = [], namespace = name } = {}) {
    const { args } = podOf(await objects.get('Job', 'certs-release')).spec.containers[0];
    await untilAllowed(api, name, 'certs', { namespace: name, verb: 'create', resource: 'events' });
    const replaced = ['--phase', '--namespace', ...flags.map((flag) => flag.split('=')[0])];
    const kept = args.filter((arg) => !replaced.includes(arg.split('=')[0]));
    const result = await attempt(
      process.execPath,
      [MAIN, ...kept, ...flags, `--phase=${phase}`, `--namespace=${namespace}`],
      {
        env: { KUBECONFIG: await kubeconfigOf(api, name, 'certs') },
      },
    );
    assert.equal(result.code, code, result.output);
    return logLines(result.stderr).at(-1).message;
  }
  const configurations = () => objects.list(VALIDATING, `app.kubernetes.io/instance=${name}`);
  return Object.assign(subject, { helm, job, configurations });
}

/** Does what a message says after "Run:". */
const follow = (message) =>
  run('sh', ['-c', message.split('Run: ')[1]], {
    env: { KUBECONFIG: api.kubeconfig, KUBECACHEDIR: HELM_ENV.HELM_CACHE_HOME },
  });

test("a platform's addition to a selector does not make Helm 4 conflict, and an edit by hand still does", async () => {
  const release = await releaseWith('helm4');
  await release.helm('install');
  await release.job('release');
  const [{ metadata }] = await release.configurations();
  const exempt = (manager) => {
    const value = { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] };
    const patch = [{ op: 'add', path: '/webhooks/0/namespaceSelector/matchExpressions/-', value }];
    return release.objects.patch(VALIDATING, metadata.name, patch, manager);
  };
  const conflict = async () => (await release.helm('upgrade', {}, attempt)).stderr;

  const { webhooks } = await exempt('admissionsenforcer');
  assert.match(await conflict(), /conflict with "admissionsenforcer"/);
  await release.job('pre');
  assert.deepEqual((await release.configurations())[0].webhooks, webhooks);
  await release.helm('upgrade');

  await exempt('kubectl-edit');
  await release.job('pre');
  assert.match(await conflict(), /conflict with "kubectl-edit"/);
});

test("a namespace's admin installs; a Certificate may be read only while the Secret names it", async () => {
  const release = await releaseWith('helm3');
  const { name, objects } = release;
  await objects.create('ServiceAccount', 'installer');
  const bind = (kind, role) =>
    objects.create(kind, role, {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', namespace: name, name: 'installer' }],
    });
  // The role `admin` is these three, put together by a controller that does not run here.
  for (const part of ['admin', 'edit', 'view']) await bind('RoleBinding', `system:aggregate-to-${part}`);
  const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
  const rules = [
    { apiGroups: [RBAC], resources: ['clusterroles', 'clusterrolebindings'], verbs },
    {
      apiGroups: ['admissionregistration.k8s.io'],
      resources: ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'],
      verbs,
    },
  ];
  await objects.create('ClusterRole', name, { rules });
  await bind('ClusterRoleBinding', name);
  await untilAllowed(api, name, 'installer', { verb: 'create', group: RBAC, resource: 'clusterroles' });
  await untilAllowed(api, name, 'installer', { namespace: name, verb: 'list', resource: 'pods' });
  await objects.create('ServiceAccount', 'default');

  // Without cert-manager's API there is no Certificate to ask about.
  const former = async () => {
    const other = await releaseWith('helm4');
    const ca = await makeCa();
    const { cert, key } = await makeLeaf(ca, [other.host]);
    const metadata = { annotations: { 'cert-manager.io/certificate-name': 'tls' } };
    await other.addSecret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }, { metadata });
    await other.helm('install');
    await other.job('release');
    return (await other.objects.list('Role'))[0].rules;
  };
  const certificates = (rules) => rules.filter(({ resources }) => resources.includes('certificates'));
  assert.deepEqual(certificates(await former()), []);

  const crd = crdOf('certificates', 'cert-manager.io');
  await objects.create('CustomResourceDefinition', crd.metadata.name, { spec: { ...crd.spec, scope: 'Namespaced' } });
  await until('the CRD', async () =>
    (await run('kubectl', ['--kubeconfig', api.kubeconfig, 'get', '--raw', '/apis'])).stdout.includes(
      'cert-manager.io/v1',
    ),
  );
  assert.partialDeepStrictEqual(certificates(await former()), [{ resourceNames: ['tls'] }]);

  release.kubeconfig = await kubeconfigOf(api, name, 'installer');
  await release.helm('install', { ...REGISTERING, admissionPolicies: { guard: false } });
  assert.deepEqual(certificates((await objects.list('Role'))[0].rules), []);
});

test('an owned Secret is renewed, and the step that frees it is named', async () => {
  const release = await releaseWith('helm3');
  await release.helm('install');
  await release.job('release');
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'operator', uid: '1' }];
  await release.objects.patch('Secret', 'tls', { metadata: { ownerReferences } });
  const before = await release.certificate();
  const message = await release.job('post', { code: 2, flags: ['--cert-rotation-token=again'] });
  assert.notEqual((await release.certificate()).fingerprint256, before.fingerprint256);
  assert.match(message, /has an owner/);
  await follow(message);
  await release.job('post');
});

test('the Jobs may give a configuration its owner, and it is not lost when registerAfterReady goes off', async () => {
  const release = await releaseWith('helm3', REGISTERING);
  await release.helm('install');
  await release.showReadyPod();
  await release.job('release');
  const [configuration, owner] = await release.configurations();
  assert.partialDeepStrictEqual(configuration.metadata.ownerReferences, [{ uid: owner.metadata.uid }]);

  const off = { webhookConfiguration: { registerAfterReady: false } };
  const hookless = await release.helm('upgrade', { ...off, hooks: { enabled: false } }, attempt);
  assert.match(hookless.stderr, /Switch that off in an upgrade of its own first/);

  // As that upgrade's pre hook, whose role does not let it delete the configuration.
  const preHook = await render([VALUES, off], { release: release.name, namespace: release.name });
  const [role] = await release.objects.list('ClusterRole', `app.kubernetes.io/instance=${release.name}`);
  await release.objects.patch('ClusterRole', role.metadata.name, { rules: ofKind(preHook, 'ClusterRole')[0].rules });
  const { args } = podOf(ofKind(preHook, 'Job').find(({ metadata }) => metadata.name.includes('-pre-'))).spec
    .containers[0];
  const env = { KUBECONFIG: await kubeconfigOf(api, release.name, 'certs') };
  const mayDelete = ['auth', 'can-i', 'delete', `validatingwebhookconfigurations/${configuration.metadata.name}`];
  await until('the new role', async () =>
    (
      await attempt('kubectl', mayDelete, { env: { ...env, KUBECACHEDIR: HELM_ENV.HELM_CACHE_HOME } })
    ).stdout.startsWith('no'),
  );
  const { code, stderr } = await attempt(process.execPath, [MAIN, ...args], { env });
  assert.equal(code, 2, stderr);
  await follow(logLines(stderr).at(-1).message);
  await run(process.execPath, [MAIN, ...args], { env });
  assert.equal((await release.configurations())[0].metadata.ownerReferences, undefined);
});

test('a Job that was moved to another namespace says so, in an Event where it runs', async () => {
  const release = await releaseWith('helm3');
  await release.helm('install');
  const cause = new RegExp(
    `runs in namespace ${release.name}, but was rendered for elsewhere.*--namespace ${release.name}`,
  );
  assert.match(await release.job('pre', { code: 2, namespace: 'elsewhere' }), cause);
  assert.match((await release.objects.list('Event'))[0].message, cause);
});

for (const helm of ['helm3', 'helm4']) {
  test(`${helm}: upgrade --no-hooks with a changed value passes once the release Job is deleted`, async () => {
    const release = await releaseWith(helm);
    const changed = { certificate: { validity: '90d' } };
    await release.helm('install');
    assert.match((await release.helm('upgrade', changed, attempt)).stderr, /field is immutable/);
    await release.objects.delete('Job', 'certs-release');
    await release.helm('upgrade', changed);
    const { args } = podOf(await release.objects.get('Job', 'certs-release')).spec.containers[0];
    assert.ok(args.includes('--cert-validity=90d'));
  });
}

const bundleOf = async (subject, name) =>
  (await subject.objects.get(VALIDATING, name)).webhooks[0].clientConfig.caBundle;

/** A policy that denies every update of the subject's own target. */
async function freezeTarget(t, subject, reason) {
  const { name } = subject;
  const rule = {
    apiGroups: ['admissionregistration.k8s.io'],
    apiVersions: ['v1'],
    operations: ['UPDATE'],
    resources: ['validatingwebhookconfigurations'],
    resourceNames: [name],
  };
  const specs = {
    validatingadmissionpolicies: {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: 'false', message: 'frozen until Monday', reason }],
    },
    validatingadmissionpolicybindings: { policyName: name, validationActions: ['Deny'] },
  };
  for (const [resource, spec] of Object.entries(specs)) {
    const path = `/apis/admissionregistration.k8s.io/${POLICY_VERSION}/${resource}`;
    await api.must('POST', path, { metadata: { name }, spec });
    t.after(() => api.must('DELETE', `${path}/${name}`));
  }
  const tryUpdate = async () => api.send('PUT', `${pathOf(VALIDATING, '', name)}?dryRun=All`, await subject.target());
  await until('the policy', async () => (await tryUpdate()).status >= 400);
}

for (const [reason, status] of Object.entries({ Invalid: 422, Forbidden: 403, RequestEntityTooLarge: 413 })) {
  test(`a policy that denies a target with ${status} is reported once, and holds up no other target`, async (t) => {
    const subject = await Subject.create({ api });
    const second = `${subject.name}-second`;
    await subject.addTarget({ name: second });
    await freezeTarget(t, subject, reason);
    const proxy = await startProxy(t, api, server.serving);
    const flags = ['--validating-webhook', second, '--kubeconfig', proxy.kubeconfig];
    const { report } = await subject.run('reconcile', flags, { code: 1 });
    const denials = report.findings.filter(({ message }) => message.includes('frozen until Monday'));
    assert.deepEqual(
      denials.map(({ reason }) => reason),
      ['Denied'],
    );
    assert.equal(proxy.requests.filter(({ isWrite, path }) => isWrite && path.endsWith(`/${subject.name}`)).length, 1);
    assert.ok(await bundleOf(subject, second));
    assert.equal((await subject.objects.list('Event')).filter(({ reason }) => reason === 'Denied').length, 1);
  });
}
