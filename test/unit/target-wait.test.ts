import assert from 'node:assert/strict';
import { test } from 'node:test';
import { targetPatience } from '../../src/plan/situation.ts';

test('each target that comes extends the wait for the others, up to --target-wait', () => {
  const until = (patchedAt, targetIdle) =>
    targetPatience({ memory: { startedAt: 1000, patchedAt }, settings: { targetWait: 240, targetIdle } });
  assert.deepEqual([until(undefined, 30), until(1025, 30), until(1230, 30), until(1025)], [1030, 1055, 1240, 1240]);
});
