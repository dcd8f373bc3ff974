// Decides as the API server does when it calls a webhook: Go's crypto/tls client, then crypto/x509.
// Where versions of Go differ, this follows the one in Kubernetes 1.34. test/api/verifier.test.ts compares the two.
import { isIP } from 'node:net';
import { covers } from '../lib/addresses.ts';
import { formatTime } from '../lib/time.ts';
import { matchesHost, nameText } from './alt-names.ts';
import { isSame, type Certificate, type Chain } from './certificate.ts';
import { whyNamesForbidden } from './constraints.ts';
import { maySign } from './details.ts';
import { arePoliciesValid } from './policies.ts';

const UNKNOWN_AUTHORITY = 'certificate signed by unknown authority';
const MOST_RSA_BITS = 8192;
const MOST_CHAIN_BYTES = 256 * 1024;
const MOST_SIGNATURE_CHECKS = 100;
const SERVER_USAGES = ['1.3.6.1.5.5.7.3.1', '2.5.29.37.0'];

const quoted = ({ subject }: Certificate): string => JSON.stringify(subject);

/** TLS reads every certificate that is sent, also one that no path needs. */
function whyUnreadable(chain: Chain): string | undefined {
  let bytes = 0;
  for (const link of chain) {
    if (link.defect) return `failed to parse certificate ${quoted(link)}: ${link.defect}`;
    if (!link.details) continue;
    if ((link.details.key.rsaBits ?? 0) > MOST_RSA_BITS) {
      return `certificate ${quoted(link)} has an RSA key larger than ${MOST_RSA_BITS} bits`;
    }
    bytes += link.details.bytes;
  }
  return bytes > MOST_CHAIN_BYTES ? `the chain is ${bytes} bytes, over the limit of ${MOST_CHAIN_BYTES}` : undefined;
}

/** What is asked of every link, the root included. */
function whyInvalid({ notBefore, notAfter, details }: Certificate, now: number): string | undefined {
  if (now > notAfter) return `certificate has expired (at ${formatTime(notAfter)})`;
  if (now < notBefore) return `certificate is not valid before ${formatTime(notBefore)}`;
  if (!details) return undefined;
  const { unhandledExtension, extendedUsages = [], key } = details;
  if (unhandledExtension) return `unhandled critical extension ${unhandledExtension}`;
  if (extendedUsages.length > 0 && !extendedUsages.some((usage) => SERVER_USAGES.includes(usage))) {
    return 'certificate specifies an incompatible key usage: its extended key usages lack serverAuth';
  }
  return key.flaw;
}

function whyWrongName({ names, details }: Certificate, host: string): string | undefined {
  const altNames = details && (details.altNames ?? []);
  if (altNames ? matchesHost(altNames, host) : covers(names, host)) return undefined;
  const written = altNames?.filter(({ type }) => type === 'dns' || type === 'ip').map(nameText) ?? names;
  if (isIP(host) && written.includes(host)) return `certificate has ${host} as a DNS name, not as an IP address`;
  // A name can hold any character, and a line break would forge a line of the log.
  const printable = written.map((name) => (/[^!-~]/.test(name) ? JSON.stringify(name) : name));
  return `certificate is valid for ${printable.join(', ') || 'no name'}, not ${host}`;
}

function whyCannotServe({ details }: Certificate): string | undefined {
  return details?.key.kind === 'ecdsa-p224' ? 'TLS does not support the curve P-224' : undefined;
}

/** Why `ca`, which signed the last certificate of `path`, cannot come next. */
function whyCannotSign(ca: Certificate, path: readonly Certificate[], isAnchor: boolean): string | undefined {
  const { details } = ca;
  const isAuthorized = details ? maySign(details) && (isAnchor || details.version === 3) : ca.isCa;
  if (!isAuthorized) return 'certificate is not authorized to sign other certificates';
  if (path.length - 1 > (details?.basicConstraints?.pathLength ?? Infinity)) {
    return 'too many intermediates for path length constraint';
  }
  return undefined;
}

