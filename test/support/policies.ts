// The chart's rights and policies on an API server that has no pods. The tests run each Job's command themselves.
import assert from 'node:assert/strict';
import { API_SERVER, inlineCluster, kubeconfigText, startApiServer, writeFile } from './api-server.ts';
import { connect, decode, KINDS, pathOf, VALIDATING } from './api.ts';
import { CONFIG_MAP_RULES, helmHookOf, podOf, render } from './charts.ts';
import { MAIN, randomName, run, start, until } from './process.ts';

const { stdout: version } = await run(API_SERVER, ['--version']);
const minor = Number(/v1\.(\d+)/.exec(version)[1]);
/** The oldest API server that the tests use has neither policy. */
export const CAN_SERVE_POLICIES = minor >= 34;
export const SERVES_FILL_BY_DEFAULT = minor >= 36;
export const FILL_VERSION = SERVES_FILL_BY_DEFAULT ? 'v1' : 'v1beta1';

const BETA_FLAGS = {
  'feature-gates': 'MutatingAdmissionPolicy=true',
  'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
};

export const startPolicyServer = () => startApiServer({ flags: SERVES_FILL_BY_DEFAULT ? {} : BETA_FLAGS });

export const isPolicy = (object) => object.kind.includes('AdmissionPolicy') && !helmHookOf(object);

export function pathTo({ apiVersion, kind, metadata: { namespace, name } }) {
  if (KINDS[kind]) return pathOf(kind, namespace, name);
  return `/apis/${apiVersion}/${kind.toLowerCase().replace(/y$/, 'ie')}s/${name}`;
}

/** A server-side apply, as Helm 4 makes it. */
export const apply = (api, object) =>
  api.must('PATCH', `${pathTo(object)}?fieldManager=helm`, object, 'application/apply-patch+yaml');

export class PolicyRelease {
  /** The namespace and its one target have the release's name. */
  static async create(api, values = {}) {
    const release = Object.assign(new PolicyRelease(), { api, name: randomName('p') });
    release.objects = api.within(release.name);
    await release.objects.create('Namespace', release.name);
    await release.objects.create(VALIDATING, release.name, { webhooks: [release.webhook('first')] });
    await release.render(typeof values === 'function' ? values(release) : values);
    return release;
  }

  get service() {
    return { namespace: this.name, name: 'svc' };
  }

  /** It matches no request. */
  webhook(name, clientConfig = { service: this.service }) {
    return {
      name: `${name}.example.com`,
      clientConfig,
      rules: CONFIG_MAP_RULES,
      namespaceSelector: { matchLabels: { never: 'true' } },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
  }

  /** Makes these values the current revision's, and writes nothing. */
  async render(values) {
    const base = {
      service: { name: 'svc' },
      secret: { name: 'tls' },
      targets: { validatingWebhooks: [this.name] },
      ca: { settle: '0s' },
      jobs: { linger: '0s' },
      reload: { probe: false },
      admissionPolicies: { fill: true, guard: true },
    };
    const flags = ['--api-versions', `admissionregistration.k8s.io/${FILL_VERSION}/MutatingAdmissionPolicy`];
    this.rendered = await render([base, values], { release: this.name, namespace: this.name, flags });
  }

  async apply(select) {
    for (const object of this.rendered.filter(select)) await apply(this.api, object);
  }

  applyRights = () => this.apply(({ kind }) => /ServiceAccount|Role/.test(kind));

  /** Returns once both policies act. The API server takes a moment over new ones. */
  async install() {
    await this.applyRights();
    await this.runJob('-pre');
    await this.apply(isPolicy);
    const renders = (kind) => this.rendered.some((object) => object.kind === kind);
    if (renders('MutatingAdmissionPolicy')) await this.untilFilledWith((await this.parameter()).data['ca.crt']);
    if (renders('ValidatingAdmissionPolicy')) {
      const account = await this.accountOf('-post');
      const path = `${pathOf(VALIDATING, '', this.name)}?dryRun=All`;
      const patch = [{ op: 'add', path: '/webhooks/0/failurePolicy', value: 'Ignore' }];
      await until('the guard', async () => {
        const { body } = await account.send('PATCH', path, patch, 'application/json-patch+json');
        return body.message?.includes('ValidatingAdmissionPolicy');
      });
    }
    return this;
  }

  podOf(suffix) {
    const pattern = new RegExp(`${suffix}(-[0-9a-f]{8})?$`);
    return podOf(this.rendered.find((object) => podOf(object) && pattern.test(object.metadata.name))).spec;
  }

  /** A client with a real token of that account. */
  async connectAs(account) {
    const { status } = await this.api.must('POST', `${pathOf('ServiceAccount', this.name, account)}/token`, {});
    const cluster = { server: this.api.server, 'certificate-authority': writeFile(this.api.ca) };
    return connect(writeFile(kubeconfigText(cluster, { token: status.token })));
  }

  accountOf = (suffix) => this.connectAs(this.podOf(suffix).serviceAccountName);

  start(args, { token }) {
    const KUBECONFIG = writeFile(kubeconfigText(inlineCluster(this.api), { token }));
    return start(process.execPath, [MAIN, ...args], { env: { KUBECONFIG } });
  }

  async #finish(args, as, code) {
    const result = await this.start([...args, '--output=json'], as).done;
    assert.equal(result.code, code, result.output);
    assert.doesNotMatch(result.output, /ValidatingAdmissionPolicy|Event was recorded/);
    const report = result.stdout ? JSON.parse(result.stdout) : {};
    const steps = report.steps?.map(({ action, reason }) => `${action} ${reason}`);
    return { ...result, report, steps };
  }

  /** Runs the command of a rendered Job under its account. No write of it may be denied, not even an Event. */
  async runJob(suffix, { flags = [], code = 0 } = {}) {
    return this.#finish([...this.podOf(suffix).containers[0].args, ...flags], await this.accountOf(suffix), code);
  }

  /** A run by hand. It finds the release's flags only if the test has applied the CronJob. */
  byHand(args, { as = this.api, code = 0 } = {}) {
    return this.#finish([...args, `--namespace=${this.name}`, '--service=svc', '--secret=tls'], as, code);
  }

  parameter = () => this.objects.get('Secret', 'tls-policy-bundle');
  bundle = async () => (await this.objects.get(VALIDATING, this.name)).webhooks[0].clientConfig.caBundle;
  state = async () => JSON.parse(decode((await this.objects.get('Secret', 'tls-ca')).data['state.json']));

  /** The caBundles that a new configuration with these clientConfigs would get. */
  async bundlesFor(clientConfigs, { kind = VALIDATING, metadata = {} } = {}) {
    const webhooks = clientConfigs.map((config, index) => this.webhook(`w${index}`, config));
    const object = { metadata: { name: randomName('added'), ...metadata }, webhooks };
    const stored = await this.api.must('POST', `${pathOf(kind)}?dryRun=All`, object);
    return stored.webhooks.map(({ clientConfig }) => clientConfig.caBundle);
  }

  untilFilledWith(bundle) {
    return until('the policy to fill in what is expected', async () => {
      assert.deepEqual(await this.bundlesFor([{ service: this.service }]), [bundle]);
      return true;
    });
  }
}
