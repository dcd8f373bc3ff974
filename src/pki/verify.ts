// Decides as the API server does when it calls a webhook: Go's crypto/tls client, then crypto/x509.
// Where versions of Go differ, this follows the one in Kubernetes 1.34. test/api/verifier.test.ts compares the two.
import { isIP } from 'node:net';
import { formatTime } from '../lib/time.ts';
import { matchesHost, nameText } from './alt-names.ts';
import { isParsed, isSame, type Certificate, type Chain, type ParsedCertificate } from './certificate.ts';
import { whyNamesForbidden } from './constraints.ts';
import { maySign } from './details.ts';
import { arePoliciesValid } from './policies.ts';

export interface Refusal {
  reason: 'Expired' | 'NotYetValid' | 'NameMissing' | 'Untrusted';
  /** A phrase, close to the API server's own. */
  message: string;
}

/** A leaf, and the CAs that have been found above it. */
type Path = readonly [ParsedCertificate, ...ParsedCertificate[]];

const UNKNOWN_AUTHORITY = 'certificate signed by unknown authority';
const MOST_RSA_BITS = 8192;
const MOST_CHAIN_BYTES = 256 * 1024;
const MOST_SIGNATURE_CHECKS = 100;
const SERVER_USAGES = ['1.3.6.1.5.5.7.3.1', '2.5.29.37.0'];

const quoted = ({ subject }: Certificate): string => JSON.stringify(subject);

const untrusted = (message: string): Refusal => ({ reason: 'Untrusted', message });

const unparsed = (link: Certificate): Refusal =>
  untrusted(`failed to parse certificate ${quoted(link)}: ${link.defect ?? ''}`);

/** TLS reads every certificate that is sent, also one that no path needs. */
function whyUnreadable(chain: Chain): Refusal | undefined {
  let bytes = 0;
  for (const link of chain) {
    if (!isParsed(link)) return unparsed(link);
    if ((link.details.key.rsaBits ?? 0) > MOST_RSA_BITS) {
      return untrusted(`certificate ${quoted(link)} has an RSA key larger than ${MOST_RSA_BITS} bits`);
    }
    bytes += link.details.bytes;
  }
  if (bytes <= MOST_CHAIN_BYTES) return undefined;
  return untrusted(`the chain is ${bytes} bytes, over the limit of ${MOST_CHAIN_BYTES}`);
}

/** What is asked of every link, the root included. */
function whyInvalid({ notBefore, notAfter, details }: ParsedCertificate, now: number): Refusal | undefined {
  if (now > notAfter) return { reason: 'Expired', message: `certificate has expired (at ${formatTime(notAfter)})` };
  if (now < notBefore) {
    return { reason: 'NotYetValid', message: `certificate is not valid before ${formatTime(notBefore)}` };
  }
  const { unhandledExtension, extendedUsages = [], key } = details;
  if (unhandledExtension) return untrusted(`unhandled critical extension ${unhandledExtension}`);
  if (extendedUsages.length > 0 && !extendedUsages.some((usage) => SERVER_USAGES.includes(usage))) {
    return untrusted('certificate specifies an incompatible key usage: its extended key usages lack serverAuth');
  }
  return key.flaw ? untrusted(key.flaw) : undefined;
}

function whyWrongName({ details: { altNames = [] } }: ParsedCertificate, host: string): Refusal | undefined {
  if (matchesHost(altNames, host)) return undefined;
  const written = altNames.filter(({ type }) => type === 'dns' || type === 'ip').map(nameText);
  if (isIP(host) && written.includes(host)) {
    return { reason: 'NameMissing', message: `certificate has ${host} as a DNS name, not as an IP address` };
  }
  // A name can hold any character, and a line break would forge a line of the log.
  const printable = written.map((name) => (/[^!-~]/.test(name) ? JSON.stringify(name) : name));
  return {
    reason: 'NameMissing',
    message: `certificate is valid for ${printable.join(', ') || 'no name'}, not ${host}`,
  };
}

function whyCannotServe({ details }: ParsedCertificate): Refusal | undefined {
  return details.key.kind === 'ecdsa-p224' ? untrusted('TLS does not support the curve P-224') : undefined;
}

/** Why the CA that signed the last certificate of `path` cannot come next. */
function whyCannotSign({ details }: ParsedCertificate, path: Path, isAnchor: boolean): Refusal | undefined {
  const isAuthorized = maySign(details) && (isAnchor || details.version === 3);
  if (!isAuthorized) return untrusted('certificate is not authorized to sign other certificates');
  if (path.length - 1 > (details.basicConstraints?.pathLength ?? Infinity)) {
    return untrusted('too many intermediates for path length constraint');
  }
  return undefined;
}

function whyConstrained(ca: ParsedCertificate, path: Path): Refusal | undefined {
  const forbidden = whyNamesForbidden(ca, path);
  if (!forbidden) return undefined;
  return untrusted(
    `permitted subtree violation: a root or intermediate certificate is not authorized to sign for this name: ${forbidden}`,
  );
}

