// What a Certificate asks for, with cert-manager's defaults. A field that cannot be honoured is refused.
import { isIP } from 'node:net';
import { canonicalHost } from '../../lib/addresses.ts';
import { unique } from '../../lib/lists.ts';
import { USAGES } from '../../settings/certificate-fields.ts';
import { objectName, type Format } from '../../settings/reader.ts';
import type { Lifetime } from '../../settings/settings.ts';
import { Fields } from '../fields.ts';
import type { Manifest } from '../manifests.ts';
import { readLifetime } from './lifetime.ts';

export interface CertificateSpec extends Lifetime {
  secretName: string;
  secretLabels: Record<string, string>;
  secretAnnotations: Record<string, string>;
  dnsNames: string[];
  /** Names that Kustomize was meant to fill in, and did not. */
  placeholders: string[];
  ipAddresses: string[];
  commonName: string;
  /** The rest of the subject, under the names that both cert-manager and the chart use. */
  subject: Record<string, string | string[]>;
  algorithm: string;
  keyEncoding: string;
  usages: string[];
}

const SUBJECT_LISTS = [
  'organizations',
  'organizationalUnits',
  'countries',
  'provinces',
  'localities',
  'streetAddresses',
  'postalCodes',
];

const ONLY_HOSTS = 'our certificates name only DNS names and IP addresses';
const WHY_NOT = {
  uris: ONLY_HOSTS,
  uriSANs: ONLY_HOSTS,
  emailAddresses: ONLY_HOSTS,
  emailSANs: ONLY_HOSTS,
  otherNames: ONLY_HOSTS,
  literalSubject: 'the subject can be given only as spec.subject and spec.commonName',
  additionalOutputFormats: 'the Secret gets only tls.crt, tls.key and ca.crt',
  nameConstraints: 'our CAs have no name constraints',
  windows: 'a renewal takes place as soon as it is due',
};

const oneOf = (choices: string[]): Format => ({
  test: (value) => choices.some((choice) => choice.toLowerCase() === value.toLowerCase()),
  expected: `one of ${choices.join(', ')}`,
});

/** As kubebuilder writes them: SERVICE_NAME.SERVICE_NAMESPACE.svc, or $(SERVICE_NAME).… in older projects. */
const isPlaceholder = (name: string): boolean => /^(\$\()?[A-Z]+(_[A-Z]+)+\)?\./.test(name);

function isHostName(name: string): boolean {
  const host = canonicalHost(name).replace(/^\*\./, '');
  return objectName.test(host) && !isIP(host) && host.split('.').every((label) => label.length <= 63);
}

const dnsName: Format = {
  test: (name) => isHostName(name) || isPlaceholder(name),
  expected: 'an ASCII DNS name such as hook.example.com',
};
const ipAddress: Format = {
  test: (value) => isIP(value) !== 0 && !value.includes('%'),
  expected: 'an address such as 192.0.2.1 or 2001:db8::1',
};
const commonName: Format = { test: (value) => Buffer.byteLength(value) <= 64, expected: 'at most 64 bytes' };

/** For each size, the signature that cert-manager picks. The first size is the default. */
const KEY_TYPES: Record<string, { prefix: string; signatures: Map<number, string> }> = {
  rsa: {
    prefix: 'rsa-',
    signatures: new Map([
      [2048, 'SHA256WithRSA'],
      [3072, 'SHA384WithRSA'],
      [4096, 'SHA512WithRSA'],
      [8192, 'SHA512WithRSA'],
    ]),
  },
  ecdsa: {
    prefix: 'ecdsa-p',
    signatures: new Map([
      [256, 'ECDSAWithSHA256'],
      [384, 'ECDSAWithSHA384'],
      [521, 'ECDSAWithSHA512'],
    ]),
  },
};

function checkSignature(spec: Fields, usual: string): void {
  // Whatever verifies SHA-256 verifies the longer hashes too.
  const accepted = ['', usual, usual.replace(/SHA\d+/, 'SHA256')];
  if (!accepted.includes(spec.text('signatureAlgorithm')))
    throw spec.unsupported('signatureAlgorithm', `such a key signs with ${usual}`);
}

