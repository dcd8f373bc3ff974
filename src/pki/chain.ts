import { isSame, type Certificate, type Chain } from './certificate.ts';
import { maySign } from './details.ts';

export function isSelfSigned(certificate: Certificate): boolean {
  return certificate.isIssuedBy(certificate);
}

/** Follows issuers through `pool`, in whatever order it is. Of two issuers it takes the longer-lived. */
export function buildChain(first: Certificate, pool: readonly Certificate[]): Chain {
  const candidates = pool.filter(({ isCa }) => isCa).sort((a, b) => b.notAfter - a.notAfter);
  const chain: [Certificate, ...Certificate[]] = [first];
  for (let last = first; !isSelfSigned(last);) {
    const child = last;
    const issuer = candidates.find((each) => child.isIssuedBy(each) && !chain.some((link) => isSame(link, each)));
    if (!issuer) break;
    chain.push(issuer);
    last = issuer;
  }
  return chain;
}

export function topOf(chain: Chain): Certificate {
  return chain.at(-1) ?? chain[0];
}

/**
 * The certificates from the first of `chain` to `anchor`, if it leads there; of several paths, the longest-lived.
 * This asks only who signed what. `whyRefused` says whether the API server accepts it.
 */
export function pathTo(chain: Chain, anchor: Certificate): Certificate[] | undefined {
  const open: Chain[] = [[chain[0]]];
  const reached = new Set([chain[0]]);
  for (let path = open.pop(); path; path = open.pop()) {
    const last = topOf(path);
    if (isSame(last, anchor)) return [...path];
    if (last.isIssuedBy(anchor) && (anchor.details ? maySign(anchor.details) : anchor.isCa)) return [...path, anchor];
    for (const link of chain) {
      if (reached.has(link) || !link.isCa || !last.isIssuedBy(link)) continue;
      reached.add(link);
      open.push([...path, link]);
    }
    open.sort((a, b) => earliestExpiry(a) - earliestExpiry(b));
  }
  return undefined;
}

export function isUnder(chain: Chain | undefined, anchor: Certificate): boolean {
  return chain !== undefined && pathTo(chain, anchor) !== undefined;
}

export function earliestExpiry(certificates: readonly Certificate[]): number {
  return Math.min(...certificates.map(({ notAfter }) => notAfter));
}

/** When the last path from `chain` to one of `anchors` ends; undefined when there is none. */
export function trustedUntil(chain: Chain, anchors: readonly Certificate[]): number | undefined {
  const paths = anchors.map((anchor) => pathTo(chain, anchor)).filter((path) => path !== undefined);
  return paths.length > 0 ? Math.max(...paths.map(earliestExpiry)) : undefined;
}
