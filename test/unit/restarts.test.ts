// A pod that does not reload. A certificate lasts 365 days, is renewed with 30 left, and a pod has 2 minutes to load it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sightingOf, staleReport } from '../../src/plan/pods/sighting.ts';
import { assess } from '../../src/plan/situation.ts';
import { DAY, MINUTE } from '../../src/lib/time.ts';
import { settingsWith } from '../support/settings.ts';
import { World } from '../support/world.ts';

const REF = { kind: 'deployment', name: 'svc' };
const GAP = { gapFix: 'give it more replicas' };
const BASE = { 'validating-webhook': ['a', 'b'], restart: 'deployment/svc', phase: 'routine', settle: '0s' };
const roleOf = (phase) => settingsWith({ phase }).role;

/** The moment at which a run has replaced the pod's certificate, with `left` of it. */
function replaced(workload = {}, { left = 30 * DAY, flags = {} } = {}) {
  const world = new World();
  world.reconcile(settingsWith(BASE));
  const [leaf] = world.servingSecret.chain;
  world.pods = [{ leaf }];
  world.now = leaf.notAfter - left;
  world.reconcile(settingsWith({ ...BASE, ...flags, restart: [] }));
  world.workloads = [{ ...REF, ...workload }];
  const settings = (more) => ({ ...settingsWith({ ...BASE, ...flags }), ...more });
  const plan = (more = {}, memory = {}) => world.plan(settings(more), memory);
  const rolls = (more = {}) => plan(more).steps.some(({ action }) => action === 'Restart');
  const sighting = (more = {}) => sightingOf(assess(...world.input(settings(more))));
  return { world, end: leaf.notAfter, plan, rolls, sighting };
}

function onlyFinding({ steps, findings }) {
  assert.deepEqual([steps, findings.length], [[], 1]);
  return findings[0];
}

test('a workload is rolled after the grace, unless its pod has reloaded', () => {
  const { world, plan, rolls } = replaced();
  world.now += 2 * MINUTE - 1;
  assert.partialDeepStrictEqual(onlyFinding(plan()), { level: 'info', waitUntil: Infinity });
  world.now += 1;
  assert.ok(rolls());
  world.syncPod(world.pods[0]);
  assert.deepEqual([plan().steps, plan().findings], [[], []]);
});

test('a certificate that ends within the grace is replaced before that', () => {
  const { world, rolls } = replaced({}, { left: MINUTE });
  assert.ok(!rolls());
  world.now += MINUTE / 2;
  assert.ok(rolls());
});

test('a roll with a gap waits for the last 15 days, and neither holds nor fails a run', () => {
  const { world, end, plan, rolls } = replaced(GAP);
  assert.partialDeepStrictEqual(onlyFinding(plan()), { level: 'info', waitUntil: undefined });
  world.now = end - 15 * DAY - 1;
  const { level, waitUntil, isUnhealthy, message } = onlyFinding(plan());
  assert.deepEqual(
    [level, waitUntil, isUnhealthy, plan().nextDeadline],
    ['warning', undefined, undefined, world.now + 1],
  );
  assert.match(message, /first run after 2030-12-17T00:00:00Z\. To avoid the gap, give it more replicas/);
  world.now += 1;
  assert.ok(rolls());
});

test('a rarer schedule gets three of its runs, and with none nothing is held', () => {
  const { world, end, rolls } = replaced(GAP);
  world.now = end - 21 * DAY - 1;
  assert.deepEqual([rolls({ renewalGap: 7 * DAY }), rolls({ renewalGap: Infinity })], [false, true]);
  world.now += 1;
  assert.ok(rolls({ renewalGap: 7 * DAY }));
});

test('a gap is accepted for a refused pod, a leaked CA, a name that will be called, and a typed --restart', () => {
  assert.ok(replaced(GAP, { left: -1 }).rolls());
  const afterGrace = (flags, more = {}) => {
    const { world, rolls } = replaced(GAP, { left: 300 * DAY, flags });
    world.now += 2 * MINUTE;
    return rolls(more);
  };
  const typed = (restart) => ({ typed: { ...settingsWith(), restart } });
  assert.deepEqual(
    [
      afterGrace({ 'ca-rotation-token': 'new', leaked: true }),
      afterGrace({ service: 'moved', phase: 'pre' }),
      afterGrace({ 'cert-rotation-token': 'new' }, typed([REF])),
    ],
    [true, true, true],
  );
  assert.deepEqual(
    [
      afterGrace({ 'ca-rotation-token': 'new' }),
      afterGrace({ 'dns-name': 'extra.example.com' }),
      afterGrace({ 'cert-rotation-token': 'new' }, typed([])),
    ],
    [false, false, false],
  );
});

