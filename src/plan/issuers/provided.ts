import type { UserMaterial } from '../model/observed.ts';
import { isSelfSigned, isUnder, pathTo, trustedUntil } from '../../pki/chain.ts';
import { MaterialError, optionalCertificates, readKeyPair, servedChain } from '../../cluster/secrets/key-pair.ts';
import type { Secret } from '../../cluster/secrets/secret.ts';
import { layoutOf } from '../../cluster/secrets/serving-secret.ts';
import type { Issuer } from './issuer.ts';

function decodeProvidedSecret(secret: Secret): UserMaterial {
  const layout = layoutOf(secret);
  const chain = servedChain(readKeyPair(secret, layout.certificate, layout.privateKey), secret, layout.certificate);
  const listed = optionalCertificates(secret, layout.ca);
  const anchors = listed.length > 0 ? listed : chain.filter((each) => isSelfSigned(each) && isUnder(chain, each));
  if (anchors.some((anchor) => isUnder(chain, anchor))) return { anchors };
  const cause = `holds no CA that signed "${chain[0].subject}": put the CA there, and any intermediates into ${layout.certificate}`;
  throw new MaterialError('Missing', secret, layout.ca, cause);
}

/** The user fills the serving Secret, and we publish the CAs that it lists. */
export const providedIssuer: Issuer = {
  makesCa: false,
  makesCertificate: false,
  keepsAdopted: true,
  flags: () => ({ provided: true }),
  describeFlags: () => '--provided',
  read: ({ serving }) => Promise.resolve(serving && decodeProvidedSecret(serving)),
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
