// A cluster as the planner sees it, with certificates that cost nothing to make. It exists to try many
// histories quickly; what Kubernetes itself does is tested against Kubernetes.
import { imagineCertificate } from '../../src/pki/imagined.ts';
import { SKIPPED_PODS, withPods } from '../../src/plan/model/observed.ts';
import { withNewCa } from '../../src/plan/model/record.ts';
import { makePlan } from '../../src/plan/plan.ts';

export const HOST = 'svc.ns.svc';
/** How long an API server may go on using a bundle after it was replaced. */
const CACHE_LAG = 2000;
export const KEYS = { certificate: ['tls.crt'], privateKey: ['tls.key'], ca: ['ca.crt'] };

function entryFor(host, index) {
  const [name, namespace, suffix] = host.split('.');
  const service = suffix === 'svc' ? { name, namespace, port: 443 } : undefined;
  return { name: `hook-${index}`, host, service, cas: [], caBundle: '', cached: [] };
}

export class World {
  now = Date.UTC(2030, 0, 1);
  version = 0;
  byPem = new Map();
  /** Both are replaced whole by each write, so a copy of either is a backup. */
  caSecret;
  servingSecret;
  /** The CA in the user's issuer Secret. */
  userCa;
  pods = [];
  arePodsHidden = false;
  /** By the name of an additional certificate's Secret, which is itself a field of that name, as `servingSecret` is. */
  additionalPods = {};
  /** The pods belong to deployment/svc. */
  workloads = [];

  /** `hosts` has, for each target, the host of each entry. */
  constructor(hosts = { a: [HOST], b: [HOST] }) {
    this.targets = Object.entries(hosts).map(([name, list]) => ({ name, version: 0, entries: list.map(entryFor) }));
    for (const target of this.targets) for (const entry of target.entries) entry.target = target;
    this.entries = this.targets.flatMap(({ entries }) => entries);
  }

  certificate({ notBefore, notAfter, usages }, names = [], issuer?, isCa = !issuer) {
    const id = String(this.byPem.size + 1).padStart(12, '0');
    const made = Object.assign(imagineCertificate({ id, names, notBefore, notAfter, usages, isCa, issuer }), {
      issuer,
    });
    this.byPem.set(id, made);
    return made;
  }

  setBundle(entry, caBundle) {
    const cached = entry.cached.filter(({ until }) => until > this.now);
    const cas = (atob(caBundle).match(/\d+/g) ?? []).map((pem) => this.byPem.get(pem));
    Object.assign(entry, { caBundle, cas, cached: [...cached, { cas: entry.cas, until: this.now + CACHE_LAG }] });
    entry.target.version = ++this.version;
  }

  /** As someone other than the program does it. */
  setCas(entry, cas) {
    this.setBundle(entry, btoa(cas.map(({ pem }) => pem).join('')));
  }

  /** As someone other than the program does it. */
  putCertificate(leaf, cas) {
    const { marks = 'none', tokens = [] } = this.servingSecret ?? {};
    this.servingSecret = {
      chain: [leaf],
      cas,
      layout: KEYS,
      copies: KEYS,
      privateKeys: [],
      changedAt: this.now,
      marks,
      tokens,
    };
  }

  readTarget({ name, version, entries, isDown, isDeleted }) {
    const ref = { kind: 'validating', name };
    if (isDown) return { ref, state: 'failed', reason: 'Unreachable', message: 'down' };
    if (isDeleted) return { ref, state: 'absent' };
    return { ref, state: 'present', resourceVersion: version, entries: entries.map((entry) => ({ ...entry })) };
  }

  /** Those of each certificate. */
  readPods({ additional }) {
    const ofAdditional = ({ secret, service }) =>
      service
        ? this.#seePods(this.additionalPods[secret], service)
        : { pods: [], workloads: [], unlisted: 'it has no Service' };
    return [this.#seePods(this.pods, 'svc'), ...additional.map(ofAdditional)];
  }

  #seePods(all, service) {
    const see = ({ leaf, isStopped, ready = true }) =>
      isStopped
        ? { ready: false, fault: 'closed' }
        : this.arePodsHidden
          ? { error: 'no answer' }
          : { chain: [leaf], ready };
    const pods = all
      .filter(({ leaf }) => leaf)
      .map((pod, index) => ({ name: `${service}-5d4f-0000${index}`, service, ready: true, ...see(pod) }));
    return { pods, workloads: this.workloads };
  }

