import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CHART, HELM_ENV, helmHookOf, HELMS, ofKind, parentChart, render, renderError } from '../support/charts.ts';
import { convert, objectsIn, renderShape, SHAPES } from '../support/convert.ts';
import { makeCa } from '../support/pki.ts';
import { run } from '../support/process.ts';
import { identity, runsOf } from './support.ts';

const GROUP = 'admissionregistration.k8s.io';
const both = (wish) => ({ admissionPolicies: { fill: wish, guard: wish } });
const serving = (...kinds) => ({ flags: kinds.flatMap((kind) => ['--api-versions', `${GROUP}/${kind}`]) });
const BETA = serving('v1beta1/MutatingAdmissionPolicy', 'v1/ValidatingAdmissionPolicy');
const policiesIn = (objects) =>
  objects
    .filter((object) => object.kind.endsWith('AdmissionPolicy') && !helmHookOf(object))
    .map(({ apiVersion, kind }) => `${apiVersion.split('/')[1]} ${kind}`)
    .sort();
const GUARD = ['v1 ValidatingAdmissionPolicy'];
const BOTH = ['v1 MutatingAdmissionPolicy', ...GUARD];
const BOTH_ON_BETA = ['v1 ValidatingAdmissionPolicy', 'v1beta1 MutatingAdmissionPolicy'];

const bindingIn = (objects) => ofKind(objects, 'MutatingAdmissionPolicyBinding').find((each) => !helmHookOf(each));

function assertKeepsParameter(objects) {
  const { spec } = bindingIn(objects);
  assert.ok(runsOf(objects).length > 0);
  for (const args of runsOf(objects)) assert.ok(args.includes(`--bundle-secret=${spec.paramRef.name}`));
  for (const { metadata, rules } of ofKind(objects, 'Role')) {
    assert.equal(metadata.namespace, spec.paramRef.namespace);
    assert.ok(rules.some(({ resourceNames }) => resourceNames?.includes(spec.paramRef.name)));
  }
}

test('by default the guard follows the version of Kubernetes, and the fill policy the kinds that Helm sees', async () => {
  const stable = serving('v1beta1/MutatingAdmissionPolicy', 'v1/MutatingAdmissionPolicy').flags;
  for (const helm of HELMS) {
    for (const [flags, expected] of [
      [['--kube-version=1.29.9'], []],
      [['--kube-version=1.30.0-gke.1'], GUARD],
      [['--kube-version=1.36.0'], GUARD],
      [serving('v1/ValidatingWebhookConfiguration').flags, []],
      [BETA.flags, BOTH_ON_BETA],
      [stable, BOTH],
    ])
      assert.deepEqual(policiesIn(await render({}, { helm, flags })), expected, `${helm} ${flags}`);
  }
});

test('offline, true renders v1, unless the given version or APIs say v1beta1', async () => {
  for (const helm of HELMS) {
    const { stdout } = await run(helm, ['template', CHART, '--set=admissionPolicies.fill=true'], { env: HELM_ENV });
    assert.deepEqual(policiesIn(objectsIn(stdout)), BOTH);
    for (const [fill, flags, expected] of [
      [true, ['--kube-version=1.36.0'], BOTH],
      [true, ['--kube-version=1.34.3'], BOTH_ON_BETA],
      [true, ['--kube-version=1.35'], BOTH_ON_BETA],
      [true, ['--kube-version=1.36.0', ...BETA.flags], BOTH_ON_BETA],
      ['v1', ['--kube-version=1.34.3'], BOTH],
    ])
      assert.deepEqual(policiesIn(await render({ admissionPolicies: { fill } }, { helm, flags })), expected);
  }
});

test('true is refused where a policy cannot work, and auto gives way', async () => {
  const theirs = { serviceAccount: { name: 'operator' } };
  assert.match(await renderError([both(true), theirs]), /guard would deny every other write .* serviceAccount.name/);
  assert.deepEqual(policiesIn(await render([both('auto'), theirs], BETA)), ['v1beta1 MutatingAdmissionPolicy']);
  const fixed = { issuer: { type: 'static', caBundle: (await makeCa()).cert }, secret: { name: 'theirs' } };
  assert.match(await renderError([both(true), fixed]), /static runs no Jobs, which admissionPolicies.fill is for/);
  assert.deepEqual(policiesIn(await render([both('auto'), fixed], BETA)), []);
  assert.match(await renderError(both('yes')), /admissionPolicies\/fill/);
  const clash = { secret: { name: 'a', caName: 'a-policy-bundle' } };
  assert.match(await renderError([both(true), clash]), /keeps its bundle in Secret a-policy-bundle/);
});

test('every run keeps the parameter, and none has a right on a policy', async () => {
  const everything = { secret: { name: 'a'.repeat(250), deleteOnUninstall: true }, watch: { enabled: true } };
  for (const values of [everything, { hooks: { enabled: false } }]) {
    const objects = await render([both(true), values]);
    assertKeepsParameter(objects);
    assert.ok(bindingIn(objects).spec.paramRef.name.length <= 253);
    assert.doesNotMatch(JSON.stringify(ofKind(objects, 'ClusterRole')), /admissionpolic/);
  }
});

test("the include and convert render them, for the parent's names", async () => {
  const included = await render(
    { namespaceOverride: 'other' },
    { chart: parentChart('examples/parent-chart'), ...BETA },
  );
  assert.deepEqual(policiesIn(included), BOTH_ON_BETA);
  assertKeepsParameter(included);
  assert.match(included.text, /host in \["demo-my-webhook-webhook\.other\.svc"/);

  const flags = ['--namespace=hooks', '--set=admissionPolicies.fill=true', '--set=admissionPolicies.guard=true'];
  const converted = objectsIn((await convert(await renderShape(SHAPES.selfSigned), flags)).stdout);
  assert.deepEqual(policiesIn(converted), BOTH);
  assertKeepsParameter(converted);
});

test('no name that could end a CEL string gets into a policy, and of a URL only the host does', async () => {
  const text = 'a"] || true || ["';
  for (const values of [
    { service: { additionalNames: [text] } },
    { certificate: { dnsNames: [text] } },
    { targets: { urls: [`https://${text}/`] } },
    { targets: { crds: [text] }, service: { name: 'a' } },
    { clusterDomain: text },
  ])
    assert.match(await renderError([both(true), values]), /is not valid/);
  const objects = await render([both(true), { targets: { urls: ['https://a.example.com/"]||true||["'] } }]);
  assert.doesNotMatch(JSON.stringify(ofKind(objects, 'MutatingAdmissionPolicy')), /\|\|true/);
});

test('the first hooks take the rights that the policies need, and no two objects share a kind and a name', async () => {
  const objects = await render({}, { flags: [...BETA.flags, '--is-upgrade'] });
  const weightOf = ({ metadata }) => Number(metadata.annotations?.['helm.sh/hook-weight'] ?? 0);
  const first = objects.filter((object) => weightOf(object) === Math.min(...objects.map(weightOf)));
  assert.deepEqual(first.map(({ kind }) => kind).sort(), [
    'MutatingAdmissionPolicy',
    'MutatingAdmissionPolicyBinding',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
  ]);
  assert.equal(new Set(objects.map(identity)).size, objects.length);
});
