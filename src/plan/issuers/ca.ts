import type { Settings } from '../../settings/settings.ts';
import type { Issuer } from './issuer.ts';

const caPlace = ({ namespace, issuer }: Settings): string => `Secret ${namespace}/${issuer.secret ?? ''}, key tls.crt`;

/** We sign with the user's CA. */
export const caIssuer: Issuer = {
  makesCa: false,
  makesCertificate: true,
  keepsAdopted: false,
  flags: ({ secret }) => ({ 'issuer-secret': secret }),
  describeFlags: ({ secret = '' }) => `--issuer-secret ${secret}`,
  signer: (_, user) => user?.signer,
  anchors: (_, user) => user?.anchors ?? [],
  caPlace,
  userChain: (settings, { user }) => ({ place: caPlace(settings), links: user?.signer?.chain ?? [] }),
};
