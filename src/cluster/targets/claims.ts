// Changes who owns a target's fields, to server-side apply. The fields stay as they are.
import type { Client } from '../../kube/client.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { SelectorClaim } from '../../plan/model/observed.ts';
import type { TargetRef } from '../../settings/settings.ts';
import { withoutBundleClaims, withoutSelectorClaims } from '../managed-fields.ts';
import { patchMetadata } from '../conflicts.ts';
import { targetPath } from './kinds.ts';

/**
 * A caBundle that nobody owns stays when it leaves Helm's manifest, and Helm may set it again without a conflict. So we
 * give up our claim after each write, and Helm's at a switch. Returns whether there was one.
 */
export function dropBundleClaims(
  client: Client,
  ref: TargetRef,
  entries: Entry[],
  isLeaving: (manager: string) => boolean,
): Promise<boolean> {
  return patchMetadata(client, targetPath(ref), (metadata) => withoutBundleClaims(metadata, entries, isLeaving));
}

/**
 * A selector is one field. A platform that adds an exemption to it becomes its only owner, and Helm 4 then refuses to
 * apply the chart's own selector. With no owner, the next apply may set it.
 */
export async function dropSelectorClaims(client: Client, ref: TargetRef, claims: SelectorClaim[]): Promise<void> {
  await patchMetadata(client, targetPath(ref), (metadata) => withoutSelectorClaims(metadata, claims));
}
