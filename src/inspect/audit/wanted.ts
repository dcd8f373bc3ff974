// The entries that a command line means.
import { findEntries, type EntryListing, type Keep } from '../../cluster/route/entries.ts';
import { TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { unlessForbidden } from '../../kube/errors.ts';
import { InputError } from '../../lib/errors.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import { managementOf, type Management } from './manager.ts';

export interface Selection {
  /** Those of targets or entries. With none it covers the cluster. */
  names: string[];
  /** Keeps the entries that call a Service there. */
  namespace?: string;
}

/** A connection or a login that fails is one error, not a finding for each kind. */
function checkReachable({ unread }: EntryListing<unknown>): void {
  const failures = [...unread.values()].filter(({ reason }) => reason === 'Unreachable');
  if (failures.length === TARGET_KINDS.length) throw new Error(failures[0]?.fix);
}

/** A mistyped namespace has no entries, and must not pass for a healthy one. */
async function checkExists(client: Client, namespace: string): Promise<void> {
  const isMissing = await client
    .get(`/api/v1/namespaces/${encodeURIComponent(namespace)}`, METADATA_ONLY)
    .then((found) => !found, unlessForbidden);
  if (isMissing) throw new InputError(`Namespace ${JSON.stringify(namespace)} does not exist. Check --namespace.`);
}

/** A name is a target's, or else an entry's, as the API server's errors give it. Only that needs the right to list. */
export async function findWanted(
  client: Client,
  { names, namespace }: Selection,
): Promise<EntryListing<TargetEntry & Management>> {
  const isNamed = ({ name, target }: TargetEntry): boolean =>
    names.length === 0 || names.includes(target.name) || names.includes(name);
  const keep: Keep<TargetEntry & Management> = (entry, metadata) =>
    isNamed(entry) && (namespace === undefined || entry.service?.namespace === namespace)
      ? [{ ...entry, ...managementOf(entry, metadata) }]
      : [];
  const byTarget = await findEntries(client, keep, names);
  checkReachable(byTarget);
  if (namespace && byTarget.entries.length === 0) await checkExists(client, namespace);
  const others = names.filter((name) => !byTarget.targetNames.has(name));
  if (others.length === 0 || byTarget.unread.size > 0) return byTarget;

  const all = await findEntries(client, keep);
  const missing = others.filter((name) => !all.entries.some((entry) => entry.name === name));
  if (missing.length === 0) return all;
  throw new InputError(
    `No webhook, configuration, CRD or APIService is named ${missing.map((name) => JSON.stringify(name)).join(' or ')}. ` +
      'Run audit without a name to see all.',
  );
}
