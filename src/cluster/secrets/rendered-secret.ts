// A serving Secret that the user's manifests render, and that `leave` puts in the place of ours.
import { toPem, type Certificate, type KeyPair } from '../../pki/certificate.ts';
import { isSelfSigned, isUnder } from '../../pki/chain.ts';
import { keyToPem } from '../../pki/private-key.ts';
import type { Successor } from '../../plan/model/successor.ts';
import type { KeyRole, SecretKeys, Settings } from '../../settings/settings.ts';
import { MaterialError, optionalCertificates, readKeyPair, servedChain } from './key-pair.ts';
import { toBase64, type Secret } from './secret.ts';
import { layoutOf, type Layout } from './serving-secret.ts';

type Manifest = Secret & { stringData?: Record<string, unknown> };

/** As the API server would store it. */
export function fromManifest({ stringData, ...secret }: Manifest, namespace: string): Secret {
  const encoded = Object.entries(stringData ?? {}).map(([key, text]) => [key, toBase64(String(text))] as const);
  const metadata = { ...secret.metadata, namespace: secret.metadata.namespace ?? namespace };
  const stored = Object.entries<unknown>(secret.data ?? {}).map(([key, base64]) => [key, String(base64)] as const);
  return { ...secret, metadata, data: Object.fromEntries([...stored, ...encoded]) };
}

/** As a Secret that is never stored, so that a pair of ours is read like one in the manifests. */
export function secretOfPair(pair: KeyPair, ca: Certificate, { namespace, secret, keyEncoding }: Settings): Secret {
  const stringData = {
    'tls.crt': toPem(pair.chain),
    'tls.key': keyToPem(pair.key, keyEncoding),
    'ca.crt': toPem([ca]),
  };
  return fromManifest({ metadata: { name: secret, resourceVersion: '' }, stringData }, namespace);
}

/** A known layout, or else the key names that the release was told of. */
function layoutWith(secret: Secret, extraKeys: SecretKeys): Layout {
  const known = layoutOf(secret);
  const keyOf = (role: KeyRole): string =>
    [known[role], ...extraKeys[role]].find((key) => secret.data?.[key]) ?? known[role];
  return { certificate: keyOf('certificate'), privateKey: keyOf('privateKey'), ca: keyOf('ca') };
}

/**
 * Its certificate and key stay byte for byte. Its CA is among `offered`, or in the Secret. `wanted` are the keys that
 * the next chart reads, where those are not the Secret's own.
 */
export function toSuccessor(
  secret: Secret,
  offered: readonly Certificate[],
  extraKeys: SecretKeys,
  wanted: Partial<SecretKeys> = {},
): Successor {
  const layout = layoutWith(secret, extraKeys);
  const chain = servedChain(readKeyPair(secret, layout.certificate, layout.privateKey), secret, layout.certificate);
  const own = optionalCertificates(secret, layout.ca);
  const [ca, ...more] = [...offered, ...own, ...chain.filter(isSelfSigned)].filter((each) => isUnder(chain, each));
  if (!ca) {
    const cause = `holds no CA that signed "${chain[0].subject}", and nor does any caBundle: give manifests that have it`;
    throw new MaterialError('Missing', secret, layout.ca, cause);
  }
  const held = (role: KeyRole): string => secret.data?.[layout[role]] ?? '';
  const hasCa = own.some((each) => isUnder(chain, each));
  return {
    chain,
    cas: [ca, ...more],
    parts: {
      certificate: held('certificate'),
      privateKey: held('privateKey'),
      ca: hasCa ? held('ca') : toBase64(toPem([ca])),
    },
    keys: {
      certificate: [layout.certificate],
      privateKey: [layout.privateKey],
      ca: own.length > 0 ? [layout.ca] : [],
      ...wanted,
    },
  };
}
