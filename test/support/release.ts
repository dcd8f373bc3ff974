// One Helm release on the cluster that test/cluster started, in a namespace of its own.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, decode, KINDS, VALIDATING } from './api.ts';
import { CHART, CONFIG_MAP_RULES, HELM_ENV, IMAGE, IMAGE_NAME, parentChart, valuesFlags } from './charts.ts';
import { certificateOf, fingerprintsIn, servedBy } from './pki.ts';
import { tryAdmission, withoutRefusals } from './probe.ts';
import { attempt, MAIN, randomName, run, until } from './process.ts';

assert.ok(process.env.CLUSTER_STATE, 'This needs the throwaway cluster: run it with test/run.');
export const api = connect();

/** Half a day away. The default is a time of day that depends on the name, and may fall in the middle of a test. */
export const distantCronJob = () => ({ schedule: `0 ${(new Date().getHours() + 12) % 24} * * *` });

/** Whether default values give a release the fill policy here, and not `watch`. */
export const SERVES_FILL = process.env.CLUSTER_KIND === 'newest' || process.env.CLUSTER_KIND === 'beta';

export class Release {
  /** The release, its namespace, its Service and its configurations all have this name. */
  name;
  helmProgram;
  chart;
  baseValues = [];

  constructor(helm, name) {
    this.helmProgram = helm;
    this.name = name;
    this.secretName = `${name}-tls`;
    this.probeNamespace = `${name}-probe`;
    this.objects = api.within(name);
  }

  static async create(test, helm, name = randomName('r')) {
    const release = new Release(helm, name);
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await release.objects.create('Namespace', name, { metadata: { labels } });
    await release.objects.create('Namespace', release.probeNamespace);
    test?.after(() => release.remove());
    return release;
  }

  /** Our chart alone, running the example server, which closes each connection. */
  static async alone(test, helm, values = {}, name?) {
    const release = await Release.create(test, helm, name);
    release.chart = CHART;
    const ours = {
      image: IMAGE,
      fullnameOverride: release.name,
      cronJob: distantCronJob(),
      webhook: { args: ['--no-keep-alive'] },
      webhooks: [release.webhook('first')],
      webhookConfiguration: { name: release.name },
    };
    release.baseValues = [ours, ...[values].flat()];
    return release;
  }

  /** A parent chart with ours as its dependency; `values` are the dependency's. */
  static async withParent(test, helm, parentValues = {}, values = {}) {
    const release = await Release.create(test, helm);
    release.chart = parentChart('test/fixtures/consumer');
    release.baseValues = [
      { image: IMAGE_NAME, certs: { image: IMAGE, cronJob: distantCronJob() } },
      parentValues,
      ...[values].flat().map((certs) => ({ certs })),
    ];
    return release;
  }

  webhook(name, more = {}) {
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': this.probeNamespace } };
    return {
      name: `${name}.example.com`,
      path: '/validate',
      rules: CONFIG_MAP_RULES,
      namespaceSelector,
      timeoutSeconds: 30,
      ...more,
    };
  }

  helm(args, runner = run) {
    return runner(this.helmProgram, [...args, '--namespace', this.name], { env: HELM_ENV });
  }

