// The things that can happen to a release. Each public method but `play` and `finish` is one kind of event.
import assert from 'node:assert/strict';
import { settingsWith } from '../settings.ts';
import { HOST, KEYS, World } from '../world.ts';
import { beforeRun, checkLeaving, checkRun } from './each-run.ts';
import { checkedWrite } from './each-write.ts';
import { Run } from './run.ts';
import { DAY, HOUR, MINUTE, User } from './user.ts';

const URL_HOST = 'hook.example.com';
const KUBELET_LAG = 2 * MINUTE;
/** A Job's deadline ends any run before this. */
const LONGEST_RUN = 5 * MINUTE;

const NAMED = { 'validating-webhook': ['a', 'b'], url: `https://${URL_HOST}/` };
const ISSUERS = { own: {}, ca: { 'issuer-secret': 'company' }, provided: { provided: true } };
/** The revisions of a release. The last shortens the lifetimes. */
const REVISIONS = [
  {},
  { 'dns-name': 'extra.example.com', overlap: '1h' },
  { 'ca-rotation-token': 'one', 'key-algorithm': 'rsa-2048' },
  { 'ca-rotation-token': 'two', 'cert-rotation-token': 'x', leaked: true },
  { 'cert-validity': '30d', 'ca-validity': '200d', settle: '10s' },
];

const parsed = new Map();
function settingsOf(flags) {
  const key = JSON.stringify(flags);
  if (!parsed.has(key)) parsed.set(key, settingsWith(flags));
  return parsed.get(key);
}

export class History {
  world = new World({ a: [HOST, URL_HOST, 'other.ns.svc'], b: [HOST] });
  user = new User(this.world, [HOST, URL_HOST]);
  runs = [];
  backups = [];
  /** The certificates of the manifests that `leave` may be given. */
  successors = [];
  issuerChangedAt = -Infinity;

  /** `onWrite` is told of each write; `tamper` may break what the loop is given. */
  constructor({ issuer = 'own', start = 'fresh', arePodsHidden, hasStuckPod, mayShorten }, { onWrite, tamper } = {}) {
    Object.assign(this, { issuer, onWrite, tamper, beginning: start });
    Object.assign(this.world, { arePodsHidden, pods: [{}, { isStuck: hasStuckPod }] });
    // What neither reloads nor can be seen is known only by the Secret's own certificate, so that must not shrink.
    this.isBlind = arePodsHidden && hasStuckPod && !mayShorten;
  }

