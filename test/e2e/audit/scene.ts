// One webhook as a chart would install it, in a namespace of its own: a Secret, a Deployment, a Service and an entry.
import assert from 'node:assert/strict';
import { encode, pathOf, VALIDATING } from '../../support/api.ts';
import { CONFIG_MAP_RULES, IMAGE_NAME } from '../../support/charts.ts';
import { ca, dns, leaf } from '../../support/handmade.ts';
import { createNamespace, removeNamespace, storeServers, tlsOf } from '../../support/many-servers.ts';
import { randomName, until } from '../../support/process.ts';
import { api } from '../../support/release.ts';

export const PORT = 9443;
const PROBE_PORT = 8080;
const USUAL_KEYS = { cert: 'tls.crt', key: 'tls.key', ca: 'ca.crt' };

export class Scene {
  namespace = randomName('incident');
  /** The namespace whose requests it checks. */
  users = `${this.namespace}-users`;
  objects = api.within(this.namespace);
  /** The kind and the name of what is audited. */
  target = [VALIDATING, this.namespace];
  keys = USUAL_KEYS;

  static async create() {
    const scene = new Scene();
    await createNamespace(api, scene.namespace);
    return scene;
  }

  async remove() {
    await api.send('DELETE', pathOf(this.target[0], undefined, this.target[1]));
    await api.must('DELETE', pathOf('Deployment', this.namespace));
    await api.send('DELETE', pathOf('Namespace', undefined, this.users));
    await removeNamespace(api, this.namespace);
  }

  /** A certificate for `service`, by default from a new CA. */
  issue({ service = 'hook', issuer = ca({ from: -400, until: 900 }), ...more } = {}) {
    const certificate = leaf(issuer, {
      names: [dns(`${service}.${this.namespace}.svc`)],
      from: -30,
      until: 400,
      ...more,
    });
    return { ...tlsOf(certificate), ca: issuer.pem, issuer };
  }

  async store(pair) {
    const data = encode(Object.fromEntries(Object.entries(this.keys).map(([part, key]) => [key, pair[part]])));
    const exists = await this.objects.get('Secret', 'hook-tls');
    await (exists
      ? this.objects.patch('Secret', 'hook-tls', { data })
      : this.objects.create('Secret', 'hook-tls', { data }));
    return pair;
  }

  /** Its server reads the Secret once. Unless it `isServing`, it has no webhook. */
  async deploy({
    name = 'hook',
    labels = { app: name },
    replicas = 1,
    port = PORT,
    isServing = true,
    path,
    strategy,
  } = {}) {
    const files = { cert: `/tls/${this.keys.cert}`, key: `/tls/${this.keys.key}` };
    await storeServers(
      this.objects,
      [...(isServing ? [{ port, files, path }] : []), { port: PROBE_PORT, behaviour: 'plain' }],
      name,
    );
    const volumes = [
      { name: 'servers', configMap: { name } },
      ...(isServing ? [{ name: 'tls', secret: { secretName: 'hook-tls' } }] : []),
    ];
    const container = {
      name: 'server',
      image: IMAGE_NAME,
      command: ['node', '/servers/main.cjs'],
      env: [{ name: 'POD', value: name }],
      ports: [port, PROBE_PORT].map((containerPort) => ({ containerPort })),
      volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}` })),
      readinessProbe: { tcpSocket: { port: PROBE_PORT }, periodSeconds: 1, timeoutSeconds: 30 },
    };
    const spec = {
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      containers: [container],
      volumes,
    };
    await this.objects.create('Deployment', name, {
      spec: { replicas, strategy, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await this.untilReady(replicas, name);
  }

  untilReady(count, name = 'hook') {
    const isReady = async () => ((await this.objects.get('Deployment', name)).status.readyReplicas ?? 0) === count;
    return until(`${count} ready pods in ${this.namespace}`, isReady, { every: 500 });
  }

  scale = (replicas) => this.objects.patch('Deployment', 'hook', { spec: { replicas } });

  expose({ name = 'hook', selector = { app: 'hook' }, port = 443, targetPort = PORT } = {}) {
    return this.objects.create('Service', name, { spec: { selector, ports: [{ port, targetPort }] } });
  }

  /** It sees only the namespace of its users, and with more `rules` also its own. */
  register(bundle, { service, rules = [], manager = 'tests', metadata, ...more } = {}) {
    const webhook = {
      name: `${this.namespace}.example.com`,
      clientConfig: { service: { namespace: this.namespace, name: 'hook', ...service }, caBundle: btoa(bundle) },
      rules: [...CONFIG_MAP_RULES, ...rules],
      namespaceSelector: { matchExpressions: [{ key: 'scene', operator: 'In', values: [this.namespace] }] },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      ...more,
    };
    const object = { metadata: { ...metadata, name: this.namespace }, webhooks: [webhook] };
    return Promise.all([
      api.must('POST', `${pathOf(VALIDATING)}?fieldManager=${manager}`, object),
      this.objects.create('Namespace', this.users, { metadata: { labels: { scene: this.namespace } } }),
      rules.length > 0 &&
        this.objects.patch('Namespace', this.namespace, { metadata: { labels: { scene: this.namespace } } }),
    ]);
  }

  /** All four, sound unless an option says otherwise. Returns the key pair. */
  async install({ pair = this.issue(), bundle = pair.ca, deployment, service, entry } = {}) {
    await this.store(pair);
    await Promise.all([this.deploy(deployment), this.expose(service)]);
    await this.register(bundle, entry);
    return pair;
  }

  bundle = async () => atob((await this.objects.get(...this.target)).webhooks[0].clientConfig.caBundle ?? '');

  setBundle = (pem, manager?) =>
    this.objects.patch(
      ...this.target,
      [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa(pem) }],
      manager,
    );

  podNames = async (selector = '') =>
    (await this.objects.list('Pod', selector)).map(({ metadata }) => metadata.name).sort();

  /** Gives why one request failed, or undefined if the webhook's server took it. */
  async request() {
    const probe = { metadata: { name: 'probe' } };
    const { status, headers, body } = await api.send('POST', `${pathOf('ConfigMap', this.users)}?dryRun=All`, probe);
    return status !== 201 ? body.message : headers.warning?.includes('pod=') ? undefined : 'skipped';
  }

  untilRequests(count, expected, what) {
    const check = async () => {
      for (let sent = 0; sent < count; sent++) assert.match((await this.request()) ?? '', expected);
      return true;
    };
    return until(`requests to ${what} in ${this.namespace}`, check, { every: 300 });
  }
}
