import assert from 'node:assert/strict';
import { test } from 'node:test';
import { waitsForWebhook } from '../../src/plan/situation.ts';
import { Readiness } from '../../src/run/watch/readiness.ts';
import { settingsWith } from '../support/settings.ts';

const service = { namespace: 'ns', name: 'svc', port: 443 };
const targetCalling = (entry) => ({ state: 'present', ref: {}, entries: [{ cas: [], ...entry }] });
const chainOf = (...names) => [{ fingerprint: names.join(), names }];
const NOT_ANSWERING = { level: 'error', reason: 'NotAnswering', message: 'no answer', waitUntil: Infinity };

/** Whether it is ready after a pass at `second`. */
function isReadyAfter(readiness, second, { findings = [], pods = [], flags, entry, serving } = {}) {
  const targets = [targetCalling(entry ?? { host: 'svc.ns.svc', service })];
  readiness.recordPass({
    observed: { targets, certificates: [{ secret: 'tls', serving, pods: { pods } }] },
    plan: { steps: [], findings },
    settings: settingsWith(flags),
    memory: { startedAt: 0 },
    now: second * 1000,
  });
  return readiness.whyNot === undefined;
}

const readinessAt = (seconds, seen) => {
  const readiness = new Readiness();
  return seconds.map((second) => isReadyAfter(readiness, second, seen));
};

test('a Service that does not answer holds it for 30 s, or for good when the chart renders the pods', () => {
  const findings = [NOT_ANSWERING];
  assert.deepEqual(readinessAt([1, 29, 31], { findings }), [false, false, true]);
  assert.deepEqual(readinessAt([31, 9000], { findings, flags: { 'wait-for-webhook': true } }), [false, false]);
});

test('those 30 s begin when the pods have started', () => {
  const [readiness, findings] = [new Readiness(), [NOT_ANSWERING]];
  const at = (second, ready) => isReadyAfter(readiness, second, { findings, pods: [{ ready }] });
  assert.deepEqual([at(100, false), at(129, true), at(131, true)], [false, false, true]);
});

test('a webhook that is called only by URL has no Service to wait for', () => {
  const seen = { findings: [NOT_ANSWERING], entry: { host: 'example.com' }, flags: { url: ['https://example.com'] } };
  assert.deepEqual(readinessAt([1], seen), [true]);
});

test('a pod that lacks the name of a new Service holds it for the grace; one that is merely stale does not', () => {
  const serving = { chain: chainOf('svc.ns.svc', 'next.ns.svc'), changedAt: 0 };
  const flags = { 'additional-service': ['next'], 'reload-grace': '60s' };
  const withPod = (...names) => ({ serving, flags, pods: [{ name: 'pod', ready: true, chain: chainOf(...names) }] });
  assert.deepEqual(readinessAt([59, 61], withPod('svc.ns.svc')), [false, true]);
  assert.deepEqual(readinessAt([1], withPod('svc.ns.svc', 'next.ns.svc', 'old.ns.svc')), [true]);
});

test('once it has been ready, only broken trust makes it unready', () => {
  const readiness = new Readiness();
  const withError = (reason) => isReadyAfter(readiness, 1, { findings: [{ level: 'error', reason, message: reason }] });
  assert.equal(withError('Settling'), false);
  assert.equal(isReadyAfter(readiness, 1), true);
  assert.equal(
    waitsForWebhook({ settings: settingsWith({ 'wait-for-webhook': true }), request: readiness.request }),
    false,
  );
  assert.deepEqual(['Settling', 'Expiring', 'PodRefused', 'TargetMissing'].map(withError), [true, true, false, false]);
});
