// A command by hand must not lend the person's rights to whoever wrote a runner's flags or the record.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { untilAllowed } from '../support/accounts.ts';
import { kubeconfigText, listenOnLoopback } from '../support/api-server.ts';
import { decode, encode, VALIDATING } from '../support/api.ts';
import { toYaml } from '../support/convert.ts';
import { helmInstall, typed, valuesFor } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, MAIN, start, until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const RBAC = 'rbac.authorization.k8s.io';

async function grant({ objects }, kind, name, subject, rules) {
  await objects.create(kind, name, { rules });
  await objects.create(`${kind}Binding`, name, { roleRef: { apiGroup: RBAC, kind, name }, subjects: [subject] });
}

/** A release with a CA, whose account may keep its own two Secrets and its own target, and nothing else. */
async function newTeam() {
  const team = await Subject.create();
  const { name, api } = team;
  await team.reconcile();
  await team.objects.create('ServiceAccount', 'runner');
  const account = { kind: 'ServiceAccount', name: 'runner', namespace: name };
  const rule = (resourceNames, verbs) => [{ apiGroups: ['*'], resources: ['*'], resourceNames, verbs }];
  await grant(team, 'Role', 'runner', account, rule(['tls', 'tls-ca'], ['get', 'update']));
  await grant(team, 'ClusterRole', name, account, rule([name], ['get', 'patch']));
  await untilAllowed(api, name, 'runner', { verb: 'update', resource: 'secrets', namespace: name, name: 'tls' });
  await untilAllowed(api, name, 'runner', { verb: 'patch', resource: 'validatingwebhookconfigurations', name });
  return team;
}

/** Replaces the runner of release "demo". */
async function setRunner({ objects, name }, flags, kind = 'CronJob') {
  for (const each of ['CronJob', 'Deployment', 'Job'])
    if (await objects.get(each, 'demo')) await objects.delete(each, 'demo');
  const usual = ['--secret=tls', '--service=svc'].filter(
    (each) => !flags.some((flag) => flag.startsWith(each.slice(0, -3))),
  );
  const args = [
    kind === 'Deployment' ? 'watch' : 'reconcile',
    `--phase=${kind === 'Job' ? 'release' : 'routine'}`,
    '--settle=0s',
    `--validating-webhook=${name}`,
    ...usual,
    ...flags,
  ];
  const labels = { 'app.kubernetes.io/instance': 'demo', 'app.kubernetes.io/component': 'certificates' };
  const template = {
    metadata: { labels },
    spec: {
      serviceAccountName: 'runner',
      restartPolicy: kind === 'Deployment' ? 'Always' : 'Never',
      containers: [{ name: 'webhook-certs', image: 'none', args }],
    },
  };
  const spec = {
    CronJob: { schedule: '0 0 * * *', jobTemplate: { spec: { template } } },
    Deployment: { selector: { matchLabels: labels }, template },
    Job: { template },
  }[kind];
  await objects.create(kind, 'demo', { metadata: { labels }, spec });
}

async function editRecord(team, change) {
  const record = JSON.parse(decode((await team.caSecret()).data['state.json']));
  await team.patchSecret('tls-ca', { 'state.json': JSON.stringify({ ...record, ...change(record) }) });
}

/** Puts the other team's configuration and host into the record. */
const remember = (team, other) =>
  editRecord(team, ({ targets }) => ({
    targets: [...targets, { kind: 'validating', name: other.name }],
    urlHosts: [other.host],
  }));

const KINDS = ['Secret', 'Event', 'ConfigMap', 'ServiceAccount', 'CronJob', 'Deployment', 'Job'];
const stateOf = (subjects) =>
  Promise.all(subjects.flatMap((each) => [each.target(), ...KINDS.map((kind) => each.objects.list(kind))]));

/** Returns the log, after checking for exit code 2 and that nothing was written. */
async function refused([team, ...others], words, input?) {
  const before = await stateOf([team, ...others]);
  const { code, stderr } = await attempt(process.execPath, [MAIN, ...words, '-n', team.name], {
    input,
    env: { KUBECONFIG: team.kubeconfig },
  });
  assert.equal(code, 2, stderr);
  assert.deepEqual(await stateOf([team, ...others]), before);
  return stderr;
}

