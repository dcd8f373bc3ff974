// Reads what `list` shows: many objects with few requests, and never a Secret.
import { entriesOf } from '../../cluster/targets/decode.ts';
import { KINDS, TARGET_KINDS, targetPath, type TargetObject } from '../../cluster/targets/kinds.ts';
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { listAll, type Listing } from '../../kube/list.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Entry } from '../../plan/model/entry.ts';
import { targetName } from '../../settings/names.ts';
import { OUR_COMPONENTS } from '../../settings/release/runners.ts';
import type { TargetRef } from '../../settings/settings.ts';

export type Read<T> = T | 'absent' | 'forbidden';

/** Up to this many objects are read one by one, which takes only the right to get them. */
const FEW = 5;
const AT_ONCE = 8;

interface Wish<T> {
  /** By key, the path of each object. */
  paths: Map<string, string>;
  /** Unset for a kind that is too large to list. */
  listing?: Listing;
  keyOf(object: KubeObject): string;
  keep(object: never): T;
}

/** Lists where that pays and is allowed, and gets whatever the list did not hold. */
async function readMany<T>(client: Client, wish: Wish<T>): Promise<Map<string, Read<T>>> {
  const { paths, listing } = wish;
  const keepWanted = (object: never): [string, T][] =>
    paths.has(wish.keyOf(object)) ? [[wish.keyOf(object), wish.keep(object)]] : [];
  const listed = listing && paths.size > FEW ? await listAll(client, listing, keepWanted) : [];
  const read = new Map<string, Read<T>>(listed);
  const get = async (path: string): Promise<Read<T>> => {
    try {
      const object = await client.get<unknown>(path, listing?.metadataOnly ? METADATA_ONLY : undefined);
      return object ? wish.keep(object as never) : 'absent';
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return 'forbidden';
    }
  };
  const inTurn = takingTurns(AT_ONCE);
  const missing = [...paths].filter(([key]) => !read.has(key));
  await Promise.all(missing.map(async ([key, path]) => read.set(key, await inTurn(() => get(path)))));
  return read;
}

export interface AccountRef {
  namespace?: string;
  name: string;
}

export const accountKey = ({ namespace = '', name }: AccountRef): string => `${namespace}/${name}`;

/** The annotations of these ServiceAccounts, by `accountKey`. */
export function readAccounts(
  client: Client,
  accounts: AccountRef[],
  namespace?: string,
): Promise<Map<string, Read<Record<string, string>>>> {
  const pathOf = (account: AccountRef): string => namespaced(account.namespace ?? '', 'serviceaccounts', account.name);
  return readMany(client, {
    paths: new Map(accounts.map((account) => [accountKey(account), pathOf(account)])),
    listing: {
      group: 'api/v1',
      resource: 'serviceaccounts',
      namespace,
      labelSelector: OUR_COMPONENTS,
      metadataOnly: true,
    },
    keyOf: ({ metadata }) => accountKey(metadata),
    keep: ({ metadata }: KubeObject) => metadata.annotations ?? {},
  });
}

/** The entries of these targets, by `targetName`. */
export async function readTargets(client: Client, targets: TargetRef[]): Promise<Map<string, Read<Entry[]>>> {
  const byKind = TARGET_KINDS.map((kind) => {
    const { apiVersion, resource, isLarge } = KINDS[kind];
    return readMany(client, {
      paths: new Map(targets.filter((ref) => ref.kind === kind).map((ref) => [targetName(ref), targetPath(ref)])),
      listing: isLarge ? undefined : { group: `apis/${apiVersion}`, resource },
      keyOf: ({ metadata: { name } }) => targetName({ kind, name }),
      keep: (object: TargetObject) => entriesOf(kind, object, ''),
    });
  });
  return new Map((await Promise.all(byKind)).flatMap((read) => [...read]));
}
