import type { Certificate, Chain } from '../../pki/certificate.ts';
import type { KeyRole, SecretKeys } from '../../settings/settings.ts';

/** The certificate that follows ours when a release leaves. */
export interface Successor {
  chain: Chain;
  /** The CAs that verify it. */
  cas: readonly [Certificate, ...Certificate[]];
  /** Base64 of what the Secret is to hold, which includes the private key. */
  parts: Record<KeyRole, string>;
  /** Where the next manifests expect each part. */
  keys: SecretKeys;
  /** The person goes on although its CA is known to have leaked. */
  mayBeLeaked?: boolean;
}
