// One run of the program's real loop on a World. It stops before each read and write, so that others can act between.
import { Clock } from '../../../src/kube/clock.ts';

import { Contention } from '../../../src/run/contention.ts';
import { runLoop } from '../../../src/run/loop.ts';

const TIMEOUT = 4 * 60_000;

/** The program's own clock, on a machine whose time is `skew` ahead of the API server's. */
function skewedClock(world, skew) {
  const onThatMachine = (action) => {
    const [date, monotonic] = [Date.now, performance.now];
    [Date.now, performance.now] = [() => world.now + skew, () => world.now];
    try {
      return action();
    } finally {
      [Date.now, performance.now] = [date, monotonic];
    }
  };
  const clock = onThatMachine(() => new Clock());
  return {
    now: () => onThatMachine(() => clock.now()),
    hearAnswer: () => onThatMachine(() => clock.learn(new Date(world.now).toUTCString(), world.now)),
  };
}

export class Run {
  /** The findings that it ended with. */
  findings;
  /** It has looked at the pods since it last read the targets. */
  hasSeenPods = false;
  #resume;
  #parked = () => undefined;
  #movesLeft = 0;
  #done;

  /** `wish` is what the user asked of it: `settings`, its machine's `skew`, and for a rotation by hand, `replace`, or for `leave`, the `successor`. */
  constructor(world, wish, write, tamper = (access) => access) {
    Object.assign(this, { replace: {}, ...wish, world, startedAt: world.now });
    this.#done = this.#toEnd(tamper(this.#access(write)));
  }

  /** Lets it make `count` more reads and writes. */
  advance(count) {
    this.#movesLeft = count;
    const parked = new Promise((resolve) => (this.#parked = resolve));
    this.#resume();
    return Promise.race([parked, this.#done]);
  }

  #turn() {
    if (this.#movesLeft-- > 0) return undefined;
    this.#parked();
    return new Promise((resolve) => (this.#resume = resolve));
  }

  async #toEnd(access) {
    for (;;) {
      const { findings } = (await runLoop(access)).plan;
      const waitUntil = Math.min(
        ...findings.filter(({ reason }) => reason === 'Settling').map((each) => each.waitUntil),
      );
      if (!(waitUntil < this.startedAt + TIMEOUT)) return void (this.findings = findings);
      await this.#turn();
      this.world.now += Math.max(0, waitUntil - access.now());
    }
  }

  #access(write) {
    const { world, settings, skew } = this;
    const clock = skew ? skewedClock(world, skew) : { now: () => world.now, hearAnswer: () => undefined };
    return {
      settings,
      request: { replace: this.replace, successors: this.successor && new Map([[settings.secret, this.successor]]) },
      memory: { startedAt: world.now, nudgedAt: new Map() },
      contention: new Contention(),
      now: clock.now,
      // In the order of the real reads.
      observe: async () => {
        const read = { targets: [] };
        for (const target of world.targets) {
          await this.#turn();
          read.targets.push(world.readTarget(target));
        }
        for (const secret of ['servingSecret', ...settings.additional.map((each) => each.secret), 'caSecret']) {
          await this.#turn();
          read[secret] = world[secret];
        }
        this.hasSeenPods = false;
        clock.hearAnswer();
        return { ...read, observed: world.assemble(settings, read) };
      },
      observePods: async () => {
        await this.#turn();
        this.hasSeenPods = true;
        return world.readPods(settings);
      },
      vet: async () => undefined,
      apply: async (read, step) => {
        await this.#turn();
        return write(this, step, read) ? { is: 'done' } : { is: 'conflict', message: 'it has changed' };
      },
      backOff: async () => undefined,
    };
  }
}
