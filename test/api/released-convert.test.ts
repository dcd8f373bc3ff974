// A release that gave each Certificate a runner of its own is live, and is upgraded to one runner for both.
// No pod runs here, so each watch is a local process, with its pod's arguments and rights.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { decode, encode } from '../support/api.ts';
import { CONFIG_MAP_RULES, HELM_ENV } from '../support/charts.ts';
import { calling, certificate, configuration, deployment, isOurs, issuer } from '../support/convert.ts';
import { postRenderer, RUNNER_EACH, toYaml } from '../support/convert.ts';
import { asItsPod } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { certificateOf, makeCa, verifyStrictly } from '../support/pki.ts';
import { tryAdmission, withoutRefusals } from '../support/probe.ts';
import { randomName, ROOT, run, start, temporaryFolder, until } from '../support/process.ts';
import { RELEASED, WORKING_TREE } from '../support/released.ts';
import { sharedApi as api } from '../support/subject.ts';

const OLD = RELEASED.find(({ name }) => name === RUNNER_EACH);
const NAMES = ['webhook', 'metrics'];

/** As kubebuilder's: one workload with two Services and two Certificates. A target calls each of `called`. */
function manifestsFor(namespace, underCa, called) {
  const where = { namespace };
  const ca = [certificate({ isCA: true }, 'root', where), issuer('ca', { ca: { secretName: 'root-tls' } }, where)];
  const issuerRef = { name: underCa ? 'ca' : 'self' };
  const entry = {
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    rules: CONFIG_MAP_RULES,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': `${namespace}-probe` } },
  };
  const targetFor = (name) => ({
    ...configuration(undefined, [calling(name, namespace)], entry),
    metadata: {
      name: `${namespace}-${name}`,
      annotations: { 'cert-manager.io/inject-ca-from': `${namespace}/${name}` },
    },
  });
  const spec = { selector: { app: 'manager' }, ports: [{ port: 443 }] };
  return toYaml(
    issuer('self', undefined, where),
    ...(underCa ? ca : []),
    ...NAMES.map((name) => certificate({ issuerRef, dnsNames: [`${name}.${namespace}.svc`] }, name, where)),
    ...NAMES.map((name) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name }, spec })),
    deployment('manager', {
      containers: [{ name: 'manager', image: 'example.com/manager' }],
      volumes: NAMES.map((name) => ({ name, secret: { secretName: `${name}-tls` } })),
    }),
    ...called.map(targetFor),
  );
}

class Operator {
  api = api;
  name = randomName('c');
  objects = api.within(this.name);
  flags = ['--set=reload.grace=2s,ca.settle=1s'];
  /** By the name of their Deployment. */
  watches = new Map();

  /** Installs it with the old version, by the method `deploy`. */
  static async live(t, deploy, { usersCa = false, called = ['webhook'] } = {}) {
    const operator = new Operator();
    const { name, objects } = operator;
    t.after(() => operator.watches.forEach(({ child }) => child.kill('SIGKILL')));
    for (const namespace of [name, `${name}-probe`]) await objects.create('Namespace', namespace);
    operator.input = manifestsFor(name, usersCa, called);
    if (usersCa) {
      const { cert, key } = await makeCa();
      await objects.create('Secret', 'mine', { data: encode({ 'tls.crt': cert, 'tls.key': key }) });
      operator.flags.push(...NAMES.map((each) => `--set=${each}:issuer.type=ca,issuer.secretName=mine`));
    }
    await operator[deploy](OLD);
    // The manifests have the Services already.
    const create = (kind, ...rest) => (kind === 'Service' ? undefined : objects.create(kind, ...rest));
    for (const each of NAMES) await startLoopbackPod({ objects: { ...objects, create } }, each, `${each}-tls`);
    await operator.rollWatches(OLD);
    await until('both Secrets', async () => (await operator.secrets('-tls')).every(Boolean));
    await until('an admitted request', async () => (await tryAdmission(api, `${name}-probe`)).outcome === 'admitted');
    return operator;
  }

  helm = (...args) => run('helm3', [...args, '-n', this.name, '--kubeconfig', api.kubeconfig], { env: HELM_ENV });

  byHelm({ main }) {
    const chart = temporaryFolder();
    mkdirSync(join(chart, 'templates'));
    writeFileSync(join(chart, 'Chart.yaml'), toYaml({ apiVersion: 'v2', name: 'operator', version: '1.0.0' }));
    writeFileSync(join(chart, 'templates', 'all.yaml'), this.input);
    return this.helm('upgrade', '--install', this.name, chart, ...postRenderer('helm3', this.flags, main));
  }

  async byKubectl({ main }) {
    const { stdout: input } = await run(process.execPath, [main, 'convert', ...this.flags], { input: this.input });
    await run('kubectl', ['apply', '-n', this.name, '--kubeconfig', api.kubeconfig, '-f', '-'], { input });
  }