function whyNotNext(ca: Certificate, path: readonly Certificate[], isAnchor: boolean, now: number): string | undefined {
  const why = whyCannotSign(ca, path, isAnchor) ?? whyInvalid(ca, now);
  if (why) return `${why}, in the CA ${quoted(ca)}`;
  const forbidden = whyNamesForbidden(ca, path);
  return (
    forbidden &&
    `permitted subtree violation: a root or intermediate certificate is not authorized to sign for this name: ${forbidden}, in the CA ${quoted(ca)}`
  );
}

/** `path` ends below the anchor. */
function whyPoliciesFail(path: readonly Certificate[]): string | undefined {
  if (!path[0]?.details) return undefined;
  const cas = path.slice(1).flatMap(({ details }) => details ?? []);
  return arePoliciesValid(cas.reverse(), path[0].details)
    ? undefined
    : 'invalid policies: the certificates have no policy in common, or map one that may not be mapped';
}

/** Go takes two certificates with one subject, key and list of names for the same CA, and visits it once. */
function isSameParty(one: Certificate, other: Certificate): boolean {
  const [a, b] = [one.details, other.details];
  if (!a || !b) return isSame(one, other);
  return (
    a.subject.id === b.subject.id && a.key.id === b.key.id && JSON.stringify(a.altNames) === JSON.stringify(b.altNames)
  );
}

/** Those named as the issuer, in Go's order. Key identifiers only set that order: they need not match. */
function candidatesFor(child: Certificate, pool: readonly Certificate[]): Certificate[] {
  const wanted = child.details;
  if (!wanted) return pool.filter((ca) => child.isIssuedBy(ca));
  const named = pool.filter(({ details }) => details?.subject.id === wanted.issuer.id);
  const rank = ({ details }: Certificate): number =>
    details?.keyId === wanted.issuerKeyId ? 0 : details?.keyId && wanted.issuerKeyId ? 2 : 1;
  return [...new Map(named.map((ca) => [ca.fingerprint, ca])).values()].sort((a, b) => rank(a) - rank(b));
}

interface Search {
  readonly anchors: readonly Certificate[];
  readonly served: readonly Certificate[];
  readonly now: number;
  checksLeft: number;
  /** What stopped the first path whose signatures were right. */
  why?: string;
}

function leadsToAnchor(child: Certificate, path: readonly Certificate[], search: Search): boolean {
  const tryIssuer = (ca: Certificate, isAnchor: boolean): boolean => {
    if (--search.checksLeft < 0 || path.some((link) => isSameParty(link, ca)) || !child.isIssuedBy(ca)) return false;
    const flaw = child.details?.signatureFlaw;
    const why = flaw
      ? `cannot verify the signature on ${quoted(child)}: ${flaw}`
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
    if (!ca.details && !ca.defect) continue;
    const child = chain.find((link) => link.details?.issuer.id !== ca.details?.subject.id && link.isIssuedBy(ca));
    if (!child) continue;
    return ca.defect
      ? `${UNKNOWN_AUTHORITY}: failed to parse the CA ${quoted(ca)}: ${ca.defect}`
      : `${UNKNOWN_AUTHORITY}: the issuer of ${quoted(child)} is not the subject ${quoted(ca)} byte for byte`;
  }
  return UNKNOWN_AUTHORITY;
}

/**
 * Why an API server that trusts `anchors` would refuse `chain` for `host`, in words close to its own.
 * After its first certificate, `chain` may be in any order.
 */
export function whyRefused(
  chain: Chain,
  anchors: readonly Certificate[],
  host: string,
  now: number,
): string | undefined {
  const [leaf] = chain;
  const why = whyUnreadable(chain) ?? whyInvalid(leaf, now) ?? whyWrongName(leaf, host) ?? whyCannotServe(leaf);
  if (why !== undefined || anchors.some((anchor) => isSame(anchor, leaf))) return why;
  const search: Search = { anchors, served: chain.slice(1), now, checksLeft: MOST_SIGNATURE_CHECKS };
  if (leadsToAnchor(leaf, [leaf], search)) return undefined;
  if (search.checksLeft < 0) return `more than ${MOST_SIGNATURE_CHECKS} certificates have the name of an issuer`;
  return search.why ?? whyNoIssuer(chain, anchors);
}
