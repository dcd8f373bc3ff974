import type { Client } from './client.ts';
import { ApiError, hasStatus } from './errors.ts';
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
  /** Every cluster has this kind, so a 404 does not mean that there are none. */
  isBuiltIn?: boolean;
}

async function readPage(client: Client, listing: Listing, next: string): Promise<List<never> | undefined> {
  const { group, resource, namespace, labelSelector = '', metadataOnly, isLarge, isBuiltIn } = listing;
  const path = namespace === undefined ? `/${group}/${resource}` : namespaced(namespace, resource, undefined, group);
  const query = { labelSelector, limit: String(isLarge ? LARGE_PAGE_SIZE : PAGE_SIZE), continue: next };
  const page = await client.get<List<never>>(withQuery(path, query), metadataOnly ? METADATA_LIST : undefined);
  if (!page && isBuiltIn) throw new ApiError(404, `GET ${path} got 404. Check any gateway on the way.`);
  return page;
}

/** Lists page by page, and keeps only what `keep` makes of each object. Undefined when we may not list them. */
export async function listAll<R>(
  client: Client,
  listing: Listing,
  keep: (object: never) => R[],
): Promise<R[] | undefined> {
  const kept: R[] = [];
  let next = '';
  try {
    do {
      const page = await readPage(client, listing, next);
      kept.push(...(page?.items ?? []).flatMap(keep));
      next = page?.metadata?.continue ?? '';
    } while (next);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
  return kept;
}
