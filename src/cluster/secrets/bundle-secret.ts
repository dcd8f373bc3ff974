// The bundle Secret: the parameter of the fill policy. It holds the trusted CAs, and never a key.
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { InputError } from '../../lib/errors.ts';
import { bundleCertificates } from '../../pki/certificate.ts';
import type { BundleSecret } from '../../plan/model/observed.ts';
import {
  bytesOf,
  hasOurFormat,
  ROLE_LABEL,
  secretName,
  secretPath,
  type Secret,
  type SecretContent,
  type SecretRef,
} from './secret.ts';

/** The chart's policy reads this key. */
const KEY = 'ca.crt';

export interface BundleReading {
  seen?: BundleSecret;
  raw?: Secret;
}

export const isBundleSecret = (secret: Secret): boolean =>
  hasOurFormat(secret) && secret.metadata.labels?.[ROLE_LABEL] === 'bundle';

/** Throws if the Secret is someone else's. A denied read is a result, so that it does not stop a renewal. */
export async function readBundleSecret(client: Client, ref: SecretRef): Promise<BundleReading> {
  const empty = { name: ref.name, caBundle: '', cas: [] };
  try {
    const raw = await client.get<Secret>(secretPath(ref));
    if (!raw) return { seen: empty };
    if (!isBundleSecret(raw)) {
      throw new InputError(
        `${secretName(raw)} exists and is not a bundle Secret of webhook-certs. Move its contents to another name ` +
          'and delete it, or switch admissionPolicies.fill (--bundle-secret) off.',
      );
    }
    return { seen: { ...empty, caBundle: raw.data?.[KEY] ?? '', cas: bundleCertificates(bytesOf(raw, KEY)) }, raw };
  } catch (error) {
    if (hasStatus(error, 403)) return { seen: { ...empty, forbidden: error.message } };
    throw error;
  }
}

export const encodeBundleSecret = (caBundle: string): SecretContent => ({ role: 'bundle', data: { [KEY]: caBundle } });
