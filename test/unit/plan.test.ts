import assert from 'node:assert/strict';
import { test } from 'node:test';
import { belongsTo } from '../../src/plan/pods/stale.ts';
import { previewPlan } from '../../src/plan/preview.ts';
import { DAY, HOUR } from '../../src/lib/time.ts';
import { settingsWith as withFlags } from '../support/settings.ts';
import { World } from '../support/world.ts';

const settingsWith = (flags = {}) => withFlags({ 'validating-webhook': ['a', 'b'], ...flags });

function installed(flags = {}) {
  const world = new World();
  world.reconcile(settingsWith(flags));
  world.pods = [{ leaf: world.servingSecret.chain[0] }];
  return world;
}

const WINDOWS = [
  [{}, 335 * DAY, 'Issue Expiring'],
  [{ 'cert-validity': '30d' }, 20 * DAY, 'Issue Expiring'],
  [{ 'cert-validity': '3650d' }, 3560 * DAY, 'StoreTrust Expiring'],
  [{ 'ca-validity': '90d' }, 60 * DAY, 'StoreTrust Expiring'],
];

for (const [flags, due, step] of WINDOWS) {
  test(`with ${JSON.stringify(flags)}, "${step}" comes on day ${due / DAY} and no sooner`, () => {
    const [world, settings] = [installed(flags), settingsWith(flags)];
    const start = world.now;
    world.now += due - 1;
    assert.partialDeepStrictEqual(world.plan(settings), { nextDeadline: start + due });
    assert.deepEqual(world.reconcile(settings), []);
    world.now += 1;
    assert.equal(world.reconcile(settings)[0], step);
  });
}

test('a certificate is backdated by an hour, and never outlives its CA', () => {
  const world = installed({ 'ca-validity': '100d' });
  assert.partialDeepStrictEqual(world.servingSecret.chain[0], {
    notBefore: world.now - HOUR,
    notAfter: world.now + 100 * DAY,
  });
});

test('old names stay through a move, and go with the next renewal unless a target still dials them', () => {
  for (const [host, keepsOldName] of [
    ['moved.ns.svc', false],
    ['svc.ns.svc', true],
  ]) {
    const [world, moved] = [installed(), settingsWith({ service: 'moved' })];
    assert.deepEqual(world.reconcile(moved), ['Issue NameMissing']);
    assert.ok(world.servingSecret.chain[0].names.includes('svc.ns.svc'));
    world.entries.forEach((entry) => (entry.host = host));
    world.now += 340 * DAY;
    assert.deepEqual(world.reconcile(moved), ['Issue Expiring']);
    assert.equal(world.servingSecret.chain[0].names.includes('svc.ns.svc'), keepsOldName);
  }
});

const RETIREMENTS = [
  ['the pods have moved on', (world) => world.syncPod(world.pods[0]), DAY],
  ['the pods cannot be seen', (world) => (world.arePodsHidden = true), 365 * DAY + 1],
];

for (const [when, prepare, after] of RETIREMENTS) {
  test(`when ${when}, the old CA goes after ${Math.round(after / DAY)} days`, () => {
    const [world, settings] = [installed(), settingsWith({ 'ca-rotation-token': 'new', settle: '0s' })];
    world.reconcile(settings);
    prepare(world);
    const trustedAfter = (time) => {
      world.now += time;
      world.reconcile(settings);
      return world.entries[0].cas.length;
    };
    assert.deepEqual([trustedAfter(after - HOUR), trustedAfter(HOUR - 1), trustedAfter(1)], [2, 2, 1]);
  });
}

test('a pod that serves a name too few holds the pre hook, and fails it only for a name that will be dialled', () => {
  for (const [flags, level] of [
    [{ service: 'moved' }, 'error'],
    [{ 'dns-name': 'extra.example.com' }, 'warning'],
  ]) {
    const [world, settings] = [installed(), settingsWith({ phase: 'pre', ...flags })];
    world.reconcile(settings);
    assert.partialDeepStrictEqual(world.plan(settings).findings, [
      { reason: 'StalePod', level, waitUntil: world.now + settings.reloadGrace },
    ]);
    world.syncPod(world.pods[0]);
    assert.deepEqual(world.plan(settings).findings, []);
  }
});

test('the pre hook does not wait for pods that mount another Secret', () => {
  const [world, settings] = [installed(), settingsWith({ phase: 'pre', service: 'renamed', secret: 'renamed' })];
  Object.assign(world, { caSecret: undefined, servingSecret: undefined });
  assert.ok(world.reconcile(settings).includes('Issue Missing'));
  assert.deepEqual(world.plan(settings).findings, []);
});

