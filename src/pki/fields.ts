// How a certificate holds the subject and the usages that a user asks for.
import { EXTENDED_USAGES } from '../settings/certificate-fields.ts';
import type { CertificateFields, SubjectKey, SubjectPart, Usage } from '../settings/certificate-fields.ts';
import type { Certificate } from './certificate.ts';

export const SUBJECT_OIDS: Record<SubjectKey, string> = {
  C: '2.5.4.6',
  ST: '2.5.4.8',
  L: '2.5.4.7',
  STREET: '2.5.4.9',
  postalCode: '2.5.4.17',
  O: '2.5.4.10',
  OU: '2.5.4.11',
  CN: '2.5.4.3',
  serialNumber: '2.5.4.5',
};

/** The number of a key usage's bit, or the OID of an extended one. */
export const USAGE_CODES: Record<Usage, number | string> = {
  signing: 0,
  'digital signature': 0,
  'content commitment': 1,
  'key encipherment': 2,
  'data encipherment': 3,
  'key agreement': 4,
  'server auth': '1.3.6.1.5.5.7.3.1',
  'client auth': '1.3.6.1.5.5.7.3.2',
  'code signing': '1.3.6.1.5.5.7.3.3',
  'email protection': '1.3.6.1.5.5.7.3.4',
  timestamping: '1.3.6.1.5.5.7.3.8',
  'ocsp signing': '1.3.6.1.5.5.7.3.9',
  any: '2.5.29.37.0',
};

/** The parts as a certificate can hold them: none is empty, and each is whole Unicode. */
export function writableParts(subject: readonly SubjectPart[] = []): SubjectPart[] {
  return subject.filter(({ value }) => value !== '').map(({ key, value }) => ({ key, value: value.toWellFormed() }));
}

/** What was asked for and is not in the certificate, each in words such as `usage "client auth"` or `subject O="Acme"`. */
export function lacks({ details }: Certificate, { subject, usages = [] }: CertificateFields): string[] {
  if (!details) return [];
  // A certificate with no extended usage, as cert-manager issues by default, serves every purpose.
  const extended = details.extendedUsages ?? EXTENDED_USAGES.map((usage) => USAGE_CODES[usage]);
  const codes = [...(details.keyUsages ?? []), ...extended];
  const isPresent = ({ key, value }: SubjectPart): boolean =>
    details.subject.parts.some((part) => part.oid === SUBJECT_OIDS[key] && part.value === value);
  return [
    ...usages.filter((usage) => !codes.includes(USAGE_CODES[usage])).map((usage) => `usage "${usage}"`),
    ...writableParts(subject)
      .filter((part) => !isPresent(part))
      .map(({ key, value }) => `subject ${key}=${JSON.stringify(value)}`),
  ];
}
