// What the policies of many releases add to the writes of others. Three API servers take turns: one with no policy, one
// with ours, and one with as many that match nothing, which shows what the API server takes for any policy.
import { pathOf, VALIDATING } from '../support/api.ts';
import { startApiServer } from '../support/api-server.ts';
import { CONFIG_MAP_RULES, render } from '../support/charts.ts';
import { crdOf } from '../support/crd.ts';
import { apply, isPolicy } from '../support/policies.ts';
import { makeCa } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds } from './samples.ts';

const RELEASES = Array.from({ length: 50 }, (_, index) => `release-${index}`);
const CA_BUNDLE = btoa((await makeCa()).cert);
const WRITES_PER_TURN = 20;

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

const NOTHING = [{ apiGroups: ['none.invalid'], apiVersions: ['v1'], resources: ['none'], operations: ['CREATE'] }];
const matchingNothing = ({ spec, ...rest }) => ({
  ...rest,
  spec: spec.matchConstraints ? { ...spec, matchConstraints: { resourceRules: NOTHING } } : spec,
});

/** `policies` are those of the release "a-template". */
async function serverWith(policies) {
  const server = await startApiServer({ program: 'kube-apiserver-newest' });
  const { api } = server;
  await api.within().create('Namespace', 'others');
  for (const name of RELEASES) {
    await api.within().create('Namespace', name);
    await api.within(name).create('Secret', `${name}-tls-policy-bundle`, { data: { 'ca.crt': CA_BUNDLE } });
    for (const policy of policies) await apply(api, JSON.parse(JSON.stringify(policy).replaceAll('a-template', name)));
  }
  return server;
}

async function untilAllFill(api) {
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
  const servers = apis.map((api) => ({ objects: api.within(namespace), times: [] }));
  for (const { objects } of servers) await objects.create(kind, name, object);
  for (let turn = 0; turn < 4 * ROUNDS; turn++) {
    for (const { objects, times } of turn % 2 ? servers.toReversed() : servers) {
      for (let count = 0; count < WRITES_PER_TURN; count++) {
        const patch = { metadata: { annotations: { count: String(times.length) } } };
        times.push(1000 * (await seconds(() => objects.patch(kind, name, patch))));
      }
    }
  }
  return servers.map(({ times }) => median(times));
}

export async function benchPolicyCost() {
  const name = 'a-template';
  const values = { admissionPolicies: { fill: 'v1' }, fullnameOverride: name };
  const ours = (await render(values, { release: name, namespace: name })).filter(isPolicy);
  const servers = await Promise.all([[], ours.map(matchingNothing), ours].map(serverWith));
  const apis = servers.map(({ api }) => api);
  const rows = [];
  try {
    await untilAllFill(apis.at(-1));
    for (const [title, object] of Object.entries(OBJECTS)) rows.push([title, ...(await timeWrites(apis, object))]);
  } finally {
    await Promise.all(servers.map(({ stop }) => stop()));
  }
  printTable(
    `A write by someone else, beside the policies of ${RELEASES.length} releases`,
    ['Object', 'No policy, ms', 'Policies that match nothing, ms', 'Ours, ms'],
    rows.map(([title, ...times]) => [title, ...times.map((time) => time.toFixed(2))]),
  );
  for (const [title, without, , beside] of rows) printVerdict(title, 100 * (beside / without - 1), 5, '%');
}
