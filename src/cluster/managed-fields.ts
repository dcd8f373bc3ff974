// Server-side apply's record of who owns which field. No other file knows its format. No I/O.
import { isDeepStrictEqual } from 'node:util';
import { FIELD_MANAGER, isOurManager, isRecord, type Metadata } from '../kube/objects.ts';
import type { Entry } from '../plan/model/entry.ts';
import type { SelectorClaim } from '../plan/model/observed.ts';
import { HELM_RELEASE_NAME } from './helm-marks.ts';

/** The metadata of a merge patch that changes the owners, and no field. */
export type OwnersPatch = Pick<Metadata, 'managedFields'>;

const WEBHOOKS = 'f:webhooks';
const SELECTORS = ['f:namespaceSelector', 'f:objectSelector'];
/** What a manager holds of an entry merely by naming it. */
const ENTRY_KEY = ['.', 'f:name'];

/** Helm's conflict protects an edit that someone made by hand, so that claim stays. */
export const isPerson = (manager: string): boolean => manager.startsWith('kubectl');

/** A webhook goes by its name. */
const keyOf = (name: string): string => `k:${JSON.stringify({ name })}`;

/** Undefined for an object that has no list of webhooks. */
function webhookFields(fields: unknown): Record<string, unknown> | undefined {
  return isRecord(fields) && isRecord(fields[WEBHOOKS]) ? fields[WEBHOOKS] : undefined;
}

/** When each manager last wrote, rounded down to seconds. */
export function writeTimes({ managedFields = [] }: Metadata): number[] {
  return managedFields.map(({ time = '' }) => Date.parse(time)).filter((time) => !Number.isNaN(time));
}

/** The managers that own a field of this name, the latest writer first. With `entry`, other webhooks do not count. */
export function ownersOf({ managedFields = [] }: Metadata, field: string, entry?: string): string[] {
  const holdsField = (fields: unknown): boolean => {
    const webhooks = webhookFields(fields);
    const searched = webhooks && entry !== undefined ? webhooks[keyOf(entry)] : fields;
    return JSON.stringify(searched ?? {}).includes(`"f:${field}"`);
  };
  return managedFields
    .filter(({ fieldsV1 }) => holdsField(fieldsV1))
    .sort((a, b) => Date.parse(b.time ?? '') - Date.parse(a.time ?? ''))
    .map(({ manager = '' }) => manager);
}

function holdsOnlySelectors(fields: unknown): boolean {
  const held = Object.keys(isRecord(fields) ? fields : {}).filter((field) => !ENTRY_KEY.includes(field));
  return held.length > 0 && held.every((field) => SELECTORS.includes(field));
}

export function selectorClaims({ managedFields = [] }: Metadata, entries: string[]): SelectorClaim[] {
  return managedFields
    .filter(({ manager = '' }) => !isPerson(manager))
    .flatMap(({ manager = '', operation, fieldsV1 }) =>
      entries
        .filter((entry) => holdsOnlySelectors(webhookFields(fieldsV1)?.[keyOf(entry)]))
        .map((entry) => ({ entry, manager, isApplied: operation === 'Apply' })),
    );
}

export function withoutSelectorClaims({ managedFields = [] }: Metadata, claims: SelectorClaim[]): OwnersPatch {
  const remaining = managedFields.map((each) => {
    const dropped = claims.filter(({ manager }) => manager === each.manager).map(({ entry }) => keyOf(entry));
    const held = Object.entries(webhookFields(each.fieldsV1) ?? {});
    const kept = held.filter(([key, fields]) => !(dropped.includes(key) && holdsOnlySelectors(fields)));
    if (kept.length === held.length || !isRecord(each.fieldsV1)) return each;
    const entries = kept.length > 0 ? Object.fromEntries(kept) : undefined;
    return { ...each, fieldsV1: { ...each.fieldsV1, [WEBHOOKS]: entries } };
  });
  return { managedFields: remaining };
}

