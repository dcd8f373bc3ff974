// Finds the entries of a cluster's targets, whoever manages them.
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import type { Metadata } from '../../kube/objects.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import { entriesOf } from '../targets/decode.ts';
import { KINDS, TARGET_KINDS, targetPath, type TargetKind, type TargetObject } from '../targets/kinds.ts';
import { asResult } from './called-services.ts';

/** What to keep of an entry. The target itself is let go at once, since a CRD can be megabytes. */
export type Keep<E> = (entry: TargetEntry, metadata: Metadata) => E[];

export interface EntryListing<E> {
  entries: E[];
  /** The names of the targets that were read. Some have no entry. */
  targetNames: Set<string>;
  /** The kinds that could not be read, and why. */
  unread: Map<TargetKind, Finding>;
}

function whyUnread(kind: TargetKind, verb: string, error?: ApiError): Finding {
  const { resource } = KINDS[kind];
  if (error && error.status !== 403)
    return { level: 'unknown', reason: 'Unreachable', message: `the ${resource} cannot be read`, fix: error.message };
  const fix = `Grant "${verb}" on ${resource} in a ClusterRole.`;
  return { level: 'unknown', reason: 'Forbidden', message: `you may not ${verb} ${resource}`, fix };
}

/** With `names` it gets just those targets, which needs no right to list. */
export async function findEntries<E>(
  client: Client,
  keep: Keep<E>,
  names: string[] = [],
  kinds = TARGET_KINDS,
): Promise<EntryListing<E>> {
  const targetNames = new Set<string>();
  const unread = new Map<TargetKind, Finding>();

  function decode(kind: TargetKind, object: TargetObject): E[] {
    const target = { kind, name: object.metadata.name };
    targetNames.add(target.name);
    return entriesOf(kind, object, '').flatMap((entry) => keep({ ...entry, target }, object.metadata));
  }

  async function list(kind: TargetKind): Promise<E[]> {
    const { apiVersion, resource, isLarge } = KINDS[kind];
    const listing = { group: `apis/${apiVersion}`, resource, isLarge, isBuiltIn: true };
    const listed = await listAll(client, listing, (object: TargetObject) => decode(kind, object)).catch(asResult);
    if (Array.isArray(listed)) return listed;
    unread.set(kind, whyUnread(kind, 'list', listed));
    return [];
  }

  async function get(kind: TargetKind): Promise<E[]> {
    const entries: E[] = [];
    for (const name of names) {
      const object = await client.get<TargetObject>(targetPath({ kind, name })).catch(asResult);
      if (object instanceof ApiError) unread.set(kind, whyUnread(kind, 'get', object));
      else if (object) entries.push(...decode(kind, object));
    }
    return entries;
  }

  const byKind = await Promise.all(kinds.map(names.length > 0 ? get : list));
  return { entries: byKind.flat(), targetNames, unread };
}
