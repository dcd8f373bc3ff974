import { createHash } from 'node:crypto';
import { mark } from '../../kube/objects.ts';
import { readableCertificates, toPem, type Certificate, type Chain, type KeyPair } from '../../pki/certificate.ts';
import { buildChain } from '../../pki/chain.ts';
import { holdsPrivateKey, keyFingerprint, keyToPem, readPrivateKey } from '../../pki/private-key.ts';
import { TAKE_OVER_ANNOTATION, type ServingSecret } from '../../plan/model/observed.ts';
import type { Successor } from '../../plan/model/successor.ts';
import { KEY_ROLES, USUAL_KEYS, type KeyRole, type SecretKeys, type Settings } from '../../settings/settings.ts';
import { writeTimes } from '../managed-fields.ts';
import { additionalMarks, mayHaveOtherKeeper } from './additional-secret.ts';
import { FROM_HELM_ANNOTATION, fromHelm } from './from-helm.ts';
import { MaterialError, orFault, readKey, readKeyPair, servedChain } from './key-pair.ts';
import { isProtected, protectingAnnotations } from './protection.ts';
import { bytesOf, checkRole, hasOurFormat, toBase64, type Secret, type SecretContent } from './secret.ts';

export type Layout = Record<KeyRole, string>;

const LAYOUTS: Layout[] = [
  USUAL_KEYS,
  // kube-webhook-certgen
  { certificate: 'cert', privateKey: 'key', ca: 'ca' },
  // Knative and the controllers built on it
  { certificate: 'server-cert.pem', privateKey: 'server-key.pem', ca: 'ca-cert.pem' },
];

/** The fingerprint of the certificate that we last put there. */
const ISSUED_ANNOTATION = mark('issued');
/** The fingerprint of the one that it replaced, if any. */
const REPLACED_ANNOTATION = mark('replaced');
/** That of its key, which is then known for ours even beside a damaged certificate. */
const ISSUED_KEY_ANNOTATION = mark('issued-key');
const TOKENS_ANNOTATION = mark('rotation-tokens');

export function layoutOf({ data = {} }: Secret): Layout {
  return (
    LAYOUTS.find(({ certificate }) => data[certificate]) ??
    LAYOUTS.find(({ certificate }) => certificate in data) ??
    USUAL_KEYS
  );
}

function byRole<T>(value: (role: KeyRole) => T): Record<KeyRole, T> {
  return { certificate: value('certificate'), privateKey: value('privateKey'), ca: value('ca') };
}

function digestOf(secret: Secret, ...roles: KeyRole[]): string {
  const layout = layoutOf(secret);
  return createHash('sha256')
    .update(roles.map((role) => secret.data?.[layout[role]] ?? '').join())
    .digest('hex');
}

const trustDigest = (secret: Secret): string => digestOf(secret, 'certificate', 'ca');

export function helmsPartIn(secret: Secret): ReturnType<typeof fromHelm> {
  const certificate = { key: layoutOf(secret).certificate, digest: digestOf(secret, 'certificate') };
  return fromHelm(secret.metadata, certificate, hasOurFormat(secret));
}

function lastWrite({ metadata }: Secret): number {
  const createdAt = Date.parse(metadata.creationTimestamp ?? '');
  const times = [createdAt, ...writeTimes(metadata)].filter((time) => !Number.isNaN(time));
  // The API server rounds down to seconds.
  return Math.max(0, ...times.map((time) => time + 999));
}

/** What a server sends that mounts this Secret. Throws unless its certificate and key belong together. */
export function readServedChain(secret: Secret): Chain {
  const { certificate, privateKey } = layoutOf(secret);
  return servedChain(readKeyPair(secret, certificate, privateKey), secret, certificate);
}

/** Those that can be read, whatever the state of the key. */
export const certificatesIn = (secret: Secret): Certificate[] =>
  readableCertificates(bytesOf(secret, layoutOf(secret).certificate));

function readChain(secret: Secret): Pick<ServingSecret, 'chain' | 'fault'> {
  const chain = orFault(() => readServedChain(secret));
  if (!(chain instanceof MaterialError)) return { chain };
  const [first, ...rest] = certificatesIn(secret);
  return { chain: first && buildChain(first, rest), fault: { reason: chain.reason, message: chain.fault } };
}

function holdsOthersKey(secret: Secret, key: string): boolean {
  if (!holdsPrivateKey(bytesOf(secret, key))) return false;
  const fingerprint = orFault(() => keyFingerprint(readKey(secret, key, readPrivateKey)));
  return fingerprint !== secret.metadata.annotations?.[ISSUED_KEY_ANNOTATION];
}

function marksOf(secret: Secret): ServingSecret['marks'] {
  if (!hasOurFormat(secret)) return 'none';
  return secret.metadata.annotations?.[ISSUED_ANNOTATION] ? 'issued' : 'adopted';
}

