// Histories of a release with additional certificates, whose pods all verify each other against their ca.crt.
// "metrics" has a Service that an entry calls, and "client" has none, so no run sees its pods.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { settingsWith } from '../settings.ts';
import { HOST, World } from '../world.ts';
import { Run } from './run.ts';
import { DAY, HOUR, MINUTE, SECOND } from './user.ts';

const KUBELET_LAG = 90 * SECOND;
const LONGEST_RUN = 5 * MINUTE;
const METRICS_HOST = 'metrics.ns.svc';
const ITEMS = {
  client: { secret: 'client', usage: ['client auth'], 'cert-validity': '100d' },
  metrics: { secret: 'metrics', service: 'metrics' },
};
/** An entry calls "metrics" whenever the release has it. */
const REVISIONS = [['client', 'metrics'], ['client'], ['metrics'], []];

class Several {
  world = new World({ a: [HOST], b: [HOST, METRICS_HOST] });
  runs = [];
  /** The names of the additional certificates that pods mount. */
  mounted = [];

  constructor({ issuer, revision }, options) {
    Object.assign(this, { issuer, revision, options });
    Object.assign(this.world, { pods: [{}, {}], additionalPods: { client: [], metrics: [] } });
    this.world.targets[1].entries.pop();
  }

  async begin() {
    this.replaceUserCa();
    await this.upgrade(this.revision);
  }

  /** The pre hook, Helm's apply and the post hook. Runs of the revision before go on until their deadline. */
  async upgrade(revision) {
    const { world } = this;
    const before = this.revision;
    this.revision = revision;
    const { findings } = await this.complete('pre');
    const isMountable = REVISIONS[revision].every((name) => world[name]);
    if (findings.some(({ level }) => level === 'error') || !isMountable) return void (this.revision = before);
    this.mounted = REVISIONS[revision];
    for (const name of Object.keys(ITEMS)) {
      if (!this.mounted.includes(name)) Object.assign(world, { [name]: undefined }).additionalPods[name] = [];
      else if (world.additionalPods[name].length === 0) world.additionalPods[name] = [this.#load({}, name)];
    }
    for (const pod of world.pods) if (!pod.leaf) this.#load(pod, 'servingSecret');
    const [target, entry] = [world.targets[1], world.entries.at(-1)];
    target.entries = [target.entries[0], ...(this.mounted.includes('metrics') ? [entry] : [])];
    // As the fill policy does for an entry that Helm adds.
    world.setCas(entry, target.entries[0].cas);
    entry.cached = [];
    await this.complete('post');
  }

  start(kind, request?) {
    const { world, issuer } = this;
    const isByHand = kind === 'manual';
    const rotatesCa = isByHand && issuer === 'own' && ['ca', 'leaked'].includes(request);
    const settings = settingsWith({
      'validating-webhook': ['a', 'b'],
      'additional-certificate': REVISIONS[this.revision].map((name) => JSON.stringify(ITEMS[name])),
      'issuer-secret': issuer === 'ca' ? 'company' : undefined,
      // Without items it is the user's word that keeps the first certificate's own pods in step.
      'peer-trust': true,
      phase: kind,
      leaked: rotatesCa && request === 'leaked',
    });
    const replace = {
      ca: rotatesCa ? world.caSecret?.record.ownCas[0]?.chain[0].fingerprint : undefined,
      certificates: isByHand && request === 'certificate' ? this.#secrets().map(({ leaf }) => leaf.fingerprint) : [],
    };
    const write = (_, step, read) => {
      this.#deliver();
      const isDone = world.write(step, read);
      if (isDone) this.options.onWrite?.(step);
      this.check();
      return isDone;
    };
    const deliveringFirst = (access) => ({
      ...access,
      observePods: (seen) => (this.#deliver(), access.observePods(seen)),
    });
    const tamper = (access) => deliveringFirst(this.options.tamper?.(access) ?? access);
    this.runs.push(new Run(world, { settings, replace }, write, tamper));
  }

  async advance(index, count) {
    const run = this.runs[index % this.runs.length];
    await run?.advance(count);
    if (run?.findings) this.kill(index);
  }

  kill(index) {
    this.runs.splice(index % Math.max(this.runs.length, 1), 1);
  }

  async complete(kind, request?) {
    this.start(kind, request);
    const run = this.runs.pop();
    await run.advance(Infinity);
    return run;
  }

  /** The CronJob runs at least every ten days, and no target is out of reach for so long. */
  async pass(time) {
    const { world } = this;
    for (let left = time; left > 0; left -= 10 * DAY) {
      world.now += Math.min(left, 10 * DAY);
      this.runs = this.runs.filter(({ startedAt }) => world.now - startedAt < LONGEST_RUN);
      this.#deliver();
      if (time < DAY) return;
      for (const target of world.targets) target.isDown = false;
      await this.complete('routine');
    }
  }

  /** The kubelet comes early to one pod. */
  sync(index) {
    const all = this.#pods();
    const { pod, slot } = all[index % all.length];
    this.#load(pod, slot);
  }

  toggleReach(index) {
    this.world.targets[index].isDown = !this.world.targets[index].isDown;
  }

  replaceUserCa() {
    const { world } = this;
    world.userCa = world.certificate({ notBefore: world.now - HOUR, notAfter: world.now + 36500 * DAY });
  }

  /** A pod may start at any time, so what a Secret holds counts as a pod too. */
  check() {
    const { world } = this;
    const all = [...this.#pods().map(({ pod, slot }) => ({ ...pod, slot })), ...this.#secrets()].filter(
      ({ leaf }) => leaf,
    );
    for (const one of all) {
      assert.ok(world.now <= one.leaf.notAfter, `${one.slot} has expired`);
      for (const other of all) assert.ok(one.cas.includes(other.leaf.issuer), `${one.slot} distrusts ${other.slot}`);
    }
    for (const entry of world.targets.flatMap(({ entries }) => entries)) {
      const bundles = [
        entry.cas,
        ...entry.cached.filter(({ until, cas }) => until > world.now && cas.length > 0).map(({ cas }) => cas),
      ];
      for (const { leaf } of all.filter((each) => each.leaf.names.includes(entry.host)))
        assert.ok(
          bundles.every((cas) => cas.includes(leaf.issuer)),
          `a request to ${entry.host} is refused`,
        );
    }
  }

  /** It comes to rest under one CA, once the certificates that unseen pods may hold have ended. */
  async finish() {
    const { world } = this;
    this.runs = [];
    await this.pass(this.mounted.includes('client') ? 380 * DAY : 20 * DAY);
    const { findings } = await this.complete('routine');
    assert.deepEqual(
      findings.filter(({ level }) => level === 'error'),
      [],
    );
    const held = [...this.#secrets(), ...world.targets.flatMap(({ entries }) => entries)].flatMap(({ cas }) => cas);
    assert.equal(new Set(held).size, 1, 'a CA is left over');
  }

  #slots() {
    return ['servingSecret', ...this.mounted];
  }

  #pods() {
    return this.#slots().flatMap((slot) =>
      (this.world.additionalPods[slot] ?? this.world.pods).map((pod) => ({ pod, slot })),
    );
  }

