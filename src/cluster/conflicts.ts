// Writes outside the loop, which has its own way with conflicts.
import { METADATA_ONLY, type Client } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import type { KubeObject, Metadata } from '../kube/objects.ts';

const MOST_TRIES = 5;

/** `readAndWrite` must read anew each time. */
export async function despiteConflicts<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!hasStatus(error, 409) || tries === MOST_TRIES) throw error;
    }
  }
}

/** Patches what `change` makes of an object's metadata. Returns whether it wrote. */
export function patchMetadata(
  client: Client,
  path: string,
  change: (metadata: Metadata) => Partial<Metadata> | undefined,
): Promise<boolean> {
  return despiteConflicts(async () => {
    const object = await client.get<KubeObject>(path, METADATA_ONLY);
    const patch = object && change(object.metadata);
    if (!patch) return false;
    await client.patch(path, 'merge', { metadata: { resourceVersion: object.metadata.resourceVersion, ...patch } });
    return true;
  });
}
