import * as fc from 'fast-check';
import { History } from './history.ts';
import { DAY, HOUR, MINUTE, SECOND } from './user.ts';

const event = (weight, name, ...details) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...details) });
const secrets = fc.constantFrom(['caSecret'], ['servingSecret'], ['caSecret', 'servingSecret']);
const kinds = fc.constantFrom('pre', 'release', 'post', 'routine', 'manual', 'manual', 'bare', 'bare');
const REQUESTS = ['none', 'ca', 'ca', 'leaked', 'certificate', 'distrust'];
const TIMES = [SECOND, 3 * SECOND, 3 * MINUTE, 2 * HOUR, 25 * HOUR, 21 * DAY, 170 * DAY, 340 * DAY, 3570 * DAY];

const events = fc.oneof(
  event(8, 'start', fc.nat(4), kinds, fc.constantFrom(...REQUESTS)),
  event(12, 'advance', fc.nat(3), fc.integer({ min: 1, max: 16 })),
  event(4, 'advance', fc.nat(3), fc.constant(200)),
  event(1, 'crash', fc.nat(3)),
  event(8, 'complete', fc.nat(4), kinds, fc.constantFrom(...REQUESTS, 'dropUnseen')),
  event(2, 'startLeaving', fc.nat(4), fc.nat(1)),
  event(1, 'leave', fc.nat(4), fc.nat(1)),
  event(5, 'pass', fc.constantFrom(...TIMES)),
  event(2, 'passUntil', fc.constantFrom(20 * DAY, 9 * DAY, 3 * DAY, 10 * HOUR)),
  event(1, 'setClock', fc.constantFrom(0, 10 * MINUTE, DAY, -DAY, 3651 * DAY)),
  event(3, 'sync', fc.nat(1)),
  event(1, 'showPods'),
  event(1, 'wipe', fc.nat(2)),
  event(2, 'toggleReach', fc.nat(1)),
  event(1, 'toggleTarget', fc.nat(1)),
  event(2, 'addCa', fc.nat(2), fc.option(fc.nat(5), { nil: undefined, freq: 2 })),
  event(1, 'tidy', fc.nat(2)),
  event(2, 'lose', secrets),
  event(1, 'backUp'),
  event(1, 'restore', fc.nat(5), secrets),
  event(1, 'misuseSecret'),
  event(1, 'replaceUserCa'),
  event(1, 'announce'),
  event(1, 'provide'),
);

const setUps = fc.record({
  issuer: fc.constantFrom('own', 'own', 'own', 'ca', 'provided', 'changing'),
  start: fc.constantFrom('fresh', 'fresh', 'adopted', 'rendered by Helm', 'fast by a day', 'fast by minutes'),
  arePodsHidden: fc.boolean(),
  hasStuckPod: fc.boolean(),
});

export const histories = [setUps, fc.array(events, { maxLength: 50, size: 'max' })];

/** The property that every promise holds in a history. `options` are those of History. */
export const promisesHold = (options) =>
  fc.asyncProperty(...histories, async (setUp, list) => {
    const history = new History(setUp, options);
    await history.begin();
    for (const each of list) await history.play(each);
    await history.finish();
  });
