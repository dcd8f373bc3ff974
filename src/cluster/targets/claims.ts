// Changes who owns a target's fields, to server-side apply. The fields stay as they are.
import type { Client } from '../../kube/client.ts';
import type { Metadata } from '../../kube/objects.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { SelectorClaim } from '../../plan/model/observed.ts';
import type { TargetRef } from '../../settings/settings.ts';
import { withoutBundleClaims, withoutSelectorClaims, type OwnersPatch } from '../managed-fields.ts';
import { targetPath, type TargetObject } from './kinds.ts';

/** Returns whether it wrote. */
async function changeOwners(
  client: Client,
  ref: TargetRef,
  change: (metadata: Metadata) => OwnersPatch | undefined,
): Promise<boolean> {
  const object = await client.get<TargetObject>(targetPath(ref));
  const owners = object && change(object.metadata);
  if (!owners) return false;
  const { resourceVersion } = object.metadata;
  await client.patch(targetPath(ref), 'merge', { metadata: { resourceVersion, ...owners } });
  return true;
}

/**
 * A caBundle that nobody owns stays when it leaves Helm's manifest, and Helm may set it again without a conflict. So at
 * a switch, in either direction, the tool that is leaving gives up its claim. Returns whether there was one.
 */
export function dropBundleClaims(
  client: Client,
  ref: TargetRef,
  entries: Entry[],
  isLeaving: (manager: string) => boolean,
): Promise<boolean> {
  return changeOwners(client, ref, (metadata) => withoutBundleClaims(metadata, entries, isLeaving));
}

/**
 * A selector is one field. A platform that adds an exemption to it becomes its only owner, and Helm 4 then refuses to
 * apply the chart's own selector. With no owner, the next apply may set it.
 */
export async function dropSelectorClaims(client: Client, ref: TargetRef, claims: SelectorClaim[]): Promise<void> {
  await changeOwners(client, ref, (metadata) => withoutSelectorClaims(metadata, claims));
}