function readKey(spec: Fields, version: string, isCa: boolean): Pick<CertificateSpec, 'algorithm' | 'keyEncoding'> {
  const privateKey = spec.part('privateKey');
  // A CA's key changes only in the safe order, which is all that keeping it would be good for.
  if (privateKey.text('rotationPolicy', oneOf(['Always', 'Never'])).toLowerCase() === 'never' && !isCa)
    throw privateKey.unsupported('rotationPolicy', 'every certificate gets a new key');

  const [fields, algorithmKey, sizeKey, encodingKey] = version.startsWith('v1alpha')
    ? [spec, 'keyAlgorithm', 'keySize', 'keyEncoding']
    : [privateKey, 'algorithm', 'size', 'encoding'];
  const type = KEY_TYPES[fields.text(algorithmKey, oneOf(['RSA', 'ECDSA', 'Ed25519'])).toLowerCase() || 'rsa'];
  const size = fields.integer(sizeKey) ?? 0;
  const encoding = fields.text(encodingKey, oneOf(['PKCS1', 'PKCS8'])).toLowerCase() || 'pkcs1';

  if (!type) {
    checkSignature(spec, 'PureEd25519');
    return { algorithm: 'ed25519', keyEncoding: 'pkcs8' };
  }
  const sizes = [...type.signatures.keys()];
  const [chosen, signature] = [...type.signatures].find(([each]) => size === 0 || each === size) ?? [];
  if (!signature) throw fields.refusal(sizeKey, `${size} cannot be honoured: give one of ${sizes.join(', ')}.`);
  checkSignature(spec, signature);
  return { algorithm: `${type.prefix}${String(chosen)}`, keyEncoding: encoding };
}

function readSubject(spec: Fields, version: string): CertificateSpec['subject'] {
  const subject = spec.part('subject');
  const parts: [string, string | string[]][] = [
    ...SUBJECT_LISTS.map((key): [string, string[]] => [key, subject.texts(key)]),
    ['organizations', /^v1alpha[12]$/.test(version) ? spec.texts('organization') : []],
    ['serialNumber', subject.text('serialNumber')],
  ];
  return Object.fromEntries(parts.filter(([, value]) => value.length > 0));
}

function readUsages(spec: Fields, isCa: boolean): string[] {
  const allowed: string[] = [...USAGES, ...(isCa ? ['cert sign', 'crl sign'] : [])];
  const usages = unique(spec.texts('usages').map((usage) => (usage === 's/mime' ? 'email protection' : usage)));
  const other = usages.find((usage) => !allowed.includes(usage));
  if (other === undefined) return usages;
  throw spec.unsupported('usages', `${JSON.stringify(other)} is none of ${allowed.join(', ')}`);
}

function refuseOtherFeatures(spec: Fields): void {
  const keystores = spec.part('keystores');
  for (const type of ['jks', 'pkcs12']) {
    if (keystores.part(type).ignoreTheRest().isOn('create'))
      throw keystores.unsupported(type, WHY_NOT.additionalOutputFormats);
  }
  const renewal = spec.part('renewal');
  if (!['', 'RenewBefore'].includes(renewal.text('policy'))) throw renewal.unsupported('policy', WHY_NOT.windows);
  // Read elsewhere, or about the CertificateRequests that no longer exist.
  for (const key of ['issuerRef', 'revisionHistoryLimit', 'encodeUsagesInRequest']) spec.any(key);
  spec.refuseTheRest(WHY_NOT);
}

export function readSpec(certificate: Manifest): CertificateSpec {
  const spec = new Fields(certificate, 'spec', certificate.content.spec);
  const isCa = spec.isOn('isCA');
  const names = spec.texts('dnsNames', dnsName);
  const template = spec.part('secretTemplate');
  // cert-manager's own, such as allow-direct-injection, would only invite its injector back.
  const annotations = Object.entries(template.textMap('annotations')).filter(
    ([key]) => !key.startsWith('cert-manager.io/'),
  );
  const result = {
    secretName: spec.required('secretName', objectName),
    secretLabels: template.textMap('labels'),
    secretAnnotations: Object.fromEntries(annotations),
    dnsNames: unique(names.filter(isHostName).map(canonicalHost)),
    placeholders: names.filter((name) => !isHostName(name)),
    ipAddresses: unique(spec.texts('ipAddresses', ipAddress).map(canonicalHost)),
    commonName: spec.text('commonName', commonName),
    subject: readSubject(spec, certificate.version),
    usages: readUsages(spec, isCa),
    ...readKey(spec, certificate.version, isCa),
    ...readLifetime(spec),
  };
  refuseOtherFeatures(spec);
  return result;
}

export const isOnlyForClients = ({ usages }: CertificateSpec): boolean =>
  usages.includes('client auth') && !usages.includes('server auth');
