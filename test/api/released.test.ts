// A released program and the working tree's, each in the same situations. The release's answers are the expected ones.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { freePorts } from '../support/api-server.ts';
import { VALIDATING } from '../support/api.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { logLines, until } from '../support/process.ts';
import { assertKeeps, fieldsOf, flagsOf, LAST_RELEASE, startOn, WORKING_TREE } from '../support/released.ts';
import { Subject } from '../support/subject.ts';

/** `say` runs the program under test, and records its answer. */
const SITUATIONS = {
  'the life of a release': async (subject, say) => {
    await subject.showNoPods();
    for (const command of ['status', 'check', 'reconcile --dry-run', 'reconcile', 'reconcile', 'check'])
      await say(command);
    await subject.objects.delete('EndpointSlice', 'svc');
    await startLoopbackPod(subject);
    for (const command of ['status', 'check']) await say(command);
    for (const command of ['rotate --dry-run', 'rotate', 'rotate --ca', 'status', 'rotate --ca --leaked'])
      await say(command);
    await subject.setBundle('');
    for (const command of ['status', 'check', 'reconcile', 'cleanup --dry-run', 'cleanup']) await say(command);
  },

  'a server that is called by URL': async (subject, say, t) => {
    const webhook = await subject.startWebhook(t);
    await subject.objects.patch(VALIDATING, subject.name, {
      webhooks: [subject.webhook('first', { url: webhook.url })],
    });
    subject.targetFlags.push('--url', webhook.url);
    await say('reconcile');
    await webhook.reload();
    for (const command of ['check', 'status']) await say(command);
  },

  'targets that are missing, foreign or injected by another tool': async (subject, say) => {
    await say('reconcile');
    await say('reconcile --mutating-webhook absent');
    await say('status --mutating-webhook absent');
    const foreign = subject.webhook('first', { service: { namespace: 'elsewhere', name: 'other' } });
    await subject.addTarget({ name: `${subject.name}-foreign`, webhooks: [foreign] });
    await say(`reconcile --validating-webhook ${subject.name}-foreign`);
    const metadata = { annotations: { 'cert-manager.io/inject-ca-from': `${subject.name}/serving-cert` } };
    await subject.addTarget({ name: `${subject.name}-injected`, metadata });
    await say(`reconcile --validating-webhook ${subject.name}-injected`);
  },

  "the user's own material": async (subject, say) => {
    await say('reconcile --provided');
    await say('reconcile --issuer-secret company');
    const ca = await makeCa();
    const leaf = await makeLeaf(ca, ['other.example.com']);
    await subject.addSecret('tls', { 'tls.crt': leaf.cert, 'tls.key': leaf.key, 'ca.crt': ca.cert });
    await say('reconcile --provided');
    const good = await makeLeaf(ca, [subject.host]);
    await subject.patchSecret('tls', { 'tls.crt': good.cert, 'tls.key': good.key });
    await startLoopbackPod(subject);
    for (const command of ['reconcile --provided', 'status --provided', 'rotate --provided']) await say(command);
  },

  'adoption, and damage': async (subject, say) => {
    const ca = await makeCa();
    const { cert, key } = await makeLeaf(ca, [subject.host]);
    await subject.addSecret('tls', { ca: ca.cert, cert, key });
    await say('reconcile');
    await subject.patchSecret('tls-ca', { 'state.json': '{' });
    await say('reconcile');
    await subject.patchSecret('tls', { key: ca.key });
    await say('reconcile');
    await subject.objects.patch('Secret', 'tls-ca', {
      metadata: { annotations: { 'webhook-certs/format-version': '999' } },
    });
    await say('reconcile');
  },

  registration: async (subject, say) => {
    const name = `${subject.name}-registered`;
    const configuration = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: VALIDATING,
      metadata: { name },
      webhooks: [subject.webhook()],
    };
    // The closed webhook would refuse the ConfigMap.
    await subject.objects.delete(VALIDATING, subject.name);
    subject.targetFlags = [];
    const data = { 'local.json': JSON.stringify([configuration]), 'remote.json': '[]' };
    await until('the ConfigMap', () => subject.objects.create('ConfigMap', 'wanted', { data }));
    await subject.showReadyPod();
    for (const command of ['reconcile', 'unregister --dry-run', 'unregister'])
      await say(`${command} --register-from wanted --no-probe-pods`);
  },

  'wrong input': async (subject, say) => {
    for (const command of [
      'nonsense',
      'reconcile --nonsense',
      'reconcile --overlap soon',
      'reconcile --dry-run=yes',
      'status --kubeconfig /absent',
    ])
      await say(command);
  },
};

