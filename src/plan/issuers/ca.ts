import { InputError } from '../../lib/errors.ts';
import type { UserMaterial } from '../model/observed.ts';
import { topOf } from '../../pki/chain.ts';
import { MaterialError, optionalCertificates, readKeyPair } from '../../cluster/secrets/key-pair.ts';
import type { Secret } from '../../cluster/secrets/secret.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Issuer } from './issuer.ts';

export class NoIssuerSecret extends InputError {}

const SIGNING_CURVES = ['prime256v1', 'secp384r1', 'secp521r1'];

export function decodeIssuerSecret(secret: Secret): UserMaterial {
  const [certificateKey, keyKey] =
    secret.data?.['ca.key'] && !secret.data['tls.key'] ? ['ca.crt', 'ca.key'] : ['tls.crt', 'tls.key'];
  const signer = readKeyPair(secret, certificateKey, keyKey, optionalCertificates(secret, 'ca.crt'));
  const [ca] = signer.chain;
  if (!ca.isCa) {
    const cause = `holds "${ca.subject}", which is no CA: it needs basicConstraints CA:TRUE and, if it limits key usage, keyCertSign`;
    throw new MaterialError('Unreadable', secret, certificateKey, cause);
  }
  const { asymmetricKeyType: type = '', asymmetricKeyDetails: details } = signer.key;
  if (!['rsa', 'ed25519'].includes(type) && !SIGNING_CURVES.includes(details?.namedCurve ?? '')) {
    const cause = `is a ${details?.namedCurve ?? type} key: use RSA, Ed25519, or ECDSA on P-256, P-384 or P-521`;
    throw new MaterialError('Unreadable', secret, keyKey, cause);
  }
  return { signer, anchors: [topOf(signer.chain)] };
}

const caPlace = ({ namespace, issuer }: Settings): string => `Secret ${namespace}/${issuer.secret ?? ''}, key tls.crt`;

/** We sign with the user's CA. */
export const caIssuer: Issuer = {
  makesCa: false,
  makesCertificate: true,
  keepsAdopted: false,
  flags: ({ secret }) => ({ 'issuer-secret': secret }),
  describeFlags: ({ secret = '' }) => `--issuer-secret ${secret}`,
  async read(sources) {
    const {
      namespace,
      issuer: { secret: name = '' },
    } = sources.settings;
    const secret = await sources.readSecret(name);
    // Some controllers create their Secret first, and fill it later.
    if (secret && Object.values(secret.data ?? {}).some(Boolean)) return decodeIssuerSecret(secret);
    const state = secret ? 'is empty' : 'does not exist';
    throw new NoIssuerSecret(`Secret ${namespace}/${name} ${state}. Create it with your CA's tls.crt and tls.key.`);
  },
  signer: (_, user) => user?.signer,
  anchors: (_, user) => user?.anchors ?? [],
  caPlace,
  userChain: (settings, { user }) => ({ place: caPlace(settings), links: user?.signer?.chain ?? [] }),
};
