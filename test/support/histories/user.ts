// What a user knows: what they did, what they asked for, and what they can see with kubectl and openssl.
// It imports nothing of the program, and never reads the record.
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

/** An API server tells its time in whole seconds. */
export const BLUR = 2 * SECOND;

const isValid = ({ notBefore, notAfter }, now) => notBefore <= now && now <= notAfter;

export class User {
  /** The CAs that the program made, and those that the user gave it. */
  known = new Set();
  /** The CAs that the serving Secret or a pod has been under. */
  served = new Set();
  /** When each CA last had a reason to be trusted: it signed the Secret, or someone added it. */
  neededAt = new Map();
  /** The user has said of these that they need no overlap. */
  hurried = new Set();
  /** The program has confirmed that it was told these are leaked. */
  leaked = new Set();
  /** These were due to go when something brought them back. Limits has that case. */
  cameBack = new Set();
  shortestOverlap = Infinity;
  /** The rotation tokens that have been acted on, as long as the Secret that remembers them is intact. */
  tokens = { caSecret: new Set(), servingSecret: new Set() };

  constructor(world, ourHosts) {
    this.world = world;
    this.entries = world.entries.filter(({ host }) => ourHosts.includes(host));
  }

  get leaf() {
    return this.world.servingSecret?.chain[0];
  }

  get podLeaves() {
    return this.world.pods.flatMap(({ leaf }) => leaf ?? []);
  }

  /** The CAs whose keys are in the CA Secret, the newest first. */
  get keys() {
    return this.world.caSecret?.record.ownCas.map(({ chain }) => chain[0]) ?? [];
  }

  get allCas() {
    return [...this.world.byPem.values()].filter(({ isCa }) => isCa);
  }

  /** Whether the API server accepts `leaf` at `entry`. */
  accepts(entry, leaf, cas = entry.cas) {
    return this.isGood(leaf) && leaf.names.includes(entry.host) && (cas.includes(leaf.issuer) || cas.includes(leaf));
  }

  isGood(leaf) {
    return leaf !== undefined && isValid(leaf, this.world.now) && isValid(leaf.issuer, this.world.now);
  }

  timeLeft(certificate) {
    return Math.min(certificate.notAfter, certificate.issuer?.notAfter ?? Infinity) - this.world.now;
  }

  /** Called before and after anything happens. */
  take() {
    for (const leaf of [this.leaf, ...this.podLeaves]) if (leaf) this.served.add(leaf.issuer);
    // A certificate that Helm rendered may stand in for its CA, once that is erased.
    if (this.world.servingSecret?.isRenderedByHelm) this.served.add(this.leaf);
    for (const ca of this.neededAt.keys()) if (this.leaf && ca !== this.leaf.issuer) ca.leftAt ??= this.world.now;
    if (this.leaf) this.neededAt.set(this.leaf.issuer, this.world.now);
  }

  /** The user names this CA as theirs, whatever they said of it before. */
  choose(ca) {
    this.leaked.delete(ca);
    Object.assign(ca, { isBanned: false, idleSince: undefined });
  }

  isPastOverlap(ca) {
    return this.hurried.has(ca) || this.world.now >= (this.neededAt.get(ca) ?? -Infinity) + this.shortestOverlap - BLUR;
  }

  asksForNewCa({ settings, replace }) {
    const { caToken } = settings.rotation;
    const isNewToken = caToken !== undefined && !this.tokens.caSecret.has(caToken);
    return isNewToken || replace.ca === (this.keys[0]?.fingerprint ?? '');
  }

  asksForNewCertificate({ settings, replace }) {
    const { certificateToken } = settings.rotation;
    const isNewToken = certificateToken !== undefined && !this.tokens.servingSecret.has(certificateToken);
    return isNewToken || (this.leaf !== undefined && replace.certificates?.includes(this.leaf.fingerprint) === true);
  }
}
