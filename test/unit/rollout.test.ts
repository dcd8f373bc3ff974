// The expected values are the rules that Kubernetes documents for each controller.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rolloutOf } from '../../src/cluster/pods/rollout.ts';

const read = (kind, spec, status = {}, metadata = {}) => rolloutOf(kind, { metadata, spec, status });
const deployment = (replicas, rollingUpdate, readyReplicas = replicas) =>
  read('deployment', { replicas, strategy: { type: 'RollingUpdate', rollingUpdate } }, { readyReplicas });
const statefulSet = (replicas, rollingUpdate?, readyReplicas = replicas) =>
  read('statefulset', { replicas, updateStrategy: { rollingUpdate } }, { readyReplicas });
const daemonSet = (nodes, rollingUpdate?) =>
  read('daemonset', { updateStrategy: { rollingUpdate } }, { desiredNumberScheduled: nodes, numberReady: nodes });

const GAPS = {
  'one replica with the defaults': [deployment(1, { maxUnavailable: '25%', maxSurge: '25%' }), false],
  Recreate: [read('deployment', { replicas: 3, strategy: { type: 'Recreate' } }, { readyReplicas: 3 }), true],
  'one replica that may be unavailable': [deployment(1, { maxUnavailable: 1, maxSurge: 1 }), true],
  'one of two': [deployment(2, { maxUnavailable: 1, maxSurge: 0 }), false],
  'one of two, while one is ready': [deployment(2, { maxUnavailable: 1, maxSurge: 0 }, 1), true],
  '99% of two, rounded down': [deployment(2, { maxUnavailable: '99%', maxSurge: 0 }), false],
  '100%': [deployment(3, { maxUnavailable: '100%', maxSurge: 1 }), true],
  'no surge, and a share that rounds to none': [deployment(1, { maxUnavailable: '25%', maxSurge: 0 }), true],
  'a StatefulSet of one': [statefulSet(1), true],
  'a StatefulSet of two': [statefulSet(2), false],
  'a StatefulSet that updates both at once': [statefulSet(2, { maxUnavailable: 2 }), true],
  'a DaemonSet on one node': [daemonSet(1, { maxUnavailable: 1, maxSurge: 0 }), true],
  'a DaemonSet on one node that surges': [daemonSet(1, { maxUnavailable: 0, maxSurge: '10%' }), false],
  'a DaemonSet on two nodes': [daemonSet(2), false],
  '51% of two nodes, rounded up': [daemonSet(2, { maxUnavailable: '51%' }), true],
};

for (const [name, [rollout, hasGap]] of Object.entries(GAPS))
  test(`${name}: ${hasGap ? 'a gap' : 'no gap'}`, () => assert.equal('gapFix' in rollout, hasGap));

test('a new template replaces no pod under OnDelete, while paused, or below a partition', () => {
  const updateStrategy = { type: 'OnDelete' };
  assert.match(read('daemonset', { updateStrategy }).frozen.why, /OnDelete/);
  assert.match(read('statefulset', { updateStrategy }).frozen.why, /OnDelete/);
  assert.match(read('deployment', { paused: true }).frozen.why, /paused/);
  assert.equal(statefulSet(3, { partition: 0 }).frozen, undefined);
  const partitioned = { ordinals: { start: 5 }, updateStrategy: { rollingUpdate: { partition: 2 } } };
  assert.equal(read('statefulset', partitioned).frozen.belowOrdinal, 7);
});

test('a rollout is under way until the controller has seen the template and replaced every pod', () => {
  const metadata = {
    generation: 2,
    managedFields: [{ time: '2030-01-02T00:00:00Z' }, { time: '2030-01-01T00:00:00Z' }],
  };
  const movedAt = (kind, status) => read(kind, {}, { observedGeneration: 2, ...status }, metadata).movedAt;
  assert.deepEqual(
    [
      movedAt('deployment', { replicas: 2, updatedReplicas: 2 }),
      movedAt('deployment', { replicas: 2, updatedReplicas: 2, observedGeneration: 1 }),
      movedAt('deployment', { replicas: 3, updatedReplicas: 2 }),
      movedAt('daemonset', { desiredNumberScheduled: 2, updatedNumberScheduled: 2 }),
      movedAt('daemonset', { desiredNumberScheduled: 2 }),
    ],
    [undefined, Date.UTC(2030, 0, 2), Date.UTC(2030, 0, 2), undefined, Date.UTC(2030, 0, 2)],
  );
});
