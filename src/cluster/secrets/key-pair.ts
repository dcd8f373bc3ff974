import { InputError } from '../../lib/errors.ts';
import {
  isSame,
  matchesKey,
  readCertificates,
  type Certificate,
  type Chain,
  type KeyPair,
} from '../../pki/certificate.ts';
import { buildChain } from '../../pki/chain.ts';
import { PemError } from '../../pki/pem.ts';
import { readPrivateKey } from '../../pki/private-key.ts';
import { bytesOf, secretName, type Secret } from './secret.ts';

/** A key of a Secret holds something that cannot be used. */
export class MaterialError extends InputError {
  readonly reason: 'Missing' | 'Unreadable' | 'KeyMismatch';
  /** The message without the Secret's name and the fix, for when we mend it ourselves. */
  readonly fault: string;

  constructor(reason: MaterialError['reason'], secret: Secret, key: string, cause: string) {
    super(`${secretName(secret)}, key ${key}, ${cause}.`);
    this.reason = reason;
    this.fault = `${key} ${cause.replace(/: .*/, '')}`;
  }
}

export function readKey<T>(secret: Secret, key: string, read: (bytes: Buffer) => T): T {
  if (!secret.data?.[key]) {
    const present = Object.keys(secret.data ?? {}).filter((each) => secret.data?.[each]);
    throw new MaterialError(
      'Missing',
      secret,
      key,
      `is missing or empty: add it (the Secret has ${present.join(', ') || 'no keys'})`,
    );
  }
  try {
    return read(bytesOf(secret, key));
  } catch (error) {
    throw error instanceof PemError ? new MaterialError('Unreadable', secret, key, error.message) : error;
  }
}

/** The certificate is found by its key, so the order of a chain does not matter. */
export function readKeyPair(
  secret: Secret,
  certificateKey: string,
  privateKeyKey: string,
  more: readonly Certificate[] = [],
): KeyPair {
  const certificates = readKey(secret, certificateKey, readCertificates);
  const key = readKey(secret, privateKeyKey, readPrivateKey);
  const [first] = certificates.filter((each) => matchesKey(each, key)).sort((a, b) => b.notAfter - a.notAfter);
  if (!first) {
    throw new MaterialError(
      'KeyMismatch',
      secret,
      privateKeyKey,
      `belongs to no certificate in ${certificateKey}: put the matching pair there`,
    );
  }
  return { key, chain: buildChain(first, [...certificates, ...more]) };
}

export function orFault<T>(read: () => T): T | MaterialError {
  try {
    return read();
  } catch (error) {
    if (error instanceof MaterialError) return error;
    throw error;
  }
}

export function optionalCertificates(secret: Secret, key: string): Certificate[] {
  return secret.data?.[key] ? readKey(secret, key, readCertificates) : [];
}

/** What a server sends that is given this key: the pair's certificate, then all the others, needed or not. */
export function servedChain({ chain: [leaf] }: KeyPair, secret: Secret, certificateKey: string): Chain {
  return [leaf, ...readKey(secret, certificateKey, readCertificates).filter((each) => !isSame(each, leaf))];
}
