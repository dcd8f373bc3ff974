// Who owns a caBundle, to server-side apply. One that nobody owns stays when it leaves Helm's manifest, and Helm may
// set it again without a conflict. So at a switch, in either direction, the tool that is leaving gives up its claim.
import type { Client } from '../../kube/client.ts';
import { isRecord } from '../../kube/objects.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { TargetRef } from '../../settings/settings.ts';
import { targetPath, type TargetObject } from './kinds.ts';

/** In managedFields, a webhook goes by its name. */
function fieldPath({ pointer, name }: Entry): string[] {
  const steps = [...pointer.split('/').slice(1), 'caBundle'];
  return steps.map((step) => (/^\d+$/.test(step) ? `k:${JSON.stringify({ name })}` : `f:${step}`));
}

/** Undefined when nothing is left, since an empty map would claim its parent. */
function without(fields: unknown, [key = '', ...deeper]: string[]): unknown {
  if (!isRecord(fields) || !(key in fields)) return fields;
  const inner = deeper.length > 0 ? without(fields[key], deeper) : undefined;
  const kept = Object.entries({ ...fields, [key]: inner }).filter(([, value]) => value !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** Leaves the bundles as they are. Returns whether there was a claim to drop. */
export async function dropBundleClaims(
  client: Client,
  ref: TargetRef,
  entries: Entry[],
  isLeaving: (manager: string) => boolean,
): Promise<boolean> {
  const object = await client.get<TargetObject>(targetPath(ref));
  if (!object) return false;
  const { resourceVersion, managedFields = [] } = object.metadata;
  const remaining = managedFields
    .map((claim) => {
      if (!isLeaving(claim.manager ?? '')) return claim;
      return { ...claim, fieldsV1: entries.map(fieldPath).reduce(without, claim.fieldsV1) };
    })
    .filter(({ fieldsV1 }) => fieldsV1 !== undefined);
  if (JSON.stringify(remaining) === JSON.stringify(managedFields)) return false;
  await client.patch(targetPath(ref), 'merge', { metadata: { resourceVersion, managedFields: remaining } });
  return true;
}
