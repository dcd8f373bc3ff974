// state.json, format version 1. plan/model/record.ts describes its fields. What is released must stay readable.
import * as v from 'valibot';
import { readCertificates } from '../../pki/certificate.ts';
import type { CaRecord, TrustedCa } from '../../plan/model/record.ts';
import { ISSUER_TYPES } from '../../settings/settings.ts';
import { TARGET_KINDS } from '../targets/kinds.ts';

export type StoredRecord = Omit<CaRecord, 'ownCas'>;

const isoTime = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : new Date(time).toISOString();

/**
 * A program that knows of no additional certificate would drop a CA that only one of those needs. So to such a reader,
 * that CA is retired, and due only when the last certificate under it ends. The true times stand beside those.
 */
function retirementOf(ca: TrustedCa, { additional }: StoredRecord): object {
  const { retiredAt, dropAfter, signedUntil = 0, signsOnlyAdditional } = ca;
  const exact = { retiredAt: isoTime(retiredAt), dropAfter: isoTime(dropAfter) };
  if (!additional || (retiredAt === undefined && !signsOnlyAdditional)) return exact;
  return {
    retiredAt: isoTime(retiredAt ?? additional.changedAt),
    dropAfter: isoTime(Math.max(dropAfter ?? 0, signedUntil)),
    exact: { ...exact, signsOnlyAdditional },
  };
}

export function encodeRecord(record: StoredRecord): string {
  const { issuer, issuerSecret, trusted, dropped, tokens, targets, secretKeys } = record;
  const issuerChangedAt = isoTime(record.issuerChangedAt);
  const stored = trusted.map((ca) => ({
    fingerprint: ca.certificate.fingerprint,
    publishedAt: isoTime(ca.publishedAt),
    partlyPublished: ca.partlyPublished,
    signedUntil: isoTime(ca.signedUntil),
    ...retirementOf(ca, record),
    replace: ca.replace,
    certificate: ca.certificate.pem,
  }));
  const unknownCas = record.unknownCas.map(({ fingerprint, foundAt, dropAfter, signedUntil, leaked }) => ({
    fingerprint,
    foundAt: isoTime(foundAt),
    dropAfter: isoTime(dropAfter),
    signedUntil: isoTime(signedUntil),
    leaked,
  }));
  const fields = {
    issuer,
    issuerSecret,
    issuerChangedAt,
    trusted: stored,
    strays: unknownCas.length > 0 ? unknownCas : undefined,
    dropped,
    tokens,
    targets,
    hadTargets: record.hadTargets,
    urlHosts: record.urlHosts,
    bundleSecret: record.bundleSecret,
    keeper: record.keeper,
    additional: record.additional && { ...record.additional, changedAt: isoTime(record.additional.changedAt) },
    secretKeys,
  };
  return `${JSON.stringify(fields, undefined, 2)}\n`;
}

const time = v.pipe(v.string(), v.transform(Date.parse), v.number());
const texts = v.array(v.string());
const flag = v.optional(
  v.pipe(
    v.unknown(),
    v.transform((value) => value === true || undefined),
  ),
);
const certificate = v.pipe(
  v.string(),
  v.transform((pem) => readCertificates(Buffer.from(pem))[0]),
);

/** Fields that a later release has added are ignored. */
const RECORD = v.object({
  issuer: v.picklist(ISSUER_TYPES),
  issuerSecret: v.optional(v.string()),
  issuerChangedAt: v.optional(time),
  trusted: v.array(
    v.object({
      certificate,
      publishedAt: v.optional(time),
      partlyPublished: flag,
      signedUntil: v.optional(time),
      retiredAt: v.optional(time),
      dropAfter: v.optional(time),
      exact: v.optional(
        v.object({ retiredAt: v.optional(time), dropAfter: v.optional(time), signsOnlyAdditional: flag }),
      ),
      replace: v.optional(v.picklist(['requested', 'leaked'])),
    }),
  ),
  strays: v.optional(
    v.array(v.object({ fingerprint: v.string(), foundAt: time, dropAfter: time, signedUntil: time, leaked: flag })),
    [],
  ),
  dropped: v.array(v.object({ fingerprint: v.string(), leaked: flag })),
  tokens: texts,
  targets: v.array(v.object({ kind: v.picklist(TARGET_KINDS), name: v.string(), cluster: v.optional(v.string()) })),
  hadTargets: flag,
  urlHosts: v.optional(texts),
  bundleSecret: v.optional(v.object({ name: v.string(), inUse: v.boolean() })),
  keeper: v.optional(v.object({ secret: v.string(), service: v.string() })),
  additional: v.optional(v.object({ secrets: texts, changedAt: time })),
  secretKeys: v.object({ certificate: texts, privateKey: texts, ca: texts }),
});

/** Undefined when the text is damaged. */
export function decodeRecord(text: string): StoredRecord | undefined {
  try {
    // Format 1 stores the unknown CAs under this name.
    const { strays, ...record } = v.parse(RECORD, JSON.parse(text));
    const trusted = record.trusted.map(({ exact, ...ca }) =>
      exact ? { ...ca, retiredAt: undefined, dropAfter: undefined, ...exact } : ca,
    );
    return { ...record, trusted, unknownCas: strays };
  } catch {
    return undefined;
  }
}
