// What the serving Secret holds besides the certificate, and the write that mends that alone.
import { unique } from '../../lib/lists.ts';
import { SECOND } from '../../lib/time.ts';
import { toPem, type Certificate } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import { KEY_ROLES, USUAL_KEYS, type KeyRole, type SecretKeys } from '../../settings/settings.ts';
import { encodeBundle } from '../ca/bundle.ts';
import type { Note } from '../model/finding.ts';
import type { ServingSecret } from '../model/observed.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import type { CertificateSituation } from '../situation.ts';
import type { Step } from '../steps.ts';
import { keptKeyNotes, keysToKeep } from './others-keys.ts';

export function keysFor(record: CaRecord, { observed, settings }: CertificateSituation): SecretKeys {
  const keys = (role: KeyRole): string[] =>
    unique([
      ...(observed.serving?.layout[role] ?? [USUAL_KEYS[role]]),
      ...(settings.addedBy ? [] : record.secretKeys[role]),
      ...settings.extraKeys[role],
    ]);
  return { certificate: keys('certificate'), privateKey: keys('privateKey'), ca: keys('ca') };
}

/** Every trusted CA, where the pods verify each other against ca.crt. */
export function peerCas(record: CaRecord, { settings }: CertificateSituation): Certificate[] | undefined {
  return settings.hasPeers ? encodeBundle(trustedCas(record)).cas : undefined;
}

/**
 * Whether this run may replace a value that differs from its settings. One that began before the Secret last changed
 * may be the previous revision's watch, and would fight the new revision over it.
 */
export function mayOverrule({ observed, memory }: CertificateSituation): boolean {
  return (observed.serving?.changedAt ?? 0) <= memory.startedAt + SECOND;
}

/** What ca.crt must be set to; undefined when it is right. */
function casToStore(
  serving: ServingSecret,
  anchor: Certificate,
  record: CaRecord,
  situation: CertificateSituation,
): Certificate[] | undefined {
  const forPeers = peerCas(record, situation);
  if (forPeers) return toPem(forPeers) === toPem(serving.cas) ? undefined : forPeers;
  return serving.cas.some((ca) => isUnder(situation.chain, ca)) ? undefined : [anchor];
}

function staleMetadata({ metadata }: ServingSecret, situation: CertificateSituation): string[] {
  if (!metadata) return [];
  const isStale = (actual: string | undefined, wanted: string): boolean =>
    actual === undefined || (actual !== wanted && mayOverrule(situation));
  return (['labels', 'annotations'] as const).flatMap((part) =>
    Object.entries(situation.settings.secretMetadata[part])
      .filter(([key, wanted]) => isStale(metadata[part][key], wanted))
      .map(([key]) => key),
  );
}

/** Takes the Secret over, and fills in keys, labels and annotations. The certificate stays. */
export function planSecretUpdate(record: CaRecord, situation: CertificateSituation): Step[] {
  const {
    observed: { serving },
    settings,
  } = situation;
  const anchor = trustedCas(record).find((ca) => isUnder(situation.chain, ca));
  if (!serving || serving.fault || !anchor) return [];
  const keys = keysFor(record, situation);
  const cas = casToStore(serving, anchor, record, situation);
  // An adopted Secret that never held a CA certificate is not given one unasked.
  const needsCas = serving.issuedByUs || settings.hasPeers;
  if (!needsCas) keys.ca = unique([...serving.copies.ca, ...settings.extraKeys.ca]);
  const inStep = { ...serving.copies, ca: cas && needsCas ? [] : serving.copies.ca };
  const staleKeys = KEY_ROLES.flatMap((role) => keys[role].filter((key) => !inStep[role].includes(key)));
  const stale = [...staleKeys, ...staleMetadata(serving, situation)];
  const notes: Note[] = [];
  if (!serving.isProtected || serving.mayHaveOtherKeeper)
    notes.push({ reason: 'Adopted', message: 'Take the Secret over, keeping its certificate' });
  if (stale.length > 0) notes.push({ reason: 'KeysDrift', message: `Fill in ${stale.join(', ')}` });
  if (notes.length === 0) return [];
  const keep = keysToKeep(keys, 'samePair', situation);
  notes.push(...keptKeyNotes(keep, situation));
  return [
    { action: 'UpdateSecret', object: `Secret/${settings.secret}`, secret: settings.secret, keys, cas, keep, notes },
  ];
}