  async begin() {
    const { world, user, beginning } = this;
    world.setCas(world.entries[2], [this.#newCa()]);
    this.replaceUserCa();
    if (this.issuer === 'provided') this.provide();
    else if (['adopted', 'rendered by Helm'].includes(beginning)) {
      const ca = this.#newCa();
      world.putCertificate(this.#newLeaf(ca), []);
      world.servingSecret.isRenderedByHelm = beginning === 'rendered by Helm';
      for (const entry of user.entries) world.setCas(entry, [ca]);
    } else if (beginning.startsWith('fast') && !this.isBlind) {
      // As a release did that went by its own clock.
      const [now, ahead] = [world.now, beginning === 'fast by a day' ? DAY : 10 * MINUTE];
      world.now += ahead;
      world.reconcile(this.#wish(0, 'release').settings);
      Object.assign(world, { now, servingSecret: { ...world.servingSecret, changedAt: now } });
      for (const entry of world.entries) entry.cached = [];
      for (const key of user.keys) user.known.add(key);
    }
    if (!world.servingSecret) await this.complete(0, 'release');
    world.pods.forEach((pod) => world.syncPod(pod));
    world.now += MINUTE;
    this.backUp();
  }

  async play([event, ...details]) {
    this.user.take();
    await this[event](...details);
    this.user.take();
  }

  // Runs

  /** Starts a run, which makes no move until `advance`. */
  start(revision, kind, request?, successor?) {
    const { world, user } = this;
    const wish = this.#wish(revision, kind, request);
    const write = (run, step, read) => {
      for (const target of read.targets)
        if (target.state === 'failed') run.missed.add(world.targets.find(({ name }) => name === target.ref.name));
      const isDone = checkedWrite(user, run, step, read);
      if (isDone) this.#noteWrite(run, step);
      return isDone;
    };
    this.runs.push(new Run(world, { ...wish, successor, skew: this.skew, missed: new Set() }, write, this.tamper));
  }

  async advance(index, count) {
    const run = this.runs[index % this.runs.length];
    await run?.advance(count);
    if (run?.findings) this.crash(index);
  }

  crash(index) {
    this.runs.splice(index % Math.max(this.runs.length, 1), 1);
  }

  /** A whole run, with nothing happening meanwhile. */
  async complete(revision, kind, request?) {
    if (request === 'dropUnseen') this.#reloadAll();
    this.start(revision, kind, request);
    const run = Object.assign(this.runs.pop(), { isAlone: true });
    run.mayYield = kind === 'routine' && this.world.now < this.issuerChangedAt + 15 * MINUTE;
    const [before, isStuck] = [beforeRun(this.user, run), this.#isStuck(run)];
    await run.advance(Infinity);
    checkRun(this.user, run, before, isStuck);
    return run;
  }

  /** Starts `leave` with one of two inputs. */
  startLeaving(revision, input) {
    const { user, successors } = this;
    if (!successors[input] || user.timeLeft(successors[input].chain[0]) < 31 * DAY) {
      const ca = this.#newCa();
      successors[input] = { chain: [this.#newLeaf(ca)], cas: [ca], keys: KEYS };
    }
    const [ca] = successors[input].cas;
    // The user brings back what may be due to go.
    if (user.known.has(ca) && user.isPastOverlap(ca)) user.cameBack.add(ca);
    user.known.add(ca);
    ca.idleSince = undefined;
    this.start(revision, 'manual', 'none', successors[input]);
  }

  /** A whole `leave`, which is run again once the kubelet has had its time. With success, the CA Secret goes. */
  async leave(revision, input) {
    let hasLeft = false;
    for (const wait of [KUBELET_LAG, 0]) {
      this.startLeaving(revision, input);
      const run = Object.assign(this.runs.pop(), { isAlone: true });
      await run.advance(Infinity);
      hasLeft = checkLeaving(this.user, run, wait === 0);
      if (wait > 0) this.pass(wait + MINUTE);
    }
    if (hasLeft) this.onWrite?.({ action: 'Leave', notes: [{ reason: 'Done' }] });
    if (hasLeft && this.runs.length === 0) this.lose(['caSecret']);
  }

  /** The next runs are on a machine whose clock is this far ahead. */
  setClock(skew) {
    this.skew = skew;
  }

  // The cluster

  pass(time) {
    const { world } = this;
    world.now += time;
    this.runs = this.runs.filter(({ startedAt }) => world.now - startedAt < LONGEST_RUN);
    if (time >= KUBELET_LAG) world.pods.filter(({ isStuck }) => !isStuck).forEach((pod) => world.syncPod(pod));
  }

  /** Lets time pass until the certificate has `left` to live. */
  passUntil(left) {
    if (this.user.leaf) this.pass(Math.max(0, this.user.timeLeft(this.user.leaf) - left));
  }

  sync(index) {
    this.world.syncPod(this.world.pods[index]);
  }

  showPods() {
    this.world.arePodsHidden = false;
  }

  /** Their containers stop or start. Their volumes stay as they are. */
  toggleContainers() {
    for (const pod of this.world.pods) pod.isStopped = !pod.isStopped;
  }

  toggleReach(index) {
    const target = this.world.targets[index];
    target.isDown = !target.isDown;
  }

  wipe(index) {
    this.#overwrite(this.user.entries[index], []);
  }

  /** Deletes a target, or applies it again with no bundle. */
  toggleTarget(index) {
    const target = this.world.targets[index];
    target.isDeleted = !target.isDeleted;
    for (const entry of this.user.entries) if (entry.target === target) this.#overwrite(entry, []);
  }

  /** Someone adds a CA to one entry: a new one, or one from the past. */
  addCa(index, past?) {
    const { user, world } = this;
    const entry = user.entries[index];
    const ca = past === undefined ? this.#newCa() : user.allCas.at(-1 - (past % user.allCas.length));
    if (entry.cas.includes(ca) || entry.target.isDeleted) return;
    if (past === undefined) user.neededAt.set(ca, world.now);
    else if (user.isPastOverlap(ca)) user.cameBack.add(ca);
    ca.idleSince = undefined;
    this.#overwrite(entry, [...entry.cas, ca]);
  }

  /** Someone takes every CA out of one entry but the Secret's. */
  tidy(index) {
    const entry = this.user.entries[index];
    this.#overwrite(
      entry,
      entry.cas.filter((ca) => ca === this.user.leaf?.issuer),
    );
  }

  // The Secrets

  lose(names) {
    for (const name of names) this.#replaceSecret(name, undefined);
  }

  backUp() {
    const { caSecret, servingSecret, targets } = this.world;
    if (!targets.some(({ isUnrecorded }) => isUnrecorded))
      this.backups.push({ caSecret, at: this.world.now, servingSecret, tokens: structuredClone(this.user.tokens) });
  }

  restore(index, names) {
    const { user, world } = this;
    if (this.isBlind) return;
    const backup = this.backups[index % this.backups.length];
    const ca = names.includes('servingSecret') && backup.servingSecret?.chain[0].issuer;
    const isUnwatched = this.runs.length > 0 || world.arePodsHidden;
    if (ca && (user.hurried.has(ca) || (isUnwatched && user.isPastOverlap(ca)))) user.cameBack.add(ca);
    // The old record cannot know that a CA which it has retired was used again since.
    const retired = names.includes('caSecret') ? user.allCas.filter((each) => each.leftAt <= backup.at) : [];
    for (const each of retired) if (user.neededAt.get(each) > backup.at) user.hurried.add(each);
    if (names.includes('caSecret')) for (const each of user.hurried) user.cameBack.add(each);
    if (ca && this.issuer === 'provided') backup.servingSecret.cas.forEach((each) => user.choose(each));
    for (const name of names)
      this.#replaceSecret(name, backup[name] && { ...backup[name], isRestored: true }, backup.tokens[name]);
  }

  /** The serving Secret now holds something that has nothing to do with the webhook. */
  misuseSecret() {
    if (this.issuer === 'provided' || this.runs.length > 0) return;
    const { world } = this;
    const [saved, ca] = [world.servingSecret, this.#newCa()];
    world.putCertificate(Object.assign(this.#newLeaf(ca, ['shop.example.com']), { isPrecious: true }), [ca]);
    return this.complete(0, 'pre').then(() => (world.servingSecret = saved));
  }

  replaceUserCa() {
    this.world.userCa = this.#newCa();
    this.user.known.add(this.world.userCa);
  }

  /** The user lists their CA in the provided Secret, ahead of any certificate under it. */
  announce() {
    const { servingSecret, userCa } = this.world;
    if (this.issuer !== 'provided' || !servingSecret) return;
    this.user.choose(userCa);
    this.world.putCertificate(servingSecret.chain[0], [...new Set([...servingSecret.cas, userCa])]);
  }

  provide() {
    const { world, user } = this;
    if (this.issuer !== 'provided') return;
    if (user.timeLeft(world.userCa) < 366 * DAY) this.replaceUserCa();
    user.choose(world.userCa);
    this.#beforeReplacingServing();
    world.putCertificate(this.#newLeaf(world.userCa), [world.userCa]);
  }

  /** With the faults over, every history must come to rest: working, and trusting one CA. */
  async finish() {
    const { world, user } = this;
    this.runs = [];
    for (const target of world.targets) Object.assign(target, { isDown: false, isDeleted: false });
    this.replaceUserCa();
    this.provide();
    this.pass(HOUR);
    if (world.arePodsHidden) {
      for (const wait of [367 * DAY, 2 * DAY, 0]) {
        await this.complete(0, 'routine');
        this.pass(wait);
        this.provide();
      }
    }
    world.arePodsHidden = false;
    // Two revisions take turns, as an old watch and a new hook would.
    const revisions = [0, 2];
    for (const wait of [2 * DAY, 2 * DAY, 0]) {
      await this.complete(2, 'post');
      this.#reloadAll();
      this.pass(wait);
    }
    const before = [world.version, world.caSecret, world.servingSecret];
    for (const revision of revisions)
      assert.ok((await this.complete(revision, 'post')).findings.every(({ level }) => level !== 'error'));
    assert.ok(
      [world.version, world.caSecret, world.servingSecret].every((each, index) => each === before[index]),
      'it never comes to rest',
    );
    assert.ok(
      user.entries.every(({ cas }) => cas.every((ca) => ca === user.leaf.issuer || ca === user.keys[0])),
      'a CA is left over',
    );
  }

  #reloadAll() {
    this.world.pods.forEach((pod) => this.world.syncPod(pod));
  }

  #newCa() {
    return this.world.certificate({ notBefore: this.world.now - HOUR, notAfter: this.world.now + 3650 * DAY });
  }

  #newLeaf(ca, names = [HOST, URL_HOST, 'extra.example.com']) {
    return this.world.certificate(
      { notBefore: this.world.now - HOUR, notAfter: this.world.now + 365 * DAY },
      names,
      ca,
    );
  }

  #overwrite(entry, cas) {
    this.world.setCas(entry, cas);
    // What a cache still holds is doomed by this write itself.
    entry.cached = [];
    entry.editedIn = entry.target.version;
  }

  /** No run may have seen a restored Secret that the user replaces again. */
  #beforeReplacingServing() {
    if (this.world.servingSecret?.isRestored) this.user.hurried.add(this.user.leaf.issuer);
  }

  #replaceSecret(name, secret, tokens = []) {
    const { user } = this;
    if (name === 'servingSecret') this.#beforeReplacingServing();
    this.world[name] = secret;
    user.tokens[name] = new Set(tokens);
    if (name === 'caSecret') user.leaked.clear();
    if (name === 'caSecret') Object.assign(this, { lastIssuer: undefined, issuerChangedAt: this.world.now });
    for (const ca of user.allCas)
      Object.assign(ca, { idleSince: undefined, ...(name === 'caSecret' && { isBanned: false, wasAlone: false }) });
  }

  #noteWrite(run, step) {
    const { world } = this;
    if (step.action === 'StoreTrust' && run.issuer !== this.lastIssuer) this.issuerChangedAt = world.now;
    if (step.action === 'StoreTrust') this.lastIssuer = run.issuer;
    // A slow run may start the overlap anew.
    if (!run.isAlone) for (const ca of this.user.allCas) ca.idleSince = undefined;
    if (['Issue', 'StoreSuccessor'].includes(step.action)) this.user.leaf.issuer.idleSince = undefined;
    if (run.issuer === 'ca') this.user.choose(world.userCa);
    for (const target of world.targets) {
      if (target.isDeleted) target.isUnrecorded = true;
      if (step.target?.ref.name === target.name) target.isUnrecorded = false;
    }
    // The user has vouched for the pods.
    if (run.settings.rotation.dropUnseen) this.#reloadAll();
    this.onWrite?.(step);
  }

  /** `kind` is a Job's phase, "manual" with the release's settings, or "bare": by hand, with none found. */
  #wish(index, kind, request?) {
    const { user, world } = this;
    const revision = index % (REVISIONS.length - (this.isBlind ? 1 : 0));
    const ofRevision = this.issuer === 'changing' ? ['own', 'ca'][revision % 2] : this.issuer;
    const isByHand = kind === 'manual' || kind === 'bare';
    const issuer = (isByHand && world.caSecret?.record.issuer) || ofRevision;
    const flags = { ...(kind !== 'bare' && { ...NAMED, ...REVISIONS[revision] }), ...ISSUERS[issuer] };
    if (issuer !== 'own') delete flags['ca-rotation-token'];
    if (issuer === 'provided') delete flags['cert-rotation-token'];
    flags.phase = isByHand ? 'manual' : kind;
    const replace = {};
    if (isByHand && issuer === 'own' && ['ca', 'leaked'].includes(request)) {
      replace.ca = user.keys[0]?.fingerprint ?? '';
      flags.leaked = request === 'leaked';
    }
    if (isByHand && issuer !== 'provided' && request === 'certificate') replace.certificates = [user.leaf?.fingerprint];
    if (isByHand && request === 'distrust') flags.distrust = user.entries[index % 3].cas.at(-(index % 2))?.fingerprint;
    if (isByHand && request === 'dropUnseen') flags['drop-unseen'] = true;
    const answersFor = (target) => kind !== 'bare' || !target.isUnrecorded;
    return { settings: settingsOf(flags), replace, issuer, kind, answersFor };
  }

  #isStuck({ issuer, kind }) {
    const { user, world } = this;
    if (user.leaf?.isPrecious || (kind === 'bare' && !world.caSecret)) return true;
    return issuer === 'provided' ? !user.isGood(user.leaf) : issuer === 'ca' && user.timeLeft(world.userCa) < 0;
  }
}
