import type { Client } from './client.ts';
import { hasStatus } from './errors.ts';
import { namespaced, withQuery, type List } from './objects.ts';

const PAGE_SIZE = 100;
/** A page is in memory whole, several times over. */
const LARGE_PAGE_SIZE = 10;

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

export interface Listing {
  /** Such as `apis/batch/v1`. */
  group: string;
  resource: string;
  /** Unset lists every namespace, or a cluster-wide kind. */
  namespace?: string;
  labelSelector?: string;
  metadataOnly?: boolean;
  /** Its objects can be megabytes. */
  isLarge?: boolean;
}

/** Lists page by page, and keeps only what `keep` makes of each object. Undefined when we may not list them. */
export async function listAll<R>(
  client: Client,
  listing: Listing,
  keep: (object: never) => R[],
): Promise<R[] | undefined> {
  const { group, resource, namespace, labelSelector = '', metadataOnly, isLarge } = listing;
  const path = namespace === undefined ? `/${group}/${resource}` : namespaced(namespace, resource, undefined, group);
  const kept: R[] = [];
  let next = '';
  try {
    do {
      const query = { labelSelector, limit: String(isLarge ? LARGE_PAGE_SIZE : PAGE_SIZE), continue: next };
      const page = await client.get<List<never>>(withQuery(path, query), metadataOnly ? METADATA_LIST : undefined);
      kept.push(...(page?.items ?? []).flatMap(keep));
      next = page?.metadata?.continue ?? '';
    } while (next);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
  return kept;
}
