// Manifests that need cert-manager, and the converter as its users run it.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { HELM_ENV, valuesFlags } from './charts.ts';
import { attempt, MAIN, ROOT, run, temporaryFolder } from './process.ts';

export const NEEDS_CERT_MANAGER = join(ROOT, 'test', 'fixtures', 'needs-cert-manager');

/** The last release that gave each Certificate a runner of its own. */
export const RUNNER_EACH = 'd312bb6';

/** The values of that chart for each shape that public charts have. */
export const SHAPES = {
  selfSigned: { moreTargets: true, placeholder: 'Cg==' },
  caChain: { issuer: 'ca', injectFrom: 'ca' },
  metrics: { metrics: true, injectFrom: 'secret' },
  peers: { issuer: 'ca', peers: true },
};

export async function renderShape(values, name = 'demo', namespace = 'hooks') {
  const args = ['template', name, NEEDS_CERT_MANAGER, '--namespace', namespace, ...valuesFlags(values)];
  return (await run('helm3', args, { env: HELM_ENV })).stdout;
}

/** A copy of that chart, with its CRD and that CRD's conversion webhook in crds/. */
export async function chartWithCrdsFolder(name, namespace) {
  const chart = temporaryFolder();
  cpSync(NEEDS_CERT_MANAGER, chart, { recursive: true });
  const objects = objectsIn(await renderShape({ moreTargets: true }, name, namespace));
  mkdirSync(join(chart, 'crds'));
  const crd = objects.find(({ kind }) => kind === 'CustomResourceDefinition');
  writeFileSync(join(chart, 'crds', 'items.yaml'), `---\n${toYaml(crd)}`);
  return chart;
}

export const convert = (input, flags = [], { env = {}, runner = run } = {}) =>
  runner(process.execPath, [MAIN, 'convert', '--log-format=text', ...flags], {
    input,
    env: { HELM_BIN: 'helm4', ...env },
  });

export const tryConvert = (input, flags = [], env = {}) => convert(input, flags, { env, runner: attempt });

/** Has Helm run the converter. Helm 4 needs the plugin installed first. */
export function postRenderer(helm, flags = [], main = MAIN) {
  const [program, ...args] = helm === 'helm3' ? [main, 'convert', ...flags] : ['webhook-certs', ...flags];
  return [`--post-renderer=${program}`, ...args.map((arg) => `--post-renderer-args=${arg}`)];
}

export const installPlugin = (folder = join(ROOT, 'helm-plugin'), env = HELM_ENV) =>
  run('helm4', ['plugin', 'install', folder], { env });

export const toYaml = (...objects) =>
  objects.map((object) => dump(object, { noRefs: true, lineWidth: -1, skipInvalid: true })).join('---\n');
export const objectsIn = (text) => loadAll(text).filter(Boolean);
export const isOurs = ({ metadata }) => metadata?.labels?.['app.kubernetes.io/name'] === 'webhook-certs';

const ofCertManager = (kind, name, spec, metadata) => ({
  apiVersion: 'cert-manager.io/v1',
  kind,
  metadata: { name, namespace: 'hooks', ...metadata },
  spec,
});

export const issuer = (name = 'self', spec = { selfSigned: {} }, metadata = {}) =>
  ofCertManager('Issuer', name, spec, metadata);

export const certificate = (spec = {}, name = 'serving', metadata = {}) =>
  ofCertManager(
    'Certificate',
    name,
    { secretName: `${name}-tls`, dnsNames: ['hook.hooks.svc'], issuerRef: { name: 'self' }, ...spec },
    metadata,
  );

export const INJECT = { 'cert-manager.io/inject-ca-from': 'hooks/serving' };
export const calling = (name = 'hook', namespace = 'hooks') => ({ service: { name, namespace } });

export const configuration = (annotations = INJECT, clientConfigs = [calling()], more = {}) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name: 'checks', annotations },
  webhooks: clientConfigs.map((clientConfig, index) => ({ name: `n${index}.example.com`, clientConfig, ...more })),
});

export const service = (name = 'hook') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name } },
});

export const deployment = (name = 'hook', spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name }], volumes: [{ name: 'tls', secret: { secretName: 'serving-tls' } }], ...spec },
    },
  },
});

export const role = (apiGroup, resource, verb, more = {}, labels = {}) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'operator', labels },
  rules: [{ apiGroups: [apiGroup], resources: [resource], verbs: [verb], ...more }],
});

/** The text of a file in test/fixtures/convert. */
export const sample = (name) => readFileSync(join(ROOT, 'test', 'fixtures', 'convert', `${name}.yaml`), 'utf8');
