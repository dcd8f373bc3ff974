// What a user may ask for in the serving certificate, beyond its names.

/** In the order in which a subject lists them. */
export const SUBJECT_KEYS = ['C', 'ST', 'L', 'STREET', 'postalCode', 'O', 'OU', 'CN', 'serialNumber'] as const;
export type SubjectKey = (typeof SUBJECT_KEYS)[number];

export interface SubjectPart {
  key: SubjectKey;
  value: string;
}

export const EXTENDED_USAGES = [
  'server auth',
  'client auth',
  'code signing',
  'email protection',
  'timestamping',
  'ocsp signing',
  'any',
] as const;

/** cert-manager's names. `signing` is another name for `digital signature`. */
export const USAGES = [
  'signing',
  'digital signature',
  'content commitment',
  'key encipherment',
  'key agreement',
  'data encipherment',
  ...EXTENDED_USAGES,
] as const;
export type Usage = (typeof USAGES)[number];

export interface CertificateFields {
  subject?: readonly SubjectPart[];
  usages?: readonly Usage[];
}

/** As in cert-manager, `pkcs1` means SEC1 for an ECDSA key, and PKCS#8 for an Ed25519 key, which has no other form. */
export const KEY_ENCODINGS = ['pkcs8', 'pkcs1'] as const;
export type KeyEncoding = (typeof KEY_ENCODINGS)[number];