export function decodeServingSecret(secret: Secret, { addedBy }: Pick<Settings, 'addedBy'> = {}): ServingSecret {
  checkRole(secret, 'serving');
  const { data = {}, metadata } = secret;
  const layout = layoutOf(secret);
  const copies = byRole((role) => Object.keys(data).filter((key) => data[key] && data[key] === data[layout[role]]));
  // Some tools fill in two layouts at once.
  const inLayouts = (role: KeyRole): string[] =>
    LAYOUTS.map((each) => each[role]).filter((key) => key === layout[role] || copies[role].includes(key));
  const { chain, fault } = readChain(secret);
  const issuedByUs = chain !== undefined && metadata.annotations?.[ISSUED_ANNOTATION] === chain[0].fingerprint;
  return {
    chain,
    fault,
    cas: readableCertificates(bytesOf(secret, layout.ca)),
    layout: byRole(inLayouts),
    copies,
    privateKeys: Object.keys(data).filter((key) => holdsOthersKey(secret, key)),
    issuedByUs,
    marks: marksOf(secret),
    ...helmsPartIn(secret),
    isEmpty: Object.keys(data).every((key) => bytesOf(secret, key).toString().trim() === ''),
    mayTakeOver: metadata.annotations?.[TAKE_OVER_ANNOTATION] === 'true',
    isFirst: issuedByUs && !metadata.annotations?.[REPLACED_ANNOTATION],
    isProtected: isProtected(secret),
    mayHaveOtherKeeper: addedBy !== undefined && mayHaveOtherKeeper(metadata, trustDigest(secret)),
    metadata: { labels: metadata.labels ?? {}, annotations: metadata.annotations ?? {} },
    tokens: metadata.annotations?.[TOKENS_ANNOTATION]?.split(',') ?? [],
    changedAt: lastWrite(secret),
  };
}

function content(
  existing: Secret | undefined,
  keys: SecretKeys,
  parts: Record<KeyRole, string | undefined>,
  settings: Settings,
): SecretContent {
  const data = Object.fromEntries(KEY_ROLES.flatMap((role) => keys[role].map((key) => [key, parts[role]] as const)));
  const { labels } = settings.secretMetadata;
  const written = {
    metadata: { name: settings.secret, resourceVersion: '' },
    data: { ...existing?.data, ...data },
  } as Secret;
  const before = existing && { metadata: existing.metadata, digest: trustDigest(existing) };
  const annotations = {
    ...settings.secretMetadata.annotations,
    ...additionalMarks(trustDigest(written), before, settings),
  };
  // The protections are laid over the user's annotations: without them the Secret could be deleted.
  const protections = existing && protectingAnnotations(existing, settings.secretMetadata.annotations);
  return { role: 'serving', data, labels, annotations: { ...annotations, ...protections } };
}

function withAnnotations(base: SecretContent, annotations: SecretContent['annotations']): SecretContent {
  return { ...base, annotations: { ...base.annotations, ...annotations } };
}

export function encodeIssued(
  existing: Secret | undefined,
  pair: KeyPair,
  wish: { keys: SecretKeys; cas: Certificate[]; tokens: string[] },
  settings: Settings,
): SecretContent {
  const parts = {
    certificate: toBase64(toPem(pair.chain)),
    privateKey: toBase64(keyToPem(pair.key, settings.keyEncoding)),
    ca: toBase64(toPem(wish.cas)),
  };
  const base = content(existing, wish.keys, parts, settings);
  const marks = {
    [ISSUED_ANNOTATION]: pair.chain[0].fingerprint,
    [ISSUED_KEY_ANNOTATION]: keyFingerprint(pair.key),
    [REPLACED_ANNOTATION]: existing && readChain(existing).chain?.[0].fingerprint,
    [TOKENS_ANNOTATION]: wish.tokens.join(',') || undefined,
    // The permission is good for one overwrite.
    [TAKE_OVER_ANNOTATION]: undefined,
    [FROM_HELM_ANNOTATION]: undefined,
  };
  return withAnnotations(base, marks);
}

/** The certificate is not ours, so a run that comes before Helm has taken over treats it as adopted. */
export function encodeSuccessor(
  existing: Secret | undefined,
  { successor, keys, cas }: { successor: Successor; keys: SecretKeys; cas?: Certificate[] },
  settings: Settings,
): SecretContent {
  const parts = cas ? { ...successor.parts, ca: toBase64(toPem(cas)) } : successor.parts;
  const stale = [
    ISSUED_ANNOTATION,
    ISSUED_KEY_ANNOTATION,
    REPLACED_ANNOTATION,
    TAKE_OVER_ANNOTATION,
    FROM_HELM_ANNOTATION,
  ];
  const marks = Object.fromEntries(stale.map((key) => [key, undefined]));
  return withAnnotations(content(existing, keys, parts, settings), marks);
}

/** Keeps the certificate and its key byte for byte. */
export function encodeUpdated(
  existing: Secret,
  { keys, cas }: { keys: SecretKeys; cas?: Certificate[] },
  settings: Settings,
): SecretContent {
  const layout = layoutOf(existing);
  const parts = byRole((role) => existing.data?.[layout[role]]);
  const base = content(existing, keys, cas ? { ...parts, ca: toBase64(toPem(cas)) } : parts, settings);
  return withAnnotations(base, { [FROM_HELM_ANNOTATION]: helmsPartIn(existing).provenance });
}