const flagsToAdd = (log) => /add: (.*?)"/.exec(log)[1].split(' ');
const aimAt = (other) => [`--validating-webhook=${other.name}`, `--dns-name=${other.host}`];

async function manifestsFor(team) {
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [team.host]);
  const data = encode({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
  return toYaml({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'tls' }, data });
}

test("no command carries a runner's flags to another team's configuration, unless they are typed", async () => {
  const [team, other] = [await newTeam(), await Subject.create()];
  const cause = new RegExp(
    `runner of \\w+ ${team.name}/demo may not get validatingwebhookconfigurations/${other.name}`,
  );
  for (const kind of ['Job', 'Deployment', 'CronJob']) {
    await setRunner(team, aimAt(other), kind);
    assert.match(await refused([team, other], ['reconcile', 'demo']), cause);
  }
  for (const words of [
    ['reconcile', 'demo', '--yes'],
    ['rotate', 'demo', '--ca'],
    ['watch', '--secret=tls', '--metrics-port=0'],
    ['unregister', '--secret=tls'],
  ])
    assert.match(await refused([team, other], words), cause);
  assert.match(await refused([team, other], ['leave', 'demo'], await manifestsFor(team)), cause);
  assert.match((await typed(team, ['reconcile', '-n', team.name, '--dry-run'])).log, cause);

  const flags = flagsToAdd(await refused([team, other], ['reconcile', 'demo']));
  assert.deepEqual(flags, [`--validating-webhook=${other.name}`]);
  await typed(team, ['reconcile', 'demo', '-n', team.name, ...flags]);
  assert.equal(await other.bundle(), await team.bundle());
});

test('each flag that leads to an object needs the right of the account', async () => {
  const [team, other] = [await newTeam(), await Subject.create()];
  // Its webhook, which has no server, would refuse the ConfigMap.
  await team.objects.patch(VALIDATING, team.name, [{ op: 'add', path: '/webhooks/0/failurePolicy', value: 'Ignore' }]);
  const planted = [{ kind: VALIDATING, metadata: { name: `${team.name}-new` }, webhooks: [team.webhook()] }];
  const data = { 'local.json': JSON.stringify(planted), 'remote.json': '[]' };
  await until('the API server to take that in', () => team.objects.create('ConfigMap', 'list', { data }));
  const mayUseList = [{ apiGroups: [''], resources: ['configmaps'], resourceNames: ['list'], verbs: ['*'] }];
  await grant(team, 'Role', 'list', { kind: 'ServiceAccount', name: 'runner', namespace: team.name }, mayUseList);
  await untilAllowed(team.api, team.name, 'runner', {
    verb: 'get',
    resource: 'configmaps',
    namespace: team.name,
    name: 'list',
  });
  for (const [flags, right] of [
    [['--secret=theirs'], 'get secrets/theirs'],
    [['--ca-secret=theirs'], 'get secrets/theirs'],
    [['--bundle-secret=theirs'], 'get secrets/theirs'],
    [['--summary-account=theirs'], 'get serviceaccounts/theirs'],
    [['--restart=deployment/theirs'], 'get deployments/theirs'],
    [['--nudge'], 'patch pods'],
    [['--crd=theirs.example.com'], 'get customresourcedefinitions/theirs.example.com'],
    [['--register-from=theirs'], 'get configmaps/theirs'],
    [['--register-from=list'], `get validatingwebhookconfigurations/${team.name}-new`],
    [[`--remote-kubeconfig-secret=${other.name}/admin`], `get secrets/admin in ${other.name}`],
    [['--remote-selector=a=b'], `list secrets in ${team.name}`],
    [['--remote-selector=a=b', '--remote-namespace-selector=c=d'], 'list secrets, list namespaces'],
  ]) {
    await setRunner(team, flags);
    const log = await refused([team], ['reconcile', 'demo']);
    assert.ok(log.includes(`may not ${right}`), log);
    assert.deepEqual(flagsToAdd(log).slice(0, flags.length), flags);
  }

  await setRunner(team, ['--bundle-secret=theirs']);
  assert.match(await refused([team], ['cleanup', '--secret=tls', '--yes']), /add: --bundle-secret=theirs/);
  await team.objects.delete('Secret', 'tls-ca');
  await setRunner(team, ['--issuer-secret=theirs']);
  assert.match(await refused([team], ['reconcile']), /add: --issuer-secret=theirs/);
});