  /** What a run with these settings makes of its reads. It only reads targets that it is told of or remembers. */
  assemble(settings, { targets, servingSecret, caSecret, ...others }) {
    const isIn = (refs = [], { name }) => refs.some((ref) => ref.name === name);
    const user = {
      ca: this.userCa && { signer: { chain: [this.userCa] }, anchors: [this.userCa] },
      provided: servingSecret && { anchors: servingSecret.cas },
    }[settings.issuer.type];
    return {
      targets: targets
        .map((target) => ({ ...target, named: isIn(settings.targets, target.ref) }))
        .filter(({ named, ref }) => named || isIn(caSecret?.record.targets, ref)),
      certificates: [
        { secret: settings.secret, serving: servingSecret },
        ...settings.additional.map(({ secret }) => ({ secret, serving: others[secret] })),
      ].map((each) => ({ ...each, pods: SKIPPED_PODS })),
      record: caSecret?.record,
      user,
    };
  }

  /** False on a conflict. `read` holds the Secrets as the run saw them. */
  write(step, read) {
    const slot = step.secret in this.additionalPods ? step.secret : 'servingSecret';
    if ('secret' in step && this[slot] !== read[slot]) return false;
    if (step.action === 'PatchBundle') {
      const target = this.targets.find(({ name }) => name === step.target.ref.name);
      if (target.isDown || target.isDeleted || target.version !== step.target.resourceVersion) return false;
      for (const { entry, caBundle } of step.changes)
        this.setBundle(
          target.entries.find(({ name }) => name === entry.name),
          caBundle,
        );
    } else if (step.action === 'StoreTrust') {
      if (this.caSecret !== read.caSecret) return false;
      const record = step.newCa ? withNewCa(step.record, { chain: [this.certificate(step.newCa)] }) : step.record;
      this.caSecret = { record };
    } else if (step.action === 'Issue') {
      const [ca] = step.signer.chain;
      this[slot] = {
        chain: [this.certificate(step.request, step.names, ca)],
        cas: step.cas,
        changedAt: this.now,
        layout: step.keys,
        copies: step.keys,
        privateKeys: [],
        issuedByUs: true,
        marks: 'issued',
        isFirst: !read[slot],
        isProtected: true,
        tokens: step.tokens,
      };
    } else if (step.action === 'StoreSuccessor') {
      this.putCertificate(step.successor.chain[0], step.cas ?? step.successor.cas);
      Object.assign(this.servingSecret, { marks: 'adopted', isProtected: true, layout: step.keys, copies: step.keys });
    } else if (step.action === 'UpdateSecret') {
      const marks = this[slot].marks === 'none' ? 'adopted' : this[slot].marks;
      this[slot] = {
        ...this[slot],
        isProtected: true,
        marks,
        copies: step.keys,
        cas: step.cas ?? this[slot].cas,
        changedAt: this.now,
      };
    } else {
      throw new Error(`The world does not model ${step.action}`);
    }
    return true;
  }

  /** The arguments of the planner. */
  input(settings, memory = {}) {
    const targets = this.targets.map((target) => this.readTarget(target));
    const observed = withPods(this.assemble(settings, { ...this, targets }), this.readPods(settings));
    return [observed, settings, { startedAt: this.now, nudgedAt: new Map(), ...memory }, this.now];
  }

  plan(settings, memory = {}) {
    return makePlan(...this.input(settings, memory));
  }

  /** An undisturbed run of the planner alone. Returns its steps as "Action Reason". */
  reconcile(settings) {
    const done = [];
    for (let round = 0; round < 30; round++) {
      const { steps, findings } = this.plan(settings);
      const settling = findings.find(({ reason }) => reason === 'Settling');
      if (steps.length === 0 && !settling) return done;
      if (steps.length === 0) this.now = settling.waitUntil;
      for (const step of steps) if (this.write(step, { ...this })) done.push(`${step.action} ${step.notes[0].reason}`);
    }
    throw new Error(`It never ends: ${done.slice(-6).join(', ')}`);
  }

  syncPod(pod) {
    // The kubelet keeps the last contents of a Secret that is gone.
    pod.leaf = this.servingSecret?.chain[0] ?? pod.leaf;
  }
}