async function answersOf(version, situation, t) {
  const subject = await Subject.create();
  const answers = [];
  const say = async (line) => {
    const [command, ...flags] = line.split(' ');
    const asJson = ['--output', 'json', '--log-format', 'json'];
    const { code, stdout, stderr } = await startOn(version, subject, command, [...asJson, ...flags]).done;
    const logged = logLines(stderr).flatMap((entry) => Object.keys(entry).map((key) => `log.${key}`));
    answers.push({ line, code, stderr, fields: [...(stdout ? fieldsOf(JSON.parse(stdout)) : []), ...logged] });
  };
  await situation(subject, say, t);
  return answers;
}

/** For each flag that has no default or choice to try it with. Nothing that they name exists. */
const SAMPLES = {
  'replaced-certificate': 'old',
  'ca-secret': 'other-ca',
  'mutating-webhook': 'absent',
  crd: 'absents.example.com',
  'api-service': 'v1.absent.example.com',
  url: 'https://127.0.0.1:1/path',
  'dns-name': 'alias.example.com',
  'ip-address': '192.0.2.1',
  'extra-certificate-key': 'a.crt',
  'extra-private-key-key': 'a.key',
  'extra-ca-key': 'a-ca.crt',
  'cert-rotation-token': 'one',
  'ca-rotation-token': 'two',
  'reload-grace': '1s',
  restart: 'deployment/absent',
  'remote-kubeconfig-secret': 'absent',
  'remote-selector': 'role=absent',
  'remote-namespace-selector': 'role=absent',
  'remote-validating-webhook': 'absent',
  'remote-mutating-webhook': 'absent',
  'remote-crd': 'absents.example.com',
  'register-from': 'absent',
  'delete-job': 'absent',
  context: 'test',
  as: 'someone',
  'as-group': 'system:masters',
  'additional-service': 'other',
  'bundle-secret': 'other-bundle',
  'summary-account': 'absent',
  'secret-label': 'team=a',
  'secret-annotation': 'note=a',
  subject: 'O=a',
  renewal: '@daily',
  'target-idle': '1s',
  'restored-certificate': 'YQ==',
};
/** `startOn` gives the first five, and the next three only print. --distrust needs a live CA. The last excludes other flags, and is a situation. */
const GIVEN_ELSEWHERE = [
  'namespace',
  'service',
  'secret',
  'validating-webhook',
  'settle',
  'help',
  'version',
  'show-hidden',
  'distrust',
  'issuer-secret',
];

describe(`the answers of ${LAST_RELEASE.name}`, () => {
  for (const [name, situation] of Object.entries(SITUATIONS)) {
    test(`the same exit codes, and every JSON field: ${name}`, async (t) => {
      const [before, after] = await Promise.all(
        [LAST_RELEASE, WORKING_TREE].map((each) => answersOf(each, situation, t)),
      );
      before.forEach(({ line, code, fields }, index) => {
        const what = `step ${index + 1}, ${line}`;
        assert.equal(after[index].code, code, `${what}\n${after[index].stderr}`);
        assertKeeps(fields, after[index].fields, `fields of ${what}`);
      });
    });
  }

  test('a command line with every flag is accepted', async () => {
    const subject = await Subject.create();
    const samples = { ...SAMPLES, kubeconfig: subject.kubeconfig };
    const flags = Object.entries(await flagsOf(LAST_RELEASE, 'reconcile'))
      .filter(([name]) => !GIVEN_ELSEWHERE.includes(name))
      .map(([name, { fallback, choices }]) => {
        const value =
          name === 'dry-run' || (fallback === undefined ? (samples[name] ?? choices[0]) : JSON.parse(fallback));
        assert.notEqual(value, undefined, `SAMPLES lacks ${name}`);
        return `--${name}=${value}`;
      });
    const [before, after] = await Promise.all(
      [LAST_RELEASE, WORKING_TREE].map((each) => startOn(each, subject, 'reconcile', flags).done),
    );
    // A plan shows that the run got past its flags.
    for (const { stdout, output } of [before, after]) assert.match(stdout, /StoreTrust/, output);
    assert.equal(after.code, before.code, after.output);
  });

  test('watch serves every metric and path that it did', async (t) => {
    const [before, after] = await Promise.all(
      [LAST_RELEASE, WORKING_TREE].map(async (version) => {
        const [subject, [port]] = [await Subject.create(), await freePorts(1)];
        const watch = startOn(version, subject, 'watch', ['--metrics-port', String(port)]);
        t.after(() => watch.child.kill('SIGKILL'));
        const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
        const metrics = await until('a pass', async () => {
          const text = await (await get('/metrics')).text();
          return /^webhook_certs_last_success_timestamp_seconds [1-9]/m.test(text) && text;
        });
        for (const path of ['/healthz', '/readyz']) await until(path, async () => (await get(path)).ok);
        watch.child.kill('SIGTERM');
        return [
          ...metrics.match(/^# TYPE webhook_certs_.*|^webhook_certs_\w+\{.*\}/gm),
          `exit ${(await watch.done).code}`,
        ];
      }),
    );
    assertKeeps(before, after, 'metrics');
  });
});