function whyNotNext(ca: ParsedCertificate, path: Path, isAnchor: boolean, now: number): Refusal | undefined {
  const why = whyCannotSign(ca, path, isAnchor) ?? whyInvalid(ca, now) ?? whyConstrained(ca, path);
  return why && { ...why, message: `${why.message}, in the CA ${quoted(ca)}` };
}

/** The path ends below the anchor. */
function whyPoliciesFail([leaf, ...cas]: Path): Refusal | undefined {
  return arePoliciesValid(cas.map(({ details }) => details).reverse(), leaf.details)
    ? undefined
    : untrusted('invalid policies: the certificates have no policy in common, or map one that may not be mapped');
}

/** Go takes two certificates with one subject, key and list of names for the same CA, and visits it once. */
function isSameParty({ details: a }: ParsedCertificate, { details: b }: ParsedCertificate): boolean {
  return (
    a.subject.id === b.subject.id && a.key.id === b.key.id && JSON.stringify(a.altNames) === JSON.stringify(b.altNames)
  );
}

/** Those named as the issuer, in Go's order. Key identifiers only set that order: they need not match. */
function candidatesFor({ details: wanted }: ParsedCertificate, pool: readonly Certificate[]): ParsedCertificate[] {
  const named = pool.filter(isParsed).filter(({ details }) => details.subject.id === wanted.issuer.id);
  const rank = ({ details }: ParsedCertificate): number =>
    details.keyId === wanted.issuerKeyId ? 0 : details.keyId && wanted.issuerKeyId ? 2 : 1;
  return [...new Map(named.map((ca) => [ca.fingerprint, ca])).values()].sort((a, b) => rank(a) - rank(b));
}

interface Search {
  readonly anchors: readonly Certificate[];
  readonly served: readonly Certificate[];
  readonly now: number;
  checksLeft: number;
  /** What stopped the first path whose signatures were right. */
  why?: Refusal;
}

function leadsToAnchor(child: ParsedCertificate, path: Path, search: Search): boolean {
  const tryIssuer = (ca: ParsedCertificate, isAnchor: boolean): boolean => {
    if (--search.checksLeft < 0 || path.some((link) => isSameParty(link, ca)) || !child.isIssuedBy(ca)) return false;
    const flaw = child.details.signatureFlaw;
    const why = flaw
      ? untrusted(`cannot verify the signature on ${quoted(child)}: ${flaw}`)
      : (whyNotNext(ca, path, isAnchor, search.now) ?? (isAnchor ? whyPoliciesFail(path) : undefined));
    search.why ??= why;
    return !why && (isAnchor || leadsToAnchor(ca, [...path, ca], search));
  };
  return (
    candidatesFor(child, search.anchors).some((ca) => tryIssuer(ca, true)) ||
    candidatesFor(child, search.served).some((ca) => tryIssuer(ca, false))
  );
}

/** OpenSSL accepts these two, so a user who checked with it needs to be told. */
function whyNoIssuer(chain: Chain, anchors: readonly Certificate[]): string {
  for (const ca of [...anchors, ...chain]) {
    const child = chain.find((link) => link.details?.issuer.id !== ca.details?.subject.id && link.isIssuedBy(ca));
    if (!child) continue;
    return ca.defect
      ? `${UNKNOWN_AUTHORITY}: failed to parse the CA ${quoted(ca)}: ${ca.defect}`
      : `${UNKNOWN_AUTHORITY}: the issuer of ${quoted(child)} is not the subject ${quoted(ca)} byte for byte`;
  }
  return UNKNOWN_AUTHORITY;
}

/**
 * Why an API server that trusts `anchors` would refuse `chain` for `host`.
 * After its first certificate, `chain` may be in any order.
 */
export function refusalOf(
  chain: Chain,
  anchors: readonly Certificate[],
  host: string,
  now: number,
): Refusal | undefined {
  const [leaf] = chain;
  if (!isParsed(leaf)) return unparsed(leaf);
  const why = whyUnreadable(chain) ?? whyInvalid(leaf, now) ?? whyWrongName(leaf, host) ?? whyCannotServe(leaf);
  if (why !== undefined || anchors.some((anchor) => isSame(anchor, leaf))) return why;
  const search: Search = { anchors, served: chain.slice(1), now, checksLeft: MOST_SIGNATURE_CHECKS };
  if (leadsToAnchor(leaf, [leaf], search)) return undefined;
  if (search.checksLeft < 0)
    return untrusted(`more than ${MOST_SIGNATURE_CHECKS} certificates have the name of an issuer`);
  return search.why ?? untrusted(whyNoIssuer(chain, anchors));
}

/** The same, for a caller that only quotes it. */
export function whyRefused(
  chain: Chain,
  anchors: readonly Certificate[],
  host: string,
  now: number,
): string | undefined {
  return refusalOf(chain, anchors, host, now)?.message;
}
