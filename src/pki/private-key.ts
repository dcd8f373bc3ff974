import { createHash, createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { decodeText } from '../lib/decode-text.ts';
import type { KeyEncoding } from '../settings/certificate-fields.ts';
import { decodeBlock, PemError, readBlocks } from './pem.ts';

const ENCODINGS: Record<string, 'pkcs8' | 'pkcs1' | 'sec1'> = {
  'PRIVATE KEY': 'pkcs8',
  'RSA PRIVATE KEY': 'pkcs1',
  'EC PRIVATE KEY': 'sec1',
};

export function readPrivateKey(bytes: Buffer): KeyObject {
  const blocks = readBlocks(bytes);
  const [block, another] = blocks.filter(({ label }) => label.endsWith('PRIVATE KEY'));
  if (!block) throw new PemError(`holds a ${blocks[0]?.label ?? ''} and no PRIVATE KEY: put the private key there`);
  if (another) throw new PemError('holds more than one private key: keep the one that belongs to the certificate');
  if (block.label.startsWith('ENCRYPTED') || block.body.includes('Proc-Type:')) {
    throw new PemError('is encrypted: remove the passphrase with "openssl pkey -in KEY"');
  }
  const type = ENCODINGS[block.label];
  if (!type) throw new PemError(`holds a ${block.label}: give a PKCS#8, PKCS#1 or SEC1 key`);
  const key = decodeBlock(block);
  try {
    return createPrivateKey({ key, format: 'der', type });
  } catch {
    throw new PemError('has a cut-off or damaged private key: copy it again, with all of its lines');
  }
}

function isDerKey(key: Buffer, type: 'pkcs8' | 'pkcs1' | 'sec1'): boolean {
  try {
    return createPrivateKey({ key, format: 'der', type }).type === 'private';
  } catch {
    return false;
  }
}

/** Also one that we could not use, such as an encrypted one. */
export function holdsPrivateKey(bytes: Buffer): boolean {
  const text = decodeText(bytes);
  if (text.includes('-----BEGIN ')) return text.includes('PRIVATE KEY-----');
  return Object.values(ENCODINGS).some((type) => isDerKey(bytes, type));
}

const OLDER_ENCODINGS: Record<string, 'pkcs1' | 'sec1'> = { rsa: 'pkcs1', ec: 'sec1' };

export function keyToPem(key: KeyObject, encoding: KeyEncoding = 'pkcs8'): string {
  const older = encoding === 'pkcs1' ? OLDER_ENCODINGS[key.asymmetricKeyType ?? ''] : undefined;
  return key.export({ type: older ?? 'pkcs8', format: 'pem' }).toString();
}

/** The SHA-256 of its public half. */
export function keyFingerprint(key: KeyObject): string {
  return createHash('sha256')
    .update(createPublicKey(key).export({ type: 'spki', format: 'der' }))
    .digest('hex');
}