test('the post hook does not pass while a ready pod would be refused', () => {
  const [world, settings] = [installed(), settingsWith({ phase: 'post' })];
  world.now += 400 * DAY;
  assert.deepEqual(world.reconcile(settings), ['Issue Expired']);
  assert.partialDeepStrictEqual(world.plan(settings).findings, [
    { reason: 'PodRefused', level: 'error', waitUntil: Infinity },
  ]);
});

test('pods are told from their names', () => {
  const long = 'n'.repeat(55);
  const cases = [
    ['deployment', 'web', ['web-7c5ddbdf54-x2x7z'], ['web-api-7c5ddbdf54-x2x7z', 'web-x2x7z', 'web-0']],
    ['deployment', long, [`${long}-7cx2x7z`], [`${long.slice(1)}-7c5x2x7z`]],
    ['deployment', long + long, [`${'n'.repeat(58)}x2x7z`], ['n-7c5ddbdf54-x2x7z']],
    ['statefulset', 'web', ['web-0', 'web-12'], ['web-api-0', 'web-x2x7z']],
    ['daemonset', 'web', ['web-x2x7z'], ['web-api-x2x7z', 'web-0']],
  ];
  for (const [kind, name, own, others] of cases) {
    assert.deepEqual(
      [...own, ...others].filter((pod) => belongsTo({ name: pod }, { kind, name })),
      own,
    );
  }
});

test('no run passes while a pod leaves out the intermediate of the current certificate', () => {
  const [world, settings] = [installed(), settingsWith({ phase: 'post' })];
  const [leaf] = world.servingSecret.chain;
  const intermediate = world.certificate(leaf, [], leaf.issuer, true);
  const under = world.certificate(leaf, leaf.names, intermediate);
  world.servingSecret = { ...world.servingSecret, chain: [under, intermediate], issuedByUs: false };
  world.pods = [{ leaf: under }];
  assert.partialDeepStrictEqual(world.plan(settings).findings, [{ reason: 'PodRefused', level: 'error' }]);
  assert.match(world.plan(settings).findings[0].message, /send the whole chain/);
});

test('a certificate that has expired is called that, while a new CA settles', () => {
  const [world, settings] = [installed(), settingsWith({ 'ca-rotation-token': 'new' })];
  world.now += 370 * DAY;
  for (let plan = world.plan(settings); plan.steps.length > 0; plan = world.plan(settings))
    for (const step of plan.steps) world.write(step, { ...world });
  const { message } = world.plan(settings).findings.find(({ reason }) => reason === 'PodRefused');
  assert.match(message, /serves the Secret's certificate.*has expired.*needs a new one/);
  assert.doesNotMatch(message, /whole chain/);
});

test('the certificate that a preview imagines has what was asked for, and passes the verifier', () => {
  const fields = { subject: [{ key: 'O', value: 'Acme' }], usages: ['client auth', 'key agreement'] };
  const { steps, findings } = previewPlan(...new World().input({ ...settingsWith(), fields }));
  assert.deepEqual([steps.filter(({ action }) => action === 'Issue').length, findings], [1, []]);
});

test('a schedule that can miss the renewal window is reported, and so is having none', () => {
  const world = installed();
  const reasons = (renewalGap) => world.plan({ ...settingsWith(), renewalGap }).findings.map(({ reason }) => reason);
  assert.deepEqual([29 * DAY, 31 * DAY, Infinity].map(reasons), [[], ['RenewalTooRare'], ['RenewalTooRare']]);
});

test('pods that verify each other get a new CA a grace period before it signs, and lose the old one last', () => {
  const [world, settings] = [installed(), settingsWith({ 'peer-trust': true, 'ca-rotation-token': 'new' })];
  const [[old], start] = [world.servingSecret.cas, world.now];
  const steps = world.reconcile(settings).filter((step) => !step.startsWith('StoreTrust') && !step.startsWith('Patch'));
  assert.deepEqual(steps, ['UpdateSecret KeysDrift', 'Issue CaChanged']);
  assert.deepEqual([world.now - start, world.servingSecret.cas.length], [120_000, 2]);
  world.syncPod(world.pods[0]);
  world.now += 2 * DAY;
  world.reconcile(settings);
  assert.deepEqual(
    world.servingSecret.cas.map((ca) => ca === old),
    [false],
  );
});