test('the record is inherited too, also when it changes under a watch', async (t) => {
  const [team, other] = [await newTeam(), await Subject.create()];
  await setRunner(team, []);
  const { data } = await team.caSecret();
  for (const [change, flag] of [
    [{ targets: [{ kind: 'validating', name: other.name }] }, `--validating-webhook=${other.name}`],
    [{ targets: [{ kind: 'crd', name: 'a', cluster: 'b/c' }] }, '--remote-kubeconfig-secret=b/c'],
    [{ issuer: 'ca', issuerSecret: 'theirs' }, '--issuer-secret=theirs'],
    [{ bundleSecret: { name: 'theirs', inUse: true } }, '--bundle-secret=theirs'],
  ]) {
    await editRecord(team, () => change);
    assert.equal(flagsToAdd(await refused([team, other], ['reconcile']))[0], flag);
    await team.objects.patch('Secret', 'tls-ca', { data });
  }

  await team.setBundle('');
  const watch = start(process.execPath, [MAIN, 'watch', '-n', team.name, '--secret=tls', '--metrics-port=0', '--yes'], {
    env: { KUBECONFIG: team.kubeconfig },
  });
  t.after(() => watch.child.kill('SIGKILL'));
  await until('the repair', team.bundle);
  await remember(team, other);
  await until('the refusal', () => watch.stderr.includes(`add: --validating-webhook=${other.name}`));
  assert.equal(await other.bundle(), '');
});

test("without a runner, a remembered target must show that it is the release's", async () => {
  const [team, other] = [await Subject.create(), await Subject.create()];
  const [url, byUrl] = ['https://hook.example.com/', `${team.name}-url`];
  await team.addTarget({ name: byUrl, webhooks: [team.webhook('first', { url })] });
  await team.reconcile('--validating-webhook', byUrl, '--url', url);
  await other.reconcile();
  const bare = ['--secret=tls', '--service=svc', '--settle=0s'];
  await team.setBundle('');
  await typed(team, ['rotate', '--ca', '-n', team.name, ...bare]);
  const { webhooks } = await team.objects.get(VALIDATING, byUrl);
  assert.deepEqual(
    [(await team.trusted()).length, decode(webhooks[0].clientConfig.caBundle)],
    [2, await team.bundle()],
  );

  await remember(team, other);
  const asksFirst = new RegExp(`would inherit --validating-webhook=${other.name} .*only the record`);
  assert.match(await refused([team, other], ['reconcile', ...bare]), asksFirst);
  // Their certificate is public, and proves nothing without its key.
  await team.objects.patch('Secret', 'tls', { data: { 'tls.crt': (await other.secret()).data['tls.crt'] } });
  assert.match(await refused([team, other], ['reconcile', ...bare]), asksFirst);

  await editRecord(team, () => ({ targets: [{ kind: 'crd', name: 'a', cluster: `${other.name}/admin` }] }));
  assert.match(await refused([team, other], ['reconcile', ...bare]), /would inherit --remote-kubeconfig-secret=/);
});

