import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { promisesHold } from '../support/histories/events.ts';
import { RARE_HISTORIES } from '../support/histories/rare.ts';
import { peersTrustEachOther } from '../support/histories/several.ts';

const OPTIONS = { seed: Number(process.env.SEED ?? 20_300_101), numRuns: Number(process.env.HISTORIES ?? 2000) };

const REACHED = {
  StoreTrust: [
    'Missing',
    'Requested',
    'Expiring',
    'Expired',
    'NotYetValid',
    'CaChanged',
    'UnknownCa',
    'Unpublished',
    'Retired',
    'Dropped',
    'Distrusted',
  ],
  Issue: ['CaChanged', 'Expiring', 'Missing', 'NameMissing', 'Requested'],
  UpdateSecret: ['Adopted'],
  StoreSuccessor: ['Requested'],
  Leave: ['Done'],
};

test('every promise holds in every history, and every history comes to rest', async (t) => {
  const [kinds, count] = [new Set(), { writes: 0 }];
  const onWrite = ({ action, notes }) => {
    kinds.add(`${action} ${notes[0].reason}`);
    count.writes++;
  };
  const numRuns = OPTIONS.numRuns + RARE_HISTORIES.length;
  await fc.assert(promisesHold({ onWrite }), { ...OPTIONS, numRuns, examples: RARE_HISTORIES });
  t.diagnostic(`${OPTIONS.numRuns} random histories, ${count.writes} writes checked`);
  for (const [action, reasons] of Object.entries(REACHED))
    for (const reason of reasons) assert.ok(kinds.has(`${action} ${reason}`), `no history reached ${action} ${reason}`);
});

/** Once there is a certificate, the loop is told that each write to a target went through, and none is made. */
function withoutPublishing(access) {
  const patched = new Map();
  const asIfPatched = (target) => ({
    ...target,
    entries: target.entries?.map((entry) => ({ ...entry, ...patched.get(`${target.ref.name} ${entry.name}`) })),
  });
  return {
    ...access,
    async observe() {
      const read = await access.observe();
      return { ...read, observed: { ...read.observed, targets: read.observed.targets.map(asIfPatched) } };
    },
    async apply(read, step) {
      const isRotating = read.observed.record?.ownCas.length > 1 && step.action === 'PatchBundle';
      if (!isRotating) return access.apply(read, step);
      for (const { entry, cas, caBundle } of step.changes)
        patched.set(`${step.target.ref.name} ${entry.name}`, { cas, caBundle });
      return { is: 'done' };
    },
  };
}

const BROKEN = {
  'a CA signs before it is published': [withoutPublishing, /does not trust the new certificate yet/],
  'the API servers get no time': [
    (access) => ({ ...access, settings: { ...access.settings, settle: 0 } }),
    /does not trust the new/,
  ],
  'the pods are not asked': [
    (access) => ({
      ...access,
      observePods: async (observed) => (await access.observePods(observed)) && [{ pods: [], workloads: [] }],
    }),
    /stopped trusting/,
  ],
};

for (const [fault, [tamper, expected]] of Object.entries(BROKEN)) {
  test(`the property fails when ${fault}`, () =>
    assert.rejects(
      fc.assert(promisesHold({ tamper }), { ...OPTIONS, examples: RARE_HISTORIES, endOnFailure: true }),
      ({ cause }) => expected.test(cause.message),
    ));
}

const SEVERAL = { ...OPTIONS, numRuns: OPTIONS.numRuns / 4 };

test('with several certificates, no request is refused and no two pods distrust each other', async (t) => {
  const kinds = new Set();
  const onWrite = ({ secret = '', notes }) =>
    notes.forEach(({ reason, message }) => kinds.add(`${secret} ${reason}`).add(message.split('/')[0]));
  await fc.assert(peersTrustEachOther({ onWrite }), SEVERAL);
  t.diagnostic(`${SEVERAL.numRuns} random histories`);
  for (const kind of [
    'client CaChanged',
    'client Expiring',
    'metrics Requested',
    ' Dropped',
    'Remember Secret',
    'Forget Secret',
  ])
    assert.ok(kinds.has(kind), `no history reached ${kind}`);
});

test('that property fails when the pods get no time to receive a new CA', () => {
  const hasty = (settings) => ({ ...settings, reloadGrace: 0, additional: settings.additional?.map(hasty) });
  const tamper = (access) => ({ ...access, settings: hasty(access.settings) });
  return assert.rejects(fc.assert(peersTrustEachOther({ tamper }), { ...SEVERAL, endOnFailure: true }), ({ cause }) =>
    /distrusts/.test(cause.message),
  );
});