  #secrets() {
    return this.#slots()
      .filter((slot) => this.world[slot])
      .map((slot) => ({ ...this.#load({}, slot), slot }));
  }

  #load(pod, slot) {
    const { chain, cas, changedAt } = this.world[slot];
    return Object.assign(pod, { leaf: chain[0], cas, loadedAt: changedAt });
  }

  /** The kubelet is as late as it may be. Each version of a Secret reaches the pods in its turn. */
  #deliver() {
    const { world } = this;
    for (const { pod, slot } of this.#pods()) {
      if (world[slot] && world[slot] !== pod.queue?.at(-1)) pod.queue = [...(pod.queue ?? []), world[slot]];
      const due = pod.queue?.findLast(({ changedAt }) => changedAt + KUBELET_LAG <= world.now);
      if (pod.leaf && due && due.changedAt >= pod.loadedAt)
        Object.assign(pod, { leaf: due.chain[0], cas: due.cas, loadedAt: due.changedAt });
    }
  }
}

const event = (weight, name, ...details) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...details) });
const kinds = fc.constantFrom('routine', 'manual', 'manual');
const requests = fc.constantFrom('none', 'ca', 'ca', 'leaked', 'certificate');

const events = fc.oneof(
  event(6, 'start', kinds, requests),
  event(10, 'advance', fc.nat(2), fc.integer({ min: 1, max: 40 })),
  event(2, 'kill', fc.nat(2)),
  event(4, 'complete', kinds, requests),
  event(3, 'upgrade', fc.nat(3)),
  event(4, 'pass', fc.constantFrom(3 * SECOND, MINUTE, 3 * MINUTE, 25 * HOUR, 80 * DAY)),
  event(3, 'sync', fc.nat(3)),
  event(1, 'toggleReach', fc.nat(1)),
  event(2, 'replaceUserCa'),
);

const setUps = fc.record({ issuer: fc.constantFrom('own', 'own', 'ca'), revision: fc.nat(3) });

/** `onWrite` is told of each write; `tamper` may break what the loop is given. */
export const peersTrustEachOther = (options) =>
  fc.asyncProperty(setUps, fc.array(events, { maxLength: 30, size: 'max' }), async (setUp, list) => {
    const history = new Several(setUp, options);
    await history.begin();
    for (const [name, ...details] of list) {
      await history[name](...details);
      history.check();
    }
    await history.finish();
  });
