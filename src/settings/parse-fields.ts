// The flags that take KEY=VALUE, and the usages.
import { SUBJECT_KEYS, USAGES, type CertificateFields } from './certificate-fields.ts';
import { FlagReader, type Format } from './reader.ts';
import type { SecretMetadata } from './settings.ts';

const NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const KEY = `([a-z0-9][-a-z0-9.]{0,252}/)?${NAME}`;
const isOurs = (pair: string): boolean => pair.startsWith('webhook-certs/');

const label: Format = {
  test: (pair) => new RegExp(`^${KEY}=(${NAME})?$`).test(pair) && !isOurs(pair),
  expected: 'KEY=VALUE as Kubernetes takes it for a label, with a key outside webhook-certs/',
};
const annotation: Format = {
  test: (pair) => new RegExp(`^${KEY}=`).test(pair) && !isOurs(pair),
  expected: 'KEY=VALUE, with a key that Kubernetes takes and that is outside webhook-certs/',
};
const subjectPart: Format = {
  test: (pair) => SUBJECT_KEYS.some((key) => pair.startsWith(`${key}=`)),
  expected: `KEY=VALUE, with KEY one of ${SUBJECT_KEYS.join(', ')}`,
};

// The command line checks this too, but not inside --additional-certificate.
const usage: Format = { test: (text) => USAGES.some((each) => each === text), expected: `one of ${USAGES.join(', ')}` };

function split(pair: string): [string, string] {
  const at = pair.indexOf('=');
  return [pair.slice(0, at), pair.slice(at + 1)];
}

export function readSecretMetadata(flags: FlagReader): SecretMetadata {
  // We take cert-manager's annotations off the Secret, and would otherwise put these back for ever.
  const annotations = flags.all('secret-annotation', annotation).filter((pair) => !pair.startsWith('cert-manager.io/'));
  return {
    labels: Object.fromEntries(flags.all('secret-label', label).map(split)),
    annotations: Object.fromEntries(annotations.map(split)),
  };
}

export function readCertificateFields(flags: FlagReader): CertificateFields {
  const parts = flags.all('subject', subjectPart).map(split);
  const usages = flags.all('usage', usage);
  return {
    subject: SUBJECT_KEYS.flatMap((key) => parts.filter(([each]) => each === key).map(([, value]) => ({ key, value }))),
    usages: USAGES.filter((each) => usages.includes(each)),
  };
}
