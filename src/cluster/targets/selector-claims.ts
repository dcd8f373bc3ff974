// A selector is one field to server-side apply. A platform that adds an exemption to it becomes its only owner, and
// Helm 4 then refuses to apply the chart's own selector.
import type { Client } from '../../kube/client.ts';
import { isRecord } from '../../kube/objects.ts';
import type { SelectorClaim } from '../../plan/model/observed.ts';
import type { TargetRef } from '../../settings/settings.ts';
import { targetPath, type TargetObject } from './kinds.ts';

const SELECTORS = ['f:namespaceSelector', 'f:objectSelector'];
/** What a manager holds of an entry merely by naming it. */
const ENTRY_KEY = ['.', 'f:name'];

/** Helm's conflict protects an edit that someone made by hand, so that claim stays. */
export const isPerson = (manager = ''): boolean => manager.startsWith('kubectl');

const keyOf = (entry: string): string => `k:${JSON.stringify({ name: entry })}`;

function entryFields(fields: unknown): Record<string, unknown> {
  return isRecord(fields) && isRecord(fields['f:webhooks']) ? fields['f:webhooks'] : {};
}

function holdsOnlySelectors(fields: unknown): boolean {
  const held = Object.keys(isRecord(fields) ? fields : {}).filter((field) => !ENTRY_KEY.includes(field));
  return held.length > 0 && held.every((field) => SELECTORS.includes(field));
}

export function selectorClaims({ metadata: { managedFields = [] }, webhooks = [] }: TargetObject): SelectorClaim[] {
  return managedFields
    .filter(({ manager }) => !isPerson(manager))
    .flatMap(({ manager = '', operation, fieldsV1 }) =>
      webhooks
        .filter(({ name }) => holdsOnlySelectors(entryFields(fieldsV1)[keyOf(name)]))
        .map(({ name }) => ({ entry: name, manager, isApplied: operation === 'Apply' })),
    );
}

/** Leaves the selectors as they are, but with no owner, so that the next apply may set them. */
export async function dropClaims(client: Client, ref: TargetRef, claims: SelectorClaim[]): Promise<void> {
  const object = await client.get<TargetObject>(targetPath(ref));
  if (!object) return;
  const { resourceVersion, managedFields = [] } = object.metadata;
  const remaining = managedFields.map((each) => {
    const dropped = claims.filter(({ manager }) => manager === each.manager).map(({ entry }) => keyOf(entry));
    const held = Object.entries(entryFields(each.fieldsV1));
    const kept = held.filter(([key, fields]) => !(dropped.includes(key) && holdsOnlySelectors(fields)));
    if (kept.length === held.length || !isRecord(each.fieldsV1)) return each;
    const entries = kept.length > 0 ? Object.fromEntries(kept) : undefined;
    return { ...each, fieldsV1: { ...each.fieldsV1, 'f:webhooks': entries } };
  });
  await client.patch(targetPath(ref), 'merge', { metadata: { resourceVersion, managedFields: remaining } });
}
