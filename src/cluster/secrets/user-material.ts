// What the user brings: a CA to sign with, or a certificate. We never mend that, so every fault says where it is.
import type { Client } from '../../kube/client.ts';
import { InputError } from '../../lib/errors.ts';
import { isSelfSigned, isUnder, topOf } from '../../pki/chain.ts';
import type { UserMaterial } from '../../plan/model/observed.ts';
import type { Settings } from '../../settings/settings.ts';
import { MaterialError, optionalCertificates, readKeyPair } from './key-pair.ts';
import { secretPath, type Secret, type SecretRef } from './secret.ts';
import { layoutOf, readServedChain } from './serving-secret.ts';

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

function decodeProvidedSecret(secret: Secret): UserMaterial {
  const layout = layoutOf(secret);
  const chain = readServedChain(secret);
  const listed = optionalCertificates(secret, layout.ca);
  const anchors = listed.length > 0 ? listed : chain.filter((each) => isSelfSigned(each) && isUnder(chain, each));
  if (anchors.some((anchor) => isUnder(chain, anchor))) return { anchors };
  const cause = `holds no CA that signed "${chain[0].subject}": put the CA there, and any intermediates into ${layout.certificate}`;
  throw new MaterialError('Missing', secret, layout.ca, cause);
}

async function readIssuerSecret(client: Client, ref: SecretRef): Promise<UserMaterial> {
  const secret = await client.get<Secret>(secretPath(ref));
  // Some controllers create their Secret first, and fill it later.
  if (secret && Object.values(secret.data ?? {}).some(Boolean)) return decodeIssuerSecret(secret);
  const state = secret ? 'is empty' : 'does not exist';
  throw new NoIssuerSecret(
    `Secret ${ref.namespace}/${ref.name} ${state}. Create it with your CA's tls.crt and tls.key.`,
  );
}

export async function readUserMaterial(
  client: Client,
  { namespace, issuer }: Settings,
  serving: Secret | undefined,
): Promise<UserMaterial | undefined> {
  switch (issuer.type) {
    case 'own':
      return undefined;
    case 'ca':
      return readIssuerSecret(client, { namespace, name: issuer.secret ?? '' });
    case 'provided':
      return serving && decodeProvidedSecret(serving);
  }
}
