// What Helm does with default values for an installer with few rights, and on an upgrade. No pod runs here.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { kubeconfigOf, untilAllowed } from '../support/accounts.ts';
import { VALIDATING } from '../support/api.ts';
import { CHART, HELM_ENV, HELMS } from '../support/charts.ts';
import { CAN_SERVE_POLICIES, startPolicyServer } from '../support/policies.ts';
import { attempt, run } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';
const READ = ['get', 'list', 'watch'];
const WITHOUT_POLICIES = ['--no-hooks', '--set=admissionPolicies.fill=false,admissionPolicies.guard=false'];
const ENV = { ...HELM_ENV, KUBECONFIG: sharedApi.kubeconfig, KUBECACHEDIR: HELM_ENV.HELM_CACHE_HOME };

function helmFor(program, { name, kubeconfig }) {
  return (verb, flags, runner = run) =>
    runner(program, [verb, name, CHART, '--namespace', name, '--kubeconfig', kubeconfig, ...flags], { env: HELM_ENV });
}

/** The admin of its namespace, who may manage what the chart needs but for policies, and has these verbs on those. */
async function installerWith(api, policyVerbs) {
  const subject = await Subject.create({ api, withTarget: false });
  const { name, objects } = subject;
  const roles = {
    Role: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    ClusterRole: [
      { apiGroups: [RBAC], resources: ['clusterroles', 'clusterrolebindings'], verbs: ['*'] },
      { apiGroups: [ADMISSION], resources: ['validatingwebhookconfigurations'], verbs: ['*'] },
      { apiGroups: [ADMISSION], resources: ['*'], verbs: policyVerbs },
    ],
  };
  await objects.create('ServiceAccount', 'installer');
  for (const [kind, rules] of Object.entries(roles)) {
    await objects.create(kind, name, { rules });
    await objects.create(`${kind}Binding`, name, {
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: 'ServiceAccount', namespace: name, name: 'installer' }],
    });
  }
  await untilAllowed(api, name, 'installer', { namespace: name, verb: 'list', resource: 'pods' });
  await untilAllowed(api, name, 'installer', { verb: 'create', group: RBAC, resource: 'clusterroles' });
  return { name, objects, kubeconfig: await kubeconfigOf(api, name, 'installer') };
}

async function wherePoliciesAreServed() {
  const { api, stop } = await startPolicyServer();
  after(stop);
  const CASES = [
    ['may only read policies', READ, /-rights-for-\w+-\w+" is forbidden/, 'fill=false,admissionPolicies.guard=false'],
    ['may not read every Secret', ['*'], /-rights-for-fill-.*paramKind/s, 'fill=false'],
  ];
  for (const program of HELMS) {
    for (const [what, verbs, error, cure] of CASES) {
      test(`${program}: an installer who ${what} fails before anything has changed, and has a way on`, async () => {
        const installer = await installerWith(api, verbs);
        const helm = helmFor(program, installer);
        assert.match((await helm('install', ['--timeout=30s'], attempt)).stderr, error);
        for (const kind of ['Job', 'ServiceAccount', 'ClusterRole', 'Deployment', 'ValidatingWebhookConfiguration'])
          assert.deepEqual(await installer.objects.list(kind, `app.kubernetes.io/instance=${installer.name}`), []);

        await helm('upgrade', ['--install', '--no-hooks', `--set=admissionPolicies.${cure}`]);
        assert.equal((await installer.objects.list('Deployment', 'app.kubernetes.io/component=watch')).length, 1);
      });
    }
  }
}

if (CAN_SERVE_POLICIES) describe('where policies are served', wherePoliciesAreServed);

test('helm4: an upgrade passes after the configuration was deleted, and its manifest applied with kubectl', async () => {
  const subject = await Subject.create({ withTarget: false });
  const helm = helmFor('helm4', subject);
  await helm('install', WITHOUT_POLICIES);
  const { stdout: input } = await run('helm4', ['get', 'manifest', subject.name, '-n', subject.name], { env: ENV });
  const onlyIt = ['--selector=app.kubernetes.io/component=webhook', '--filename=-'];
  for (const verb of ['delete', 'apply']) await run('kubectl', [verb, ...onlyIt], { input, env: ENV });
  await helm('upgrade', [...WITHOUT_POLICIES, '--take-ownership']);
  const [{ webhooks }] = await subject.objects.list(VALIDATING, `app.kubernetes.io/instance=${subject.name}`);
  assert.equal(webhooks.length, 1);
});

for (const program of HELMS) {
  test(`${program}: an upgrade says how to mend a CronJob that a downscaler has left unable to start`, async () => {
    const subject = await Subject.create({ withTarget: false });
    const helm = helmFor(program, subject);
    await helm('install', WITHOUT_POLICIES);
    const [{ metadata }] = await subject.objects.list('CronJob');
    const downscale = (spec) => subject.objects.patch('CronJob', metadata.name, { spec }, 'downscaler');

    await downscale({ suspend: true, startingDeadlineSeconds: 0 });
    await helm('upgrade', WITHOUT_POLICIES);
    await downscale({ suspend: false });
    const { stderr } = await helm('upgrade', WITHOUT_POLICIES, attempt);
    assert.match(stderr, /startingDeadlineSeconds: 0, so it misses its runs/);
    await run('sh', ['-c', /Run: (.*)/.exec(stderr)[1]], { env: ENV });
    await helm('upgrade', WITHOUT_POLICIES);
    assert.equal((await subject.objects.get('CronJob', metadata.name)).spec.startingDeadlineSeconds, undefined);
  });
}
