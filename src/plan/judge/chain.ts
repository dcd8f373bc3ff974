// Whether the API server trusts a chain at an entry, and for how long. No I/O.
import { rootCertificates } from 'node:tls';
import { formatDuration, formatTime } from '../../lib/time.ts';
import { bundleCertificates, readableCertificates, type Certificate, type Chain } from '../../pki/certificate.ts';
import { trustedUntil } from '../../pki/chain.ts';
import { refusalOf } from '../../pki/verify.ts';
import type { Entry } from '../model/entry.ts';
import type { Finding } from '../model/finding.ts';
import type { Server } from '../model/route.ts';

export interface Moment {
  now: number;
  /** An expiry within this time is a warning. */
  expiresWithin: number;
  /** That time is at most this share of the lifetime, since a short-lived certificate is always near its end. */
  shareOfLife?: number;
}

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

/** `end` is that of one of the `certificates`. */
function whenEnding(
  what: string,
  end: number,
  certificates: readonly Certificate[],
  moment: Moment,
): Finding | undefined {
  const { now, expiresWithin, shareOfLife } = moment;
  const start = certificates.find(({ notAfter }) => notAfter === end)?.notBefore ?? -Infinity;
  if (end - now > Math.min(expiresWithin, shareOfLife ? (end - start) * shareOfLife : Infinity)) return undefined;
  if (end < now) return { level: 'error', reason: 'Expired', message: `${what} has expired (at ${formatTime(end)})` };
  const message = `${what} expires in ${formatDuration(end - now)} (at ${formatTime(end)})`;
  return { level: 'warning', reason: 'Expiring', message };
}

/** What the entry alone shows. */
export function judgeBundle({ skipsVerification, caBundle, cas, service }: Entry): Finding | undefined {
  if (skipsVerification) {
    const message = 'it sets insecureSkipTLSVerify, so whoever answers at that address is trusted';
    return { level: 'warning', reason: 'SkipsVerification', message };
  }
  if (caBundle && cas.length === 0)
    return { level: 'error', reason: 'BundleUnreadable', message: `the caBundle ${whyUnreadable(caBundle)}` };
  if (caBundle || !service) return undefined;
  const message =
    "the caBundle is empty, so the API server trusts only its system's CAs, and no public CA signs for a Service";
  return { level: 'error', reason: 'BundleMissing', message };
}

/** What the bundle's dates show, for when no chain was seen. */
export function bundleExpiry({ cas }: Entry, moment: Moment): Finding | undefined {
  if (cas.length === 0) return undefined;
  return whenEnding('the last CA in the caBundle', Math.max(...cas.map(({ notAfter }) => notAfter)), cas, moment);
}

/** When an API server that trusts `anchors` stops accepting `chain`. */
export function endOfTrust(chain: Chain, anchors: readonly Certificate[]): number {
  return trustedUntil(chain, anchors) ?? chain[0].notAfter;
}

/** The first refusal of `chain` by an API server that trusts `anchors` and dials each of `hosts`. */
export function judgeTrust(
  chain: Chain,
  anchors: readonly Certificate[],
  hosts: string[],
  now: number,
): Finding | undefined {
  const refusal = hosts.map((host) => refusalOf(chain, anchors, host, now)).find((each) => each);
  return refusal && { level: 'error', ...refusal };
}

const NO_PUBLIC_CA: Finding = {
  level: 'unknown',
  reason: 'BundleMissing',
  message:
    "the caBundle is empty and no public CA signed its certificate, so calls fail unless the API server's system has that CA",
};

export function judgeChain(entry: Entry, chain: Chain, moment: Moment): Pick<Server, 'chain' | 'finding' | 'expires'> {
  const [leaf] = chain;
  // The bundle then decides for every server alike.
  if (judgeBundle(entry)) return { chain, expires: leaf.notAfter };
  const anchors = anchorsOf(entry);
  const expires = endOfTrust(chain, anchors);
  const refusal = judgeTrust(chain, anchors, [entry.host], moment.now);
  if (refusal?.reason === 'Untrusted' && !entry.caBundle) return { chain, expires, finding: NO_PUBLIC_CA };
  const ending = expires < leaf.notAfter ? 'its CA' : 'its certificate';
  return { chain, expires, finding: refusal ?? whenEnding(ending, expires, [...chain, ...anchors], moment) };
}