test('a pod that is not ready is rolled once it is, or before its certificate ends', () => {
  const { world, end, plan, rolls } = replaced();
  world.pods[0].ready = false;
  world.now += DAY;
  assert.equal(onlyFinding(plan()).level, 'warning');
  world.now = end - 15 * DAY;
  assert.ok(rolls());
});

test('a rollout that is moving is left to end, but not into the last 10 days', () => {
  const { world, end, rolls } = replaced();
  world.now += DAY;
  world.workloads[0].movedAt = world.now - 3 * MINUTE + 1;
  assert.ok(!rolls());
  world.now += 1;
  assert.ok(rolls());
  world.workloads[0].movedAt = world.now = end - 10 * DAY;
  assert.ok(rolls());
});

test('the pre hook leaves a pod whose certificate is still good to Helm and the post hook', () => {
  const { world, rolls } = replaced();
  world.now += DAY;
  assert.deepEqual([rolls({ role: roleOf('pre') }), rolls({ role: roleOf('post') })], [false, true]);
});

test('a pod that no restart reaches fails the CronJob after the grace, with the cause', () => {
  const refusedAt = (world) => ({ refusedAt: new Map([['deployment/svc', world.now]]) });
  for (const [prepare, cause] of [
    [(world) => void (world.workloads[0].frozen = { why: 'is paused' }), /deployment\/svc is paused/],
    [(world) => void (world.workloads = []), /deployment\/svc cannot be read/],
    [refusedAt, /the restart of deployment\/svc was refused/],
  ]) {
    const { world, plan } = replaced();
    assert.partialDeepStrictEqual(onlyFinding(plan({}, prepare(world))), { level: 'info', waitUntil: undefined });
    world.now += 2 * MINUTE;
    const { level, waitUntil, message } = onlyFinding(plan({}, prepare(world)));
    assert.deepEqual([level, waitUntil], ['error', undefined]);
    assert.match(message, /kubectl -n ns delete pod svc-5d4f-00000/);
    assert.match(message, cause);
  }
});

test('a partition keeps only the pods below it', () => {
  const { world, plan } = replaced({ kind: 'statefulset', frozen: { why: 'has the partition 1', belowOrdinal: 1 } });
  world.now += DAY;
  const actionsFor = (name) => {
    world.readPods = () => [
      { pods: [{ name, service: 'svc', ready: true, chain: [world.pods[0].leaf] }], workloads: world.workloads },
    ];
    return plan({ restart: [{ kind: 'statefulset', name: 'svc' }] }).steps.map(({ action }) => action);
  };
  assert.deepEqual([actionsFor('svc-0'), actionsFor('svc-1')], [[], ['Restart']]);
});

test('a leaked CA is not waited for beyond the grace when its pod cannot be rolled', () => {
  const flags = { 'ca-rotation-token': 'new', leaked: true };
  const { world, plan } = replaced({ frozen: { why: 'is paused' } }, { left: 300 * DAY, flags });
  const kept = plan().findings.find(({ reason }) => reason === 'CaKept');
  assert.partialDeepStrictEqual(kept, { level: 'error', waitUntil: world.now + 2 * MINUTE });
});

test('within the grace, only a certificate that is about to expire is unhealthy', () => {
  const judged = (left, more = {}) => {
    const { level, isUnhealthy } = replaced({}, { left }).plan({ restart: [], ...more }).findings[0];
    return [level, isUnhealthy];
  };
  assert.deepEqual(judged(25 * DAY), ['info', undefined]);
  assert.deepEqual(judged(3 * DAY), ['warning', true]);
  assert.deepEqual(judged(20 * DAY, { renewalGap: 21 * DAY }), ['warning', true]);
});

test('the summary tells of a pod once it is overdue, and until it is seen to have moved on', () => {
  const { world, sighting } = replaced(GAP);
  assert.equal(staleReport(undefined, sighting()), undefined);
  world.now += 2 * MINUTE;
  const published = staleReport(undefined, sighting());
  assert.partialDeepStrictEqual(published, { notAfter: '2031-01-01T00:00:00Z', restartAfter: '2030-12-17T00:00:00Z' });

  world.servingSecret.changedAt = world.now;
  assert.deepEqual(staleReport(published, sighting()), published);
  world.arePodsHidden = true;
  assert.deepEqual(staleReport(published, sighting()), published);
  assert.deepEqual(staleReport(published, sighting({ probePods: false, role: roleOf('manual') })), published);
  assert.equal(staleReport(published, sighting({ probePods: false })), undefined);
  world.arePodsHidden = false;
  world.syncPod(world.pods[0]);
  assert.equal(staleReport(published, sighting()), undefined);
});
