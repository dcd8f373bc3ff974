// Name constraints, as Go applies them: to every alternative name below the CA, and never to a subject.
import { isIP } from 'node:net';
import { isDomain, nameText, parseMailbox, toAltName, uriHost, type AltName, type NameType } from './alt-names.ts';
import type { Certificate, ParsedCertificate } from './certificate.ts';
import type { Extensions } from './extensions.ts';

type Constraints = NonNullable<Extensions['nameConstraints']>;

const MOST_COMPARISONS = 250_000;
const TYPE_NAMES: Record<NameType, string> = { dns: 'DNS name', ip: 'IP address', email: 'email address', uri: 'URI' };

/** A constraint that starts with a dot takes only the names below it. */
function isInDomain(domain: string, constraint: string): boolean {
  const [name, suffix] = [domain.toLowerCase(), constraint.toLowerCase()];
  return suffix === '' || name === suffix || name.endsWith(suffix.startsWith('.') ? suffix : `.${suffix}`);
}

function isInRange(address: string, range: string): boolean {
  if (range.length !== 2 * address.length) return false;
  const [start, mask] = [range.slice(0, address.length), range.slice(address.length)];
  return ((BigInt(`0x${address}`) ^ BigInt(`0x${start}`)) & BigInt(`0x${mask}`)) === 0n;
}

function isMailboxIn(address: string, constraint: string): boolean {
  const [mailbox, only] = [parseMailbox(address), parseMailbox(constraint)];
  if (!only) return isInDomain(mailbox?.domain ?? '', constraint);
  return mailbox?.local === only.local && mailbox.domain.toLowerCase() === only.domain.toLowerCase();
}

const uriDomain = (uri: string): string => (uriHost(uri) ?? '').replace(/:\d*$/, '');

const IS_WITHIN: Record<NameType, (name: string, constraint: string) => boolean> = {
  dns: isInDomain,
  ip: isInRange,
  email: isMailboxIn,
  uri: (uri, constraint) => isInDomain(uriDomain(uri), constraint),
};

/**
 * Go excludes a wildcard when one of the names that it stands for is excluded. The Go of Kubernetes 1.34.3 does that
 * by dropping the first label of both, so that there `example.com` also excludes `*.other.com`.
 */
function mayExcludeWildcard({ type, value }: AltName, constraint: string): boolean {
  if (type !== 'dns' || !value.startsWith('*')) return false;
  const labels = value.split('.').length;
  const parent = constraint.replace(/^\.?[^.]*/, '');
  return labels > 1 && labels >= constraint.split('.').length && isInDomain(value, parent);
}

function isComparable({ type, value }: AltName, isConstrained: boolean): boolean {
  if (type === 'dns') return isDomain(value);
  if (type === 'email') return parseMailbox(value) !== undefined;
  if (type === 'ip' || !isConstrained) return true;
  const domain = uriDomain(value);
  return domain !== '' && !domain.includes(':') && !isIP(domain);
}

const ofType = (constraints: readonly AltName[], { type }: AltName): string[] =>
  constraints.filter((each) => each.type === type).map(({ value }) => value);

function whyForbidden(constraints: Constraints, name: AltName): string | undefined {
  const [permitted, excluded] = [ofType(constraints.permitted, name), ofType(constraints.excluded, name)];
  const quoted = (): string => `${TYPE_NAMES[name.type]} ${JSON.stringify(nameText(name))}`;
  if (!isComparable(name, permitted.length + excluded.length > 0)) {
    return `${quoted()} cannot be matched against constraints`;
  }
  if (excluded.some((each) => IS_WITHIN[name.type](name.value, each))) return `${quoted()} is excluded by a constraint`;
  const near = excluded.find((each) => mayExcludeWildcard(name, each));
  if (near !== undefined) return `${quoted()} is a wildcard too close to the excluded name "${near}"`;
  const isPermitted = permitted.length === 0 || permitted.some((each) => IS_WITHIN[name.type](name.value, each));
  return isPermitted ? undefined : `${quoted()} is not permitted by any constraint`;
}

/** Which name of the certificates `below` it a CA may not vouch for. */
export function whyNamesForbidden(ca: ParsedCertificate, below: readonly ParsedCertificate[]): string | undefined {
  const constraints = ca.details.nameConstraints;
  if (!constraints) return undefined;
  const all = [...constraints.permitted, ...constraints.excluded];
  let comparisons = 0;
  for (const name of below.flatMap(({ details }) => details.altNames ?? [])) {
    comparisons += ofType(all, name).length;
    const why = comparisons > MOST_COMPARISONS ? 'too many names to compare' : whyForbidden(constraints, name);
    if (why) return why;
  }
  return undefined;
}

/** Whether the name constraints of all these CAs allow a DNS name or an address. */
export function permitsName(issuers: readonly Certificate[], name: string): boolean {
  return issuers.every(
    ({ details }) => !details?.nameConstraints || !whyForbidden(details.nameConstraints, toAltName(name)),
  );
}
