// Whether the API server trusts a chain at an entry, and for how long. No I/O.
import { rootCertificates } from 'node:tls';
import type { Entry } from '../../plan/model/observed.ts';
import { bundleCertificates, readableCertificates, type Certificate, type Chain } from '../../pki/certificate.ts';
import { trustedUntil } from '../../pki/chain.ts';
import { whyRefused } from '../../pki/verify.ts';
import { formatDuration, formatTime } from '../../lib/time.ts';
import type { Problem, RouteReason } from './problems.ts';
import type { Server } from './route.ts';

export interface Moment {
  now: number;
  /** An expiry within this time is a warning. */
  expiresWithin: number;
}

/** By the verifier's words. Any other refusal is `Untrusted`. */
const REASON_BY_REFUSAL: [RegExp, RouteReason][] = [
  [/^certificate has expired/, 'Expired'],
  [/^certificate is not valid before/, 'NotYetValid'],
  [/^certificate (is valid for|has \S+ as a DNS name)/, 'NameMissing'],
];

let publicRoots: Certificate[] | undefined;

/** With no caBundle the API server trusts its system's roots. Node's list stands in for them. */
function anchorsOf({ caBundle, cas }: Entry): readonly Certificate[] {
  if (caBundle) return cas;
  return (publicRoots ??= bundleCertificates(Buffer.from(rootCertificates.join('\n'))));
}

function whyUnreadable(caBundle: string): string {
  const bytes = Buffer.from(caBundle, 'base64');
  if (readableCertificates(bytes).length > 0) return 'has a certificate in a form that the API server does not read';
  if (Buffer.from(bytes.toString(), 'base64').includes('-----BEGIN')) return 'is base64-encoded twice';
  return bytes.includes('-----BEGIN')
    ? 'holds no certificate that can be read'
    : 'is a placeholder, with no certificate';
}

function whenEnding(what: string, end: number, { now, expiresWithin }: Moment): Problem | undefined {
  if (end - now > expiresWithin) return undefined;
  if (end < now) return { level: 'error', reason: 'Expired', cause: `${what} has expired (at ${formatTime(end)})` };
  const cause = `${what} expires in ${formatDuration(end - now)} (at ${formatTime(end)})`;
  return { level: 'warning', reason: 'Expiring', cause };
}

/** What the entry alone shows. */
export function bundleProblem({ skipsVerification, caBundle, cas, service }: Entry): Problem | undefined {
  if (skipsVerification) {
    const cause = 'it sets insecureSkipTLSVerify, so whoever answers at that address is trusted';
    return { level: 'warning', reason: 'SkipsVerification', cause };
  }
  if (caBundle && cas.length === 0)
    return { level: 'error', reason: 'BundleUnreadable', cause: `the caBundle ${whyUnreadable(caBundle)}` };
  if (caBundle || !service) return undefined;
  const cause =
    "the caBundle is empty, so the API server trusts only its system's CAs, and no public CA signs for a Service";
  return { level: 'error', reason: 'BundleMissing', cause };
}

/** What the bundle's dates show, for when no chain was seen. */
export function bundleExpiry({ cas }: Entry, moment: Moment): Problem | undefined {
  if (cas.length === 0) return undefined;
  return whenEnding('the last CA in the caBundle', Math.max(...cas.map(({ notAfter }) => notAfter)), moment);
}

function refusal({ caBundle }: Entry, cause: string): Problem {
  const reason = REASON_BY_REFUSAL.find(([words]) => words.test(cause))?.[1] ?? 'Untrusted';
  if (caBundle || reason !== 'Untrusted') return { level: 'error', reason, cause };
  return {
    level: 'unknown',
    reason: 'BundleMissing',
    cause:
      "the caBundle is empty and no public CA signed its certificate, so calls fail unless the API server's system has that CA",
  };
}

export function judgeChain(entry: Entry, chain: Chain, moment: Moment): Pick<Server, 'chain' | 'problem' | 'expires'> {
  const [leaf] = chain;
  // The bundle then decides for every server alike.
  if (bundleProblem(entry)) return { chain, expires: leaf.notAfter };
  const anchors = anchorsOf(entry);
  const expires = trustedUntil(chain, anchors) ?? leaf.notAfter;
  const cause = whyRefused(chain, anchors, entry.host, moment.now);
  if (cause) return { chain, expires, problem: refusal(entry, cause) };
  return {
    chain,
    expires,
    problem: whenEnding(expires < leaf.notAfter ? 'its CA' : 'its certificate', expires, moment),
  };
}
