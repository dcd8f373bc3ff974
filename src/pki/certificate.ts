import { X509Certificate, type KeyObject } from 'node:crypto';
import { canonicalHost } from '../lib/addresses.ts';
import { KEY_ALGORITHMS, type KeyAlgorithm } from '../settings/settings.ts';
import { DerError } from './der.ts';
import { isSelfIssued, maySign, readDetails, type Details } from './details.ts';
import { bundleBlocks, decodeBlock, PemError, readBlocks, wholeBlocks, type PemBlock } from './pem.ts';

export interface Certificate {
  readonly pem: string;
  /** SHA-256 of the DER, in lower-case hex. */
  readonly fingerprint: string;
  readonly subject: string;
  readonly names: readonly string[];
  readonly notBefore: number;
  readonly notAfter: number;
  /** False when one of them is no date, such as in month 13. It then counts as 1970. */
  readonly hasDates?: boolean;
  readonly isCa: boolean;
  readonly algorithm?: KeyAlgorithm;
  /** What the API server reads in it. Unset if it cannot parse it, and then it trusts it for nothing. */
  readonly details?: Details;
  /** Why the API server cannot parse it. */
  readonly defect?: string;
  /** Whether that certificate's key signed this one, under its name. It need not have had the right to. */
  isIssuedBy(issuer: Certificate): boolean;
}

/** One that the API server can parse. */
export type ParsedCertificate = Certificate & { readonly details: Details };

export const isParsed = (certificate: Certificate): certificate is ParsedCertificate =>
  certificate.details !== undefined;

/** A certificate, then its issuers. */
export type Chain = readonly [Certificate, ...Certificate[]];

export interface KeyPair {
  chain: Chain;
  key: KeyObject;
}

function namesOf({ subjectAltName = '' }: X509Certificate): string[] {
  // Node quotes a name with unusual characters; no API server would dial one.
  const names = subjectAltName.split(', ').map((entry) => /^(?:DNS|IP Address):([^"]+)$/.exec(entry)?.[1]);
  return names.filter((name) => name !== undefined).map(canonicalHost);
}

const parsed = new WeakMap<Certificate, X509Certificate>();

function publicKeyOf(x509: X509Certificate | undefined): KeyObject | undefined {
  try {
    return x509?.publicKey;
  } catch {
    return undefined;
  }
}

function inspect(x509: X509Certificate): Pick<Certificate, 'details' | 'defect'> {
  try {
    const details = readDetails(x509.raw);
    const isOffCurve = details.key.kind.startsWith('ecdsa') && !publicKeyOf(x509);
    return isOffCurve ? { defect: 'its key is not on its curve' } : { details };
  } catch (error) {
    if (error instanceof DerError) return { defect: error.message };
    throw error;
  }
}

function wasSignedBy(x509: X509Certificate, details: Details | undefined, issuer: Certificate): boolean {
  const other = parsed.get(issuer);
  // OpenSSL's own test also wants the key identifiers to match, which Go does not.
  const isNamed = other && ((details && details.issuer.id === issuer.details?.subject.id) || x509.checkIssued(other));
  const key = isNamed ? publicKeyOf(other) : undefined;
  return key !== undefined && x509.verify(key);
}

function describe(x509: X509Certificate): Certificate {
  const issuers = new WeakMap<Certificate, boolean>();
  const { details, defect } = inspect(x509);
  // Not validFromDate and validToDate, which give a random time for an impossible date.
  const { notBefore = Date.parse(x509.validFrom), notAfter = Date.parse(x509.validTo) } = details ?? {};
  const certificate: Certificate = {
    pem: x509.toString(),
    fingerprint: x509.fingerprint256.replaceAll(':', '').toLowerCase(),
    // Despite its type, Node gives undefined for an empty subject.
    subject: (x509.subject || '').replaceAll('\n', ', '),
    names: namesOf(x509),
    notBefore: notBefore || 0,
    notAfter: notAfter || 0,
    hasDates: !Number.isNaN(notBefore + notAfter),
    // Before version 3, only being its own issuer marks a CA.
    isCa: details ? maySign(details) && (details.version === 3 || isSelfIssued(details)) : x509.ca,
    algorithm: KEY_ALGORITHMS.find((each) => each === details?.key.kind),
    details,
    defect,
    isIssuedBy(issuer) {
      if (!issuers.has(issuer)) issuers.set(issuer, wasSignedBy(x509, details, issuer));
      return issuers.get(issuer) === true;
    },
  };
  parsed.set(certificate, x509);
  return certificate;
}

// The same few certificates are in every target and every observation.
const recent = new Map<string, Certificate>();
const RECENT_LIMIT = 512;

export function certificateFromDer(der: Buffer): Certificate {
  const key = der.toString('latin1');
  const certificate = recent.get(key) ?? describe(new X509Certificate(der));
  if (recent.size >= RECENT_LIMIT) recent.clear();
  recent.set(key, certificate);
  return certificate;
}

export function matchesKey(certificate: Certificate, key: KeyObject): boolean {
  return parsed.get(certificate)?.checkPrivateKey(key) === true;
}

const isCertificate = ({ label }: PemBlock): boolean => /^(X509 |TRUSTED )?CERTIFICATE$/.test(label);

function parseBlock(block: PemBlock): Certificate {
  const der = decodeBlock(block);
  try {
    return certificateFromDer(der);
  } catch {
    throw new PemError('has a cut-off or damaged certificate: copy it again, with all of its lines');
  }
}

function fromBlock(block: PemBlock): Certificate {
  const certificate = parseBlock(block);
  if (!certificate.hasDates) throw new PemError('has a certificate with an impossible date: have it reissued');
  return certificate;
}

export function readCertificates(bytes: Buffer): [Certificate, ...Certificate[]] {
  const blocks = readBlocks(bytes);
  const [first, ...rest] = blocks.filter(isCertificate).map(fromBlock);
  if (!first) throw new PemError(`holds a ${blocks[0]?.label ?? ''} and no CERTIFICATE: put the certificate there`);
  return [first, ...rest];
}

/** The certificates that can be read, however they were saved, ignoring the rest. */
export function readableCertificates(bytes: Buffer): Certificate[] {
  return wholeBlocks(bytes)
    .filter(isCertificate)
    .flatMap((block) => {
      try {
        return [fromBlock(block)];
      } catch {
        return [];
      }
    });
}

/** The certificates that the API server takes from a caBundle. It skips the rest without a word. */
export function bundleCertificates(bytes: Buffer): Certificate[] {
  return bundleBlocks(bytes).flatMap((der) => {
    try {
      const certificate = certificateFromDer(der);
      // OpenSSL reads past bytes that follow the certificate, and mends some that are not DER.
      return certificate.details?.bytes === der.length ? [certificate] : [];
    } catch {
      return [];
    }
  });
}

export function toPem(certificates: readonly Certificate[]): string {
  return certificates.map(({ pem }) => pem).join('');
}

export function isSame(one: Certificate | undefined, other: Certificate | undefined): boolean {
  return one !== undefined && one.fingerprint === other?.fingerprint;
}

export function shortId({ fingerprint }: Pick<Certificate, 'fingerprint'>): string {
  return fingerprint.slice(0, 12);
}
