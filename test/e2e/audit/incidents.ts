// Outages that people have reported, rebuilt in small form, and near relations of them that take another repair.
// judge.ts says what each returns.
import { describe, test } from 'node:test';
import { crdOf } from '../../support/crd.ts';
import { quotedCommand, runCommands } from '../../support/fixes.ts';
import { commonName } from '../../support/handmade.ts';
import { run, until } from '../../support/process.ts';
import { api } from '../../support/release.ts';
import { judge } from './judge.ts';
import { PORT } from './scene.ts';

const UNKNOWN_CA = /signed by unknown authority/;
const REFUSED = /connection refused/;
const HELM = { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'apps' } };

const creating = (resource) => ({
  apiGroups: [''],
  apiVersions: ['v1'],
  operations: ['CREATE'],
  resources: [resource],
});
const injectedFrom = (source) => ({ metadata: { annotations: { 'cert-manager.io/inject-ca-from': source } } });

async function deadlock(scene, resource) {
  await scene.install({ entry: { rules: [creating(resource)] } });
  await scene.untilRequests(1, /^$/, 'pass');
  await scene.scale(0);
  await scene.untilRequests(1, REFUSED, 'fail');
  await scene.scale(1);
  await until(
    'the webhook to refuse its own pod',
    async () =>
      JSON.stringify([await scene.objects.list('Deployment'), await scene.objects.list('Pod')]).includes(
        'failed calling webhook',
      ),
    { every: 500 },
  );
  return {
    fails: REFUSED,
    reason: 'NoReadyPod',
    advice: /refuses the pods of deployment\/hook that would bring it back/,
  };
}

