// Makes keys, and signs certificates.
import {
  createPrivateKey,
  createPublicKey,
  generateKeyPair,
  randomBytes,
  X509Certificate,
  type KeyObject,
} from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import * as x509 from '@peculiar/x509';
import { generate } from 'selfsigned';
import { unique } from '../lib/lists.ts';
import { SUBJECT_KEYS, type CertificateFields, type SubjectPart, type Usage } from '../settings/certificate-fields.ts';
import type { KeyAlgorithm } from '../settings/settings.ts';
import { certificateFromDer, type Certificate, type Chain, type KeyPair } from './certificate.ts';
import { isSelfSigned } from './chain.ts';
import { SUBJECT_OIDS, USAGE_CODES, writableParts } from './fields.ts';

/** A CA takes no notice of `subject` and `usages`. */
export interface IssueRequest extends CertificateFields {
  algorithm: KeyAlgorithm;
  notBefore: number;
  notAfter: number;
  /** For a subject that has none. By default it is the first name. */
  commonName?: string;
}

type KeyShape =
  { keyType: 'ec'; curve: 'P-256' | 'P-384' | 'P-521' } | { keyType: 'rsa'; keySize: number } | { keyType: 'ed25519' };

const SHAPES: Record<KeyAlgorithm, KeyShape> = {
  'ecdsa-p256': { keyType: 'ec', curve: 'P-256' },
  'ecdsa-p384': { keyType: 'ec', curve: 'P-384' },
  'ecdsa-p521': { keyType: 'ec', curve: 'P-521' },
  ed25519: { keyType: 'ed25519' },
  'rsa-2048': { keyType: 'rsa', keySize: 2048 },
  'rsa-3072': { keyType: 'rsa', keySize: 3072 },
  'rsa-4096': { keyType: 'rsa', keySize: 4096 },
  'rsa-8192': { keyType: 'rsa', keySize: 8192 },
};

const CA_NAME = 'webhook-certs CA';
const COMMON_NAME_LIMIT = 64;

/** The hash goes by the key's size, as in cert-manager. */
function signingAlgorithm(key: KeyObject): { name: string; hash?: string; namedCurve?: string } {
  if (key.asymmetricKeyType === 'ed25519') return { name: 'Ed25519' };
  if (key.asymmetricKeyType === 'rsa') {
    const bits = key.asymmetricKeyDetails?.modulusLength ?? 0;
    return { name: 'RSASSA-PKCS1-v1_5', hash: bits >= 4096 ? 'SHA-512' : bits >= 3072 ? 'SHA-384' : 'SHA-256' };
  }
  const namedCurve = key.export({ format: 'jwk' }).crv;
  return { name: 'ECDSA', hash: { 'P-521': 'SHA-512', 'P-384': 'SHA-384' }[namedCurve ?? ''] ?? 'SHA-256', namedCurve };
}

interface Draft {
  subject: x509.Name;
  issuer: x509.Name;
  key: KeyObject;
  extensions: x509.Extension[];
}

async function sign(draft: Draft, signerKey: KeyObject, request: IssueRequest): Promise<Certificate> {
  const algorithm = signingAlgorithm(signerKey);
  const pkcs8 = new Uint8Array(signerKey.export({ type: 'pkcs8', format: 'der' }));
  const publicKey = new x509.PublicKey(
    new Uint8Array(createPublicKey(draft.key).export({ type: 'spki', format: 'der' })),
  );
  const certificate = await x509.X509CertificateGenerator.create({
    // The fixed first byte keeps the number positive and its encoding minimal.
    serialNumber: `01${randomBytes(16).toString('hex')}`,
    subject: draft.subject,
    issuer: draft.issuer,
    notBefore: new Date(request.notBefore),
    notAfter: new Date(request.notAfter),
    publicKey,
    signingKey: await crypto.subtle.importKey('pkcs8', pkcs8, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
    extensions: [...draft.extensions, await x509.SubjectKeyIdentifierExtension.create(publicKey)],
  });
  return certificateFromDer(Buffer.from(certificate.rawData));
}

/** Off the main thread: a large RSA key can take a minute, and timeouts and health checks must go on. */
async function generateKey(shape: KeyShape): Promise<KeyObject> {
  const generatePair = promisify(generateKeyPair);
  if (shape.keyType === 'ec') return (await generatePair('ec', { namedCurve: shape.curve })).privateKey;
  if (shape.keyType === 'rsa') return (await generatePair('rsa', { modulusLength: shape.keySize })).privateKey;
  return (await generatePair('ed25519')).privateKey;
}

async function draftRoot(commonName: string, shape: KeyShape): Promise<Omit<Draft, 'issuer'>> {
  // selfsigned knows no Ed25519.
  if (shape.keyType === 'ed25519') {
    const { keyCertSign, cRLSign } = x509.KeyUsageFlags;
    const usages = new x509.KeyUsagesExtension(keyCertSign | cRLSign, true);
    const extensions = [new x509.BasicConstraintsExtension(true, 0, true), usages];
    return { subject: new x509.Name([{ CN: [commonName] }]), key: await generateKey(shape), extensions };
  }
  const made = await generate([{ name: 'commonName', value: commonName }], {
    ...shape,
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true, pathLenConstraint: 0, critical: true },
      { name: 'keyUsage', keyCertSign: true, cRLSign: true, critical: true },
    ],
  });
  // selfsigned cannot add the key identifier that strict verifiers demand, so its root is signed once more.
  const { subjectName, extensions } = new x509.X509Certificate(made.cert);
  return { subject: subjectName, key: createPrivateKey(made.private), extensions };
}