  #deploy(verb, values, flags, runner) {
    return this.helm([verb, this.name, this.chart, ...valuesFlags(...this.baseValues, values), ...flags], runner);
  }

  install = (values = {}, flags = []) => this.#deploy('install', values, flags, run);
  upgrade = (values = {}, flags = []) => this.#deploy('upgrade', values, flags, run);

  /** Returns all that Helm printed. */
  async fails(verb, values = {}, flags = []) {
    const { code, output } = await this.#deploy(verb, values, flags, attempt);
    assert.notEqual(code, 0, `helm ${verb} reported success:\n${output}`);
    return output;
  }

  /** Ends the pods, so that they do not slow the other tests. */
  async remove() {
    await this.helm(['uninstall', this.name, '--no-hooks', '--ignore-not-found']);
  }

  /** The program as an operator would run it by hand, with the fewest flags. */
  cli(args, runner = run) {
    return runner(process.execPath, [
      MAIN,
      ...args,
      '--namespace',
      this.name,
      '--service',
      this.name,
      '--secret',
      this.secretName,
    ]);
  }

  secret = () => this.objects.get('Secret', this.secretName);
  caSecret = () => this.objects.get('Secret', `${this.secretName}-ca`);
  secrets = () => Promise.all([this.secret(), this.caSecret()]);
  certificate = async () => certificateOf(await this.secret());
  bundle = async () => decode((await this.objects.get(VALIDATING, this.name)).webhooks[0].clientConfig.caBundle);
  trusted = async () => fingerprintsIn(await this.bundle());
  wipeBundle = () =>
    this.objects.patch(VALIDATING, this.name, [{ op: 'remove', path: '/webhooks/0/clientConfig/caBundle' }]);
  withoutRefusals = (test, action) => withoutRefusals(test, api, this.probeNamespace, action);

  /** For a write that drops a caBundle. With the policy no request is refused, and with `watch` the refusals end. */
  async withBundleDropped(test, action) {
    if (SERVES_FILL) return this.withoutRefusals(test, action);
    await action();
    // Dropping the claim is a repair's last write, with which the next "kubectl replace" would conflict.
    await until('every caBundle, with no claim of ours', async () => {
      const { metadata, webhooks } = await this.objects.get(VALIDATING, this.name);
      const isClaimed = metadata.managedFields.some(({ manager }) => manager.startsWith('webhook-certs'));
      return !isClaimed && webhooks.every(({ clientConfig }) => clientConfig.caBundle);
    });
    await this.untilOutcome('admitted');
  }

  async assertAdmits() {
    assert.deepEqual(await tryAdmission(api, this.probeNamespace), { outcome: 'admitted' });
  }

  untilOutcome(outcome) {
    return until(
      `a request to be ${outcome}`,
      async () => (await tryAdmission(api, this.probeNamespace)).outcome === outcome,
    );
  }

  async pods() {
    const pods = await this.objects.list('Pod', 'app.kubernetes.io/component=webhook');
    return pods.filter(({ metadata, status }) => !metadata.deletionTimestamp && status.podIP);
  }

  async served() {
    return Promise.all(
      (await this.pods()).map(async ({ status }) => (await servedBy(status.podIP, 9443)).fingerprint256),
    );
  }

  /** Brings the kubelet's next refresh of the volume forward. To keep one away, see `withDeliveryHeld`. */
  async hurryKubelet() {
    for (const { metadata } of await this.pods()) {
      await this.objects.patch('Pod', metadata.name, { metadata: { annotations: { hurry: String(Date.now()) } } });
    }
  }

  /** Runs `action` under the worst kubelet for a wrong order of steps: one that refreshes volumes at once. */
  async withHastyKubelet(action) {
    const timer = setInterval(() => this.hurryKubelet().catch(() => undefined), 700);
    try {
      await action();
    } finally {
      clearInterval(timer);
    }
  }

  untilPodsServeSecret() {
    return until(
      'the pods to serve the Secret',
      async () => {
        const [served, { fingerprint256 }] = [await this.served(), await this.certificate()];
        return served.length > 0 && served.every((each) => each === fingerprint256);
      },
      { every: 300 },
    );
  }

  /** By the API server's clock, which is the one that the program reads. It tells whole seconds. */
  untilPast(time) {
    return until(
      `the API server's clock to pass ${new Date(time).toISOString()}`,
      async () => Date.parse((await api.send('GET', '/version')).headers.date) > time,
    );
  }

  /** Until every retired CA may go. Only for overlaps of a few seconds. */
  async untilOverlapEnds() {
    const { trusted } = JSON.parse(decode((await this.caSecret()).data['state.json']));
    for (const { dropAfter } of trusted) if (dropAfter) await this.untilPast(Date.parse(dropAfter));
  }

  async untilJobEnds(name) {
    const end = await until(
      `Job ${name} to end`,
      async () =>
        (await this.objects.get('Job', name)).status.conditions?.find(({ type }) =>
          ['SuccessCriteriaMet', 'FailureTarget'].includes(type),
        ),
      { limit: 300_000, every: 250 },
    );
    const pods = await this.objects.list('Pod', `job-name=${name}`);
    const logs = await Promise.all(pods.map(({ metadata }) => this.logOf(metadata.name)));
    return { succeeded: end.type === 'SuccessCriteriaMet', log: logs.join('') };
  }

  logOf = async (pod) => (await api.send('GET', `/api/v1/namespaces/${this.name}/pods/${pod}/log`)).body;

  /** The name of each Job that starts a pod during `action`, without the release's name and the hash. */
  async jobsDuring(action) {
    const started = async () =>
      (await this.objects.list('Event')).filter(
        ({ involvedObject, reason }) => involvedObject.kind === 'Job' && reason === 'SuccessfulCreate',
      );
    const before = new Set((await started()).map(({ metadata }) => metadata.uid));
    await action();
    const fresh = (await started()).filter(({ metadata }) => !before.has(metadata.uid));
    return fresh.map(({ involvedObject }) => /-(pre|release|post)\b/.exec(involvedObject.name)[1]).sort();
  }

  /** After this, nothing of the last Helm command is still acting. */
  async untilQuiet() {
    for (const { metadata } of await this.objects.list('Job'))
      if (metadata.name.endsWith('-release')) await this.untilJobEnds(metadata.name);
  }

  /** As `kubectl create job --from cronjob/...` does. */
  async runCronJob({ succeeds = true } = {}) {
    const [{ spec }] = await this.objects.list('CronJob');
    const name = randomName('by-hand');
    await this.objects.create('Job', name, { spec: spec.jobTemplate.spec });
    const { succeeded, log } = await this.untilJobEnds(name);
    assert.equal(succeeded, succeeds, log);
    await this.objects.delete('Job', name);
    return log;
  }

  /** What this release's ServiceAccounts have asked of the API server. */
  audit() {
    const lines = readFileSync(join(process.env.CLUSTER_STATE, 'log', 'audit.jsonl'), 'utf8')
      .split('\n')
      .slice(0, -1);
    return lines
      .filter((line) => line.includes(`"system:serviceaccount:${this.name}:`))
      .map((line) => JSON.parse(line));
  }

  writes() {
    const writes = this.audit().filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
    return writes.map(({ verb, objectRef }) => `${verb} ${objectRef.resource}`);
  }

  /** Everything of the release that exists, but for Events. */
  async leftovers() {
    const names = [];
    for (const [kind, { isNamespaced }] of Object.entries(KINDS).filter(
      ([each]) => !['Namespace', 'Event'].includes(each),
    )) {
      const items = await this.objects.list(kind, isNamespaced ? '' : `app.kubernetes.io/instance=${this.name}`);
      names.push(...items.map(({ metadata }) => `${kind}/${metadata.name}`));
    }
    return names.filter((name) => !['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'].includes(name)).sort();
  }
}