test('a person who may not ask what the account can do confirms the flags, or types them', async () => {
  const team = await newTeam();
  const jo = `${team.name}-jo`;
  const apiGroups = ['', 'apps', 'batch', 'discovery.k8s.io', 'admissionregistration.k8s.io'];
  await grant(team, 'ClusterRole', jo, { kind: 'User', name: jo }, [{ apiGroups, resources: ['*'], verbs: ['*'] }]);
  await setRunner(team, []);
  const words = ['reconcile', 'demo', `--as=${jo}`];
  const inherited = ['--secret=tls', '--ca-secret=tls-ca', `--validating-webhook=${team.name}`];
  const onTerminal = (input) =>
    attempt(
      'script',
      ['--quiet', '--return', '--command', [process.execPath, MAIN, ...words, '-n', team.name].join(' '), '/dev/null'],
      { input, env: { KUBECONFIG: team.kubeconfig } },
    );
  await team.setBundle('');
  const log = await refused([team], words);
  assert.ok(log.includes(`would inherit ${inherited.join(' ')}, and you may not create SubjectAccessReviews`), log);
  const declined = await onTerminal('\n');
  assert.deepEqual([declined.code, declined.stdout.includes('[y/N]'), await team.bundle()], [2, true, '']);

  for (const repair of [
    () => onTerminal('y\n'),
    () => typed(team, [...words, '-n', team.name, '--yes']),
    () => typed(team, [...words, '-n', team.name, ...inherited]),
  ]) {
    await team.setBundle('');
    assert.equal((await repair()).code, 0);
    await team.verify();
  }
});

test('a command that reads uses no kubeconfig that the account may not read', async (t) => {
  const [team, other] = [await newTeam(), await Subject.create()];
  let calls = 0;
  const cluster = createServer((socket) => {
    calls++;
    socket.destroy();
  });
  t.after(() => cluster.close());
  const kubeconfig = kubeconfigText({ server: `https://127.0.0.1:${await listenOnLoopback(cluster)}` }, { token: 'a' });
  await other.addSecret('admin', { kubeconfig }, { metadata: { labels: { of: other.name } } });
  const named = `--remote-kubeconfig-secret=${other.name}/admin`;
  for (const flags of [[`--remote-selector=of=${other.name}`, '--remote-namespace-selector=!none'], [named]]) {
    await setRunner(team, [...flags, '--remote-validating-webhook=theirs']);
    for (const words of [['status'], ['check'], ['reconcile', '--dry-run']]) {
      const { output } = await attempt(process.execPath, [MAIN, ...words, '-n', team.name], {
        env: { KUBECONFIG: team.kubeconfig },
      });
      if (words[0] !== 'check') assert.match(output, /Your rights are not used to .* To use them, give --remote-/);
      assert.equal(calls, 0, output);
    }
  }
  await typed(team, ['status', '-n', team.name, named], 1);
  assert.notEqual(calls, 0);
});

test('a release that has lost its Role is reported by status, and repaired as the message says', async () => {
  const team = await Subject.create();
  await helmInstall(team, 'demo', valuesFor(team));
  await typed(team, ['reconcile', '-n', team.name]);
  for (const { metadata } of await team.objects.list('Role')) await team.objects.delete('Role', metadata.name);
  await team.setBundle('');
  await until('the authorizer', async () =>
    /cannot renew: .* may not get secrets\/tls/.test((await typed(team, ['status', '-n', team.name], 1)).stdout),
  );
  const log = await refused([team], ['reconcile', 'demo']);
  assert.match(log, /upgrade the release to restore them/);
  await typed(team, ['reconcile', 'demo', '-n', team.name, ...flagsToAdd(log)]);
  await team.verify();
});

test('an account that may not keep its own summary stops no run, and gets none', async () => {
  const team = await newTeam();
  await setRunner(team, ['--summary-account=runner']);
  await team.setBundle('');
  await typed(team, ['reconcile', '-n', team.name]);
  await team.verify();
  assert.equal((await team.objects.get('ServiceAccount', 'runner')).metadata.annotations, undefined);
});

test("leave spares another namespace's Role", async () => {
  const [team, other] = [await Subject.create(), await Subject.create()];
  await helmInstall(team, 'demo', valuesFor(team));
  await typed(team, ['reconcile', '-n', team.name]);
  await startLoopbackPod(team);
  const [role] = await team.objects.list('Role');
  const { name, labels } = role.metadata;
  await other.objects.create('Role', name, { metadata: { labels } });
  const { code, output } = await attempt(process.execPath, [MAIN, 'leave', 'demo', '-n', team.name], {
    input: await manifestsFor(team),
    env: { KUBECONFIG: team.kubeconfig },
  });
  assert.deepEqual([code, await team.objects.list('Role')], [0, []], output);
  assert.ok(await other.objects.get('Role', name));
});