  /** As the Deployment controller would: a new pod for each template that has changed, and none for one that is gone. */
  async rollWatches({ main }) {
    const deployments = (await this.objects.list('Deployment')).filter(isOurs);
    const before = this.watches;
    this.watches = new Map();
    for (const each of deployments) {
      const { name, generation } = each.metadata;
      if (before.get(name)?.generation === generation) {
        this.watches.set(name, before.get(name));
        before.delete(name);
        continue;
      }
      const { args, kubeconfig } = await asItsPod(this, each);
      const anyPort = args.map((arg) => arg.replace(/^--metrics-port=.*/, '--metrics-port=0'));
      const running = start(process.execPath, [main, ...anyPort], { env: { KUBECONFIG: kubeconfig } });
      this.watches.set(name, Object.assign(running, { generation }));
    }
    for (const { child } of before.values()) child.kill('SIGKILL');
  }

  secrets = (suffix) => Promise.all(NAMES.map((each) => this.objects.get('Secret', each + suffix)));
  caKeys = async () => (await this.secrets('-tls-ca')).map(({ data }) => data['ca.key']);
  issuers = async () => (await this.secrets('-tls')).map((secret) => certificateOf(secret).issuer);
  cronJobs = async () => (await this.objects.list('CronJob')).map(({ metadata }) => metadata.name);
  withoutRefusals = (t, action) => withoutRefusals(t, api, `${this.name}-probe`, action);

  async runCronJob({ main }, certificateName) {
    const cronJob = (await this.objects.list('CronJob')).find(({ metadata }) =>
      metadata.name.startsWith(certificateName),
    );
    const { args, kubeconfig } = await asItsPod(this, cronJob);
    return start(process.execPath, [main, ...args], { env: { KUBECONFIG: kubeconfig } }).done;
  }

  /** Upgrades it, until the webhook's CA signs both and each pod trusts the other. */
  async upgrade(deploy) {
    const [webhooksCa] = await this.issuers();
    await this[deploy](WORKING_TREE);
    await this.rollWatches(WORKING_TREE);
    await until('one CA to sign both', async () => (await this.issuers()).every((each) => each === webhooksCa), {
      limit: 60_000,
    });
    const { code, output } = await this.runCronJob(WORKING_TREE, 'webhook');
    assert.equal(code, 0, output);
    const secrets = await this.secrets('-tls');
    for (const [index, name] of NAMES.entries())
      for (const { data } of secrets)
        await verifyStrictly(
          decode(secrets[index].data['tls.crt']),
          decode(data['ca.crt']),
          `${name}.${this.name}.svc`,
        );
  }
}

describe(`a release that ${RUNNER_EACH} converted`, { concurrency: 2 }, () => {
  for (const [signer, usersCa] of Object.entries({ 'self-signed': false, "under the user's CA": true }))
    test(`${signer}: Helm upgrades it to the webhook's runner, and rolls it back`, async (t) => {
      const operator = await Operator.live(t, 'byHelm', { usersCa });
      const [keys, cronJobs] = [await operator.caKeys(), await operator.cronJobs()];
      assert.deepEqual([cronJobs.length, keys.map(Boolean)], [2, [!usersCa, !usersCa]]);

      await operator.withoutRefusals(t, async () => {
        await operator.upgrade('byHelm');
        assert.deepEqual(
          await operator.cronJobs(),
          cronJobs.filter((name) => name.startsWith('webhook')),
        );
        assert.deepEqual(await operator.caKeys(), keys);

        await operator.helm('rollback', operator.name, '1');
        await operator.rollWatches(OLD);
        for (const name of NAMES) {
          const { code, output } = await operator.runCronJob(OLD, name);
          assert.equal(code, 0, output);
        }
      });
      assert.deepEqual([await operator.caKeys(), await operator.cronJobs()], [keys, cronJobs]);
    });

  test('kubectl upgrades it while targets call both, and the runner that is left over writes nothing', async (t) => {
    const operator = await Operator.live(t, 'byKubectl', { called: NAMES });
    const [keys, [leftOver, kept]] = [await operator.caKeys(), await operator.cronJobs()];
    await operator.withoutRefusals(t, async () => {
      await operator.upgrade('byKubectl');
      assert.equal(operator.watches.size, 2);
      const before = await operator.secrets('-tls');
      const { code, output } = await operator.runCronJob(OLD, 'metrics');
      assert.equal(code, 2, output);
      assert.match(output, /metrics-tls/);
      assert.deepEqual(await operator.secrets('-tls'), before);

      const [steps] = readFileSync(join(ROOT, 'docs', 'convert.md'), 'utf8').match(/^kubectl delete -n NS -l [^`]+/m);
      const command = steps.replace('NS', operator.name).replace('RUNNER', leftOver.replace(/-renew$/, ''));
      await run('bash', ['-c', command], { env: { KUBECONFIG: api.kubeconfig } });
    });
    assert.deepEqual([await operator.caKeys(), await operator.cronJobs()], [keys, [kept]]);
  });
});
