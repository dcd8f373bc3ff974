// What the policies of many releases add to the writes of others. Two API servers take turns, and one has the policies.
import { pathOf, VALIDATING } from '../support/api.ts';
import { startApiServer } from '../support/api-server.ts';
import { CONFIG_MAP_RULES, render } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { apply, isPolicy } from '../support/policies.ts';
import { makeCa } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, severalAtOnce } from './samples.ts';

const RELEASES = Array.from({ length: 50 }, (_, index) => `release-${index}`);
const CA_BUNDLE = btoa((await makeCa()).cert);
const WRITES = 100 * ROUNDS;

const hookOf = (namespace, name, caBundle?) => ({
  name: 'a.example.com',
  clientConfig: { service: { namespace, name }, caBundle },
  rules: CONFIG_MAP_RULES,
  objectSelector: { matchLabels: { never: 'set' } },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
});

function crdOf100Kb() {
  const { spec } = crdOf('things', 'example.com');
  const fields = Array.from({ length: 500 }, (_, index) => [
    `f${index}`,
    { type: 'string', description: 'x'.repeat(160) },
  ]);
  spec.versions[0].schema.openAPIV3Schema.properties = Object.fromEntries(fields);
  return { spec };
}

const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
const deployment = { spec: { selector: { matchLabels: { a: 'b' } }, template } };
/** Each has a kind, a namespace, a name and the rest of the object. */
const OBJECTS = {
  'A ConfigMap': ['ConfigMap', 'others', 'a', {}],
  'A Deployment': ['Deployment', 'others', 'a', deployment],
  'A Secret': ['Secret', 'others', 'a', {}],
  "A Secret in a release's namespace": ['Secret', RELEASES[0], 'a', {}],
  'A webhook configuration': [VALIDATING, '', 'a', { webhooks: [hookOf('others', 'a', CA_BUNDLE)] }],
  'A CRD of 100 KB': ['CustomResourceDefinition', '', 'things.example.com', crdOf100Kb()],
};

async function installPolicies(api) {
  const data = { 'ca.crt': CA_BUNDLE };
  await severalAtOnce(RELEASES, async (name) => {
    const values = { admissionPolicies: { fill: 'v1' }, fullnameOverride: name };
    await api.within(name).create('Secret', `${name}-tls-policy-bundle`, { data });
    for (const object of (await render(values, { release: name, namespace: name })).filter(isPolicy))
      await apply(api, object);
  });
  for (const name of RELEASES) {
    const configuration = { metadata: { name: 'trial' }, webhooks: [hookOf(name, name)] };
    await until(`the policy of ${name}`, async () => {
      const { webhooks } = await api.must('POST', `${pathOf(VALIDATING)}?dryRun=All`, configuration);
      return webhooks[0].clientConfig.caBundle;
    });
  }
}

/** The median milliseconds of a stored patch, for each server. */
async function timeWrites(apis, [kind, namespace, name, object]) {
  const times = apis.map(() => []);
  for (const api of apis) await api.within(namespace).create(kind, name, object);
  for (let count = 0; count < WRITES; count++) {
    const patch = { metadata: { annotations: { count: String(count) } } };
    for (const index of count % 2 ? [0, 1] : [1, 0])
      times[index].push(1000 * (await seconds(() => apis[index].within(namespace).patch(kind, name, patch))));
  }
  return times.map(median);
}

export async function benchPolicyCost() {
  const servers = await Promise.all([0, 1].map(() => startApiServer({ program: 'kube-apiserver-newest' })));
  const apis = servers.map(({ api }) => api);
  const rows = [];
  try {
    for (const api of apis) for (const name of ['others', ...RELEASES]) await api.within().create('Namespace', name);
    await installPolicies(apis[1]);
    for (const [title, object] of Object.entries(OBJECTS)) rows.push([title, ...(await timeWrites(apis, object))]);
  } finally {
    await Promise.all(servers.map(({ stop }) => stop()));
  }
  printTable(
    `A write by someone else, beside the policies of ${RELEASES.length} releases`,
    ['Object', 'Without, ms', 'With, ms'],
    rows.map(([title, ...times]) => [title, ...times.map((time) => time.toFixed(2))]),
  );
  for (const [title, without, beside] of rows) printVerdict(title, 100 * (beside / without - 1), 5, '%');
}