const INCIDENTS = {
  // open-telemetry/opentelemetry-operator#652
  async "the Service also selects another operator's pod"(scene) {
    const shared = { 'control-plane': 'controller-manager' };
    await scene.deploy({ name: 'other', labels: { ...shared, app: 'other' }, isServing: false });
    await scene.install({ deployment: { labels: { ...shared, app: 'hook' } }, service: { selector: shared } });
    return {
      fails: REFUSED,
      reason: 'SelectorTooWide',
      cause: /Deployment other/,
      advice: /Add app=hook/,
      keeps: scene.podNames,
    };
  },

  // aws/eks-charts#562
  async 'an upgrade makes a new CA, and does not roll the pods'(scene) {
    await scene.install({ entry: { manager: 'helm', metadata: HELM } });
    await scene.setBundle((await scene.store(scene.issue())).ca, 'helm');
    return { fails: UNKNOWN_CA, reason: 'Untrusted', advice: /Helm release shop in apps/, keeps: scene.bundle };
  },

  // kubernetes/ingress-nginx#5968
  async "a manifest that is applied again wipes certgen's caBundle"(scene) {
    scene.keys = { cert: 'cert', key: 'key', ca: 'ca' };
    await scene.install({ bundle: '', entry: { metadata: HELM } });
    return {
      fails: UNKNOWN_CA,
      reason: 'BundleMissing',
      advice: /Helm release shop in apps.*Secret hook-tls/,
      keeps: scene.podNames,
    };
  },

  // cruise-automation/k-rail#76
  async "a chart changes the Service's port, and the entry names none"(scene) {
    await scene.install({ service: { port: 10250 } });
    return { fails: /no service port 443/, reason: 'PortMissing', advice: /port 10250/ };
  },

  // TykTechnologies/tyk-operator#682
  async "a value moves the server's port, and the targetPort is fixed"(scene) {
    await scene.install({ deployment: { port: 10260 } });
    return { fails: REFUSED, reason: 'PortClosed', advice: /on port 10260/ };
  },

  // cert-manager/trust-manager#215
  async "the entry names the release's namespace, and the Service is in another"(scene) {
    await scene.install({
      pair: scene.issue({ service: scene.namespace }),
      service: { name: scene.namespace },
      entry: {
        service: { namespace: 'default', name: scene.namespace },
        ...injectedFrom(`${scene.namespace}/serving`),
      },
    });
    return { fails: /not found/, reason: 'ServiceMissing', advice: /answer at Service incident-\w+\/incident-/ };
  },

  async "the entry's Service name has a suffix that the Service lacks"(scene) {
    await scene.install({ entry: { service: { name: 'hook-service' } } });
    return { fails: /not found/, reason: 'ServiceMissing', advice: /answer at Service \S+\/hook,/ };
  },

  // projectcapsule/capsule#321
  async 'Kustomize gives the Service a prefix, and the CRD still converts through the old name'(scene) {
    const [service, group] = ['shop-webhook-service', `${scene.namespace}.example.com`];
    const pair = await scene.store(scene.issue({ service }));
    await Promise.all([scene.deploy(), scene.expose({ name: service })]);
    const clientConfig = { service: { namespace: 'system', name: 'webhook-service' }, caBundle: btoa(pair.ca) };
    const { kind, metadata, spec } = crdOf('items', group, clientConfig);
    await scene.objects.create(kind, metadata.name, { ...injectedFrom(`${scene.namespace}/serving`), spec });
    scene.target = [kind, metadata.name];
    const item = { apiVersion: `${group}/v2`, kind: 'Item', metadata: { name: 'probe' } };
    scene.request = async () => {
      const { status, body } = await api.send('POST', `/apis/${group}/v2/items?dryRun=All`, item);
      return status === 201 ? undefined : (body.message ?? body);
    };
    return { fails: /"webhook-service" not found/, reason: 'ServiceMissing', advice: /spec\.conversion/ };
  },

  // redhat-cop/vault-config-operator#185
  async 'the entry calls a second Service, which the certificate does not name'(scene) {
    await scene.expose({ name: 'webhook-service' });
    await scene.install({ entry: { service: { name: 'webhook-service' } } });
    return { fails: /certificate is valid for hook/, reason: 'NameMissing', advice: /answer at Service \S+\/hook,/ };
  },

  // kubernetes-sigs/kubebuilder#3052
  'a webhook on pods is scaled to zero and back': (scene) => deadlock(scene, 'pods'),

  // SlinkyProject/slurm-operator#189
  'a webhook on bindings keeps its own pod from a node': (scene) => deadlock(scene, 'pods/binding'),

  // kyverno/kyverno#1336
  async "a firewall drops the control plane's packets to the pod's port"(scene) {
    const [table, port] = [scene.namespace, PORT + 1];
    const rule = `chain out { type filter hook output priority 10; tcp dport ${port} drop; }`;
    await run('nft', ['--file', '-'], { input: `table ip ${table} {\n${rule}\n}\n` });
    await scene.install({
      deployment: { port },
      service: { targetPort: port },
      entry: { timeoutSeconds: 3, failurePolicy: 'Ignore' },
    });
    return {
      fails: /^skipped$/,
      reason: 'PathBlocked',
      cause: /path from the control plane to pod hook-.* stalls CREATE of configmaps/,
      advice: new RegExp(`reach the pods' TCP port ${port}`),
      byHand: () => run('nft', ['delete', 'table', 'ip', table]),
    };
  },

  // SeldonIO/seldon-core#3293
  async 'a script has put the name only into the common name'(scene) {
    await scene.install({ pair: scene.issue({ name: commonName(`hook.${scene.namespace}.svc`), extensions: [] }) });
    const byHand = (fix) => runCommands([`${quotedCommand(fix, 'webhook-certs reconcile')} --reload-grace=1s`]);
    return {
      fails: /legacy Common Name/,
      reason: 'NameMissing',
      advice: /overwrites that Secret and sets up no renewal/,
      byHand,
    };
  },

  // RamenDR/ramen#1284
  async 'an upgrade drops the webhook from its operator, and leaves the configuration'(scene) {
    await scene.install({ deployment: { isServing: false } });
    const byHand = (fix) => runCommands([quotedCommand(fix, 'kubectl delete')]);
    return {
      fails: REFUSED,
      reason: 'PortClosed',
      advice: /None of its webhooks checks a request after that/,
      byHand,
      ends: /^skipped$/,
    };
  },

  async 'the Secret has a new CA, the caBundle has not, and one pod has loaded it'(scene) {
    await scene.install();
    await scene.store(scene.issue({ from: -1 }));
    await scene.deploy({ name: 'canary', labels: { app: 'hook', track: 'canary' } });
    return {
      fails: UNKNOWN_CA,
      reason: 'Untrusted',
      cause: /restarting them would spread that/,
      advice: /verify its CA/,
      keeps: scene.podNames,
    };
  },

  async 'one pod has the old certificate, and its workload would stop all to restart'(scene) {
    await scene.install({ deployment: { strategy: { type: 'Recreate' } } });
    const [stale] = await scene.podNames();
    await scene.setBundle((await scene.store(scene.issue({ from: -1 }))).ca);
    await scene.deploy({ name: 'canary', labels: { app: 'hook', track: 'canary' } });
    const keeps = () => scene.podNames('track=canary');
    return {
      fails: UNKNOWN_CA,
      reason: 'StalePod',
      cause: new RegExp(`^Pod ${stale} `),
      advice: /Restart the pods/,
      keeps,
    };
  },

  async 'the caBundle, the Secret and the pods all differ, and the webhook checks its own pods'(scene) {
    await scene.install({ bundle: scene.issue().ca, entry: { rules: [creating('pods')] } });
    await scene.store(scene.issue());
    return { fails: UNKNOWN_CA, reason: 'Untrusted', advice: /first exempt its namespace/ };
  },

  async 'an entry that has worked gets a path which its server does not have'(scene) {
    await scene.install({ deployment: { path: '/validate' }, entry: { service: { path: '/validate' } } });
    const setPath = (value) =>
      scene.objects.patch(...scene.target, [{ op: 'add', path: '/webhooks/0/clientConfig/service/path', value }]);
    await scene.untilRequests(1, /^$/, 'pass');
    await setPath('/v2/validate');
    const byHand = () => setPath('/validate');
    return {
      fails: /could not find/,
      reason: 'CallsFailing',
      cause: /does not serve \/v2\/validate/,
      advice: /Correct the entry's path/,
      byHand,
    };
  },

  async 'an upgrade renames the pods, and not the selector'(scene) {
    await scene.install({ service: { selector: { app: 'old-name' } } });
    return { fails: REFUSED, reason: 'NoReadyPod', advice: /have app=hook/ };
  },

  async 'a downscaler has left no pod'(scene) {
    await scene.install({ deployment: { replicas: 0 } });
    return { fails: REFUSED, reason: 'NoReadyPod', advice: /deployment\/hook is scaled to zero/ };
  },

  async 'a controller writes its caBundle when it starts, and a sync has wiped that'(scene) {
    const pair = await scene.install({ bundle: '', entry: { metadata: { labels: { 'istio.io/rev': 'default' } } } });
    const [first] = await scene.podNames();
    async function meanwhile() {
      await until('a new pod', async () => (await scene.podNames()).some((name) => name !== first), { every: 500 });
      await scene.setBundle(pair.ca, 'pilot-discovery');
    }
    return { fails: UNKNOWN_CA, reason: 'BundleMissing', advice: /^Istio keeps .* restart it/, meanwhile };
  },
};

export function testIncidents() {
  describe('audit names the cause of an incident, and its fix lets requests pass', { concurrency: 8 }, () => {
    for (const [name, setUp] of Object.entries(INCIDENTS)) test(name, (t) => judge(t, setUp));
  });
}
