import { pathTo, trustedUntil } from '../../pki/chain.ts';
import type { Issuer } from './issuer.ts';

/** The user fills the serving Secret, and we publish the CAs that it lists. */
export const providedIssuer: Issuer = {
  makesCa: false,
  makesCertificate: false,
  keepsAdopted: true,
  flags: () => ({ provided: true }),
  describeFlags: () => '--provided',
  signer: () => undefined,
  anchors: (_, user) => user?.anchors ?? [],
  caPlace: ({ namespace, secret }) => `Secret ${namespace}/${secret}, key ca.crt`,
  userChain({ namespace, secret }, { serving, user }) {
    const place = `Secret ${namespace}/${secret}, key ${serving?.layout.certificate[0] ?? ''}`;
    const chain = serving?.chain;
    if (!chain) return { place, links: [] };
    const anchors = user?.anchors ?? [];
    const best = anchors.find((anchor) => trustedUntil(chain, [anchor]) === trustedUntil(chain, anchors));
    return { place, links: (best && pathTo(chain, best)) ?? chain };
  },
};