function bundlePath({ pointer, name }: Entry): string[] {
  const steps = [...pointer.split('/').slice(1), 'caBundle'];
  return steps.map((step) => (/^\d+$/.test(step) ? keyOf(name) : `f:${step}`));
}

/** Undefined when nothing is left, since an empty map would claim its parent. */
function without(fields: unknown, [key = '', ...deeper]: string[]): unknown {
  if (!isRecord(fields) || !(key in fields)) return fields;
  const inner = deeper.length > 0 ? without(fields[key], deeper) : undefined;
  const kept = Object.entries({ ...fields, [key]: inner }).filter(([, value]) => value !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Undefined when there is no such claim. */
export function withoutBundleClaims(
  { managedFields = [] }: Metadata,
  entries: Entry[],
  isLeaving: (manager: string) => boolean,
): OwnersPatch | undefined {
  const remaining = managedFields
    .map((claim) => {
      if (!isLeaving(claim.manager ?? '')) return claim;
      return { ...claim, fieldsV1: entries.map(bundlePath).reduce(without, claim.fieldsV1) };
    })
    .filter(({ fieldsV1 }) => fieldsV1 !== undefined);
  return JSON.stringify(remaining) === JSON.stringify(managedFields) ? undefined : { managedFields: remaining };
}

type Claim = NonNullable<Metadata['managedFields']>[number];

const holds = ({ fieldsV1 }: Claim, ...path: string[]): boolean =>
  path.reduce((fields, step) => (isRecord(fields) ? fields[`f:${step}`] : undefined), fieldsV1) !== undefined;

/** Helm itself, Flux's helm-controller, or Terraform's provider. */
const isHelm = ({ manager = '' }: Claim): boolean => manager.includes('helm');

/** A program that embeds Helm goes by its own name. It shows by having set Helm's annotation. */
const actsAsHelm = (claim: Claim): boolean => holds(claim, 'metadata', 'annotations', HELM_RELEASE_NAME);

/** When Helm wrote this key of a Secret. We set Helm's annotation too, so on a Secret that `isMarked` it shows nothing. */
export function helmWriteTime({ managedFields = [] }: Metadata, key: string, isMarked: boolean): number | undefined {
  const claim = managedFields.find(
    (each) => holds(each, 'data', key) && (isHelm(each) || (!isMarked && actsAsHelm(each))),
  );
  return claim && Date.parse(claim.time ?? '');
}

export function withoutOurClaims({ managedFields = [] }: Metadata): OwnersPatch {
  return { managedFields: managedFields.filter(({ manager }) => !isOurManager(manager)) };
}

/**
 * Leaves us only a Secret's type, which can never change. That entry keeps the time of our last write, from which
 * every grace period counts. And with no entry at all, the API server would give each field to "before-first-apply",
 * with which Helm 4 conflicts. Undefined when there is nothing to give up.
 */
export function withoutSecretClaims(metadata: Metadata, { alsoHelms = false } = {}): OwnersPatch | undefined {
  const { managedFields = [] } = metadata;
  const ours = managedFields.filter(({ manager }) => isOurManager(manager));
  const isLeaving = (claim: Claim): boolean => alsoHelms && isHelm(claim) && holds(claim, 'data');
  const fieldsV1 = { 'f:type': {} };
  if (!managedFields.some(isLeaving) && ours.every((each) => isDeepStrictEqual(each.fieldsV1, fieldsV1)))
    return undefined;
  const others = managedFields
    .filter((claim) => !ours.includes(claim))
    .map((claim) => (isLeaving(claim) ? { ...claim, fieldsV1: without(claim.fieldsV1, ['f:data']) } : claim))
    .filter((claim) => claim.fieldsV1 !== undefined);
  const times = [...ours, ...managedFields.filter(isLeaving)].flatMap(({ time }) => time ?? []);
  const entry = { manager: FIELD_MANAGER, operation: 'Update', apiVersion: 'v1', fieldsType: 'FieldsV1' };
  return { managedFields: [...others, { ...entry, time: times.sort().at(-1), fieldsV1 }] };
}
