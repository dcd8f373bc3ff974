// The expected values follow the API server's rules for matching a webhook.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { mayBlockJobs, mayBlockPods, namespaceLabels } from '../../src/cluster/targets/self-blocking.ts';

const rule = (resource, operation = 'CREATE', more = {}) => ({
  rules: [{ apiGroups: ['*'], operations: [operation], resources: [resource], ...more }],
});
const notIn = (key, value) => ({ matchExpressions: [{ key, operator: 'NotIn', values: [value] }] });

test('only the writes that a Job needs count', () => {
  for (const [scope, expected] of [
    [rule('pods/*'), true],
    [rule('*/*'), true],
    [rule('jobs'), true],
    [rule('secrets', 'UPDATE'), true],
    [rule('pods', 'UPDATE'), false],
    [rule('pods/exec'), false],
    [rule('*', '*', { scope: 'Cluster' }), false],
  ])
    assert.equal(mayBlockJobs(scope, 'ns'), expected, JSON.stringify(scope));
});

test("a label exempts the pods or the namespace that has it, but not the Job's Secrets", () => {
  const [skip, namespace] = [{ skip: 'yes' }, namespaceLabels('ns')];
  const byObject = { ...rule('*'), objectSelector: notIn('skip', 'yes') };
  assert.equal(mayBlockPods(byObject, {}, namespace), true);
  assert.equal(mayBlockPods(byObject, skip, namespace), false);
  assert.equal(mayBlockJobs(byObject, 'ns', { pods: skip, jobs: skip }), true);
  const byNamespace = { ...rule('*'), namespaceSelector: notIn('skip', 'yes') };
  assert.equal(mayBlockPods(byNamespace, skip, namespace), true);
  assert.equal(mayBlockJobs(byNamespace, 'ns', { namespace: skip }), false);
});

test('a pod also needs its binding, which has none of its labels', () => {
  const [skip, namespace] = [{ skip: 'yes' }, namespaceLabels('ns')];
  for (const [resource, expected] of [
    ['pods/binding', true],
    ['*/binding', true],
    ['pods/*', true],
    ['pods', false],
    ['*', false],
  ])
    assert.equal(
      mayBlockPods({ ...rule(resource), objectSelector: notIn('skip', 'yes') }, skip, namespace),
      expected,
      resource,
    );
});
