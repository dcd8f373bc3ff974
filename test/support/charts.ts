import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load as parse, loadAll } from 'js-yaml';
import { attempt, randomName, ROOT, run, temporaryFolder } from './process.ts';

export const CHART = join(ROOT, 'chart');
export const HELMS = ['helm3', 'helm4'];
/** IMAGE_TAG lets several checkouts share one cluster. */
const TAG = process.env.IMAGE_TAG ?? 'test';
export const IMAGE = { registry: 'localhost', repository: 'webhook-certs', tag: TAG };
export const IMAGE_NAME = `localhost/webhook-certs:${TAG}`;

/** A copy of a parent chart, with ours as its dependency. */
export function parentChart(folder) {
  const copy = temporaryFolder();
  cpSync(join(ROOT, folder), copy, { recursive: true });
  cpSync(CHART, join(copy, 'charts', 'webhook-certs'), { recursive: true });
  return copy;
}

/** For tests of what the Jobs do by themselves: nothing else mends a bundle, or renews. */
export const JOBS_ONLY = { watch: { enabled: false }, admissionPolicies: { fill: false } };
/** For tests of pods that get their certificate late, which the chart would otherwise roll. */
export const NO_RESTART = { reload: { restart: { deployments: [] } } };

export const example = (name) => parse(readFileSync(join(ROOT, 'examples', 'values', `${name}.yaml`), 'utf8'));

const scratch = temporaryFolder();
export const HELM_ENV = { HELM_CACHE_HOME: scratch, HELM_CONFIG_HOME: scratch, HELM_DATA_HOME: scratch };

/** JSON, with an escape for each character that YAML would refuse or take for a line break. */
export const asValuesFile = (values) =>
  JSON.stringify(values).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Flags for layers of values; a string is the path of a values file. */
export function valuesFlags(...layers) {
  return layers.flatMap((layer) => {
    if (typeof layer === 'string') return ['--values', layer];
    const file = join(scratch, randomName('values'));
    writeFileSync(file, asValuesFile(layer ?? {}));
    return ['--values', file];
  });
}

function templateArguments(values, { chart = CHART, release = 'demo', namespace = 'hooks', flags = [] }) {
  return [
    'template',
    release,
    chart,
    '--namespace',
    namespace,
    '--kube-version',
    '1.34.0',
    ...valuesFlags(...[values].flat()),
    ...flags,
  ];
}

export async function render(values = {}, { helm = 'helm4', ...options } = {}) {
  const { stdout } = await run(helm, templateArguments(values, options), { env: HELM_ENV });
  const objects = loadAll(stdout);
  return Object.assign(objects.filter(Boolean), { text: stdout });
}

/** Gives `objects`, or the `error` that Helm printed. */
export async function tryRender(values, { helm = 'helm4', ...options } = {}) {
  const { code, stdout, stderr } = await attempt(helm, templateArguments(values, options), { env: HELM_ENV });
  return code === 0 ? { objects: loadAll(stdout).filter(Boolean) } : { error: stderr };
}

export async function renderError(values, options = {}) {
  const { error } = await tryRender(values, options);
  if (error === undefined) throw new Error(`These values were accepted: ${JSON.stringify(values)}`);
  return error;
}

export const podOf = ({ kind, spec, metadata }) =>
  kind === 'Pod' ? { metadata, spec } : (spec?.jobTemplate?.spec.template ?? spec?.template);
export const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
export const helmHookOf = ({ metadata }) => metadata.annotations?.['helm.sh/hook'];

export const CONFIG_MAP_RULES = [
  { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] },
];