export async function createCa(request: IssueRequest, name = CA_NAME): Promise<KeyPair> {
  // A subject of its own, so that no verifier confuses two CAs of one bundle.
  const root = await draftRoot(`${name} ${randomBytes(8).toString('hex')}`, SHAPES[request.algorithm]);
  return { key: root.key, chain: [await sign({ ...root, issuer: root.subject }, root.key, request)] };
}

/** RFC 5280 wants a PrintableString for these two, and a UTF8String for the rest. Go refuses one that is not printable. */
function typedValue({ key, value }: SubjectPart): x509.JsonAttributeObject {
  const isPrintable = (key === 'C' || key === 'serialNumber') && /^[A-Za-z\d '()+,./:=?-]+$/.test(value);
  return isPrintable ? { printableString: value } : { utf8String: value };
}

function subjectName(asked: SubjectPart[], firstName = ''): x509.Name {
  const byDefault: SubjectPart = { key: 'CN', value: firstName.slice(0, COMMON_NAME_LIMIT) };
  const parts = asked.some(({ key }) => key === 'CN') ? asked : [...asked, byDefault];
  const ordered = SUBJECT_KEYS.flatMap((key) => parts.filter((part) => part.key === key));
  // Given a plain string, the library would read quotes, backslashes and a leading "#" as syntax.
  return new x509.Name(ordered.map((part) => ({ [SUBJECT_OIDS[part.key]]: [typedValue(part)] })));
}

function usageExtensions(key: KeyObject, asked: readonly Usage[] = []): x509.Extension[] {
  const forRsa: Usage[] = key.asymmetricKeyType === 'rsa' ? ['key encipherment'] : [];
  const usages: Usage[] = ['digital signature', 'server auth', ...forRsa, ...asked];
  const codes = unique(usages.map((usage) => USAGE_CODES[usage]));
  const bits = codes.filter((code) => typeof code === 'number').reduce((sum, bit) => sum + 2 ** bit, 0);
  return [
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the enum is a set of bits
    new x509.KeyUsagesExtension(bits, true),
    new x509.ExtendedKeyUsageExtension(codes.filter((code) => typeof code === 'string')),
  ];
}

/** The result's chain holds the signer's intermediates, but no root: that belongs in the caBundle. */
export async function issueCertificate(signer: KeyPair, names: string[], request: IssueRequest): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(signer.chain[0].pem);
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const key = await generateKey(SHAPES[request.algorithm]);

  const altNames = names.map((value): x509.JsonGeneralName => ({ type: isIP(value) ? 'ip' : 'dns', value }));
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    ...usageExtensions(key, request.usages),
    ...(altNames.length > 0 ? [new x509.SubjectAlternativeNameExtension(altNames)] : []),
    issuerKeyId
      ? new x509.AuthorityKeyIdentifierExtension(issuerKeyId)
      : await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
  ];
  const subject = subjectName(writableParts(request.subject), request.commonName ?? names[0]);
  // The issuer is passed as parsed, not as text: Go compares the name byte for byte.
  const leaf = await sign({ subject, issuer: issuer.subjectName, key, extensions }, signer.key, request);
  return { key, chain: [leaf, ...signer.chain.filter((link) => !isSelfSigned(link))] };
}

/** By the issuer's name alone, so it is a hint and no proof. */
export const isUnderOurCa = ([leaf]: Chain): boolean => new X509Certificate(leaf.pem).issuer.includes(`CN=${CA_NAME} `);
