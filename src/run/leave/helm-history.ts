// Helm's records of a release, which it keeps in Secrets as JSON: gzipped, and in base64 once more. Whoever may write
// Secrets in that namespace may have written them.
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { despiteConflicts } from '../../cluster/conflicts.ts';
import type { HelmRelease } from '../../cluster/helm-marks.ts';
import {
  bytesOf,
  secretName,
  secretPath,
  toBase64,
  type Secret,
  type SecretRef,
} from '../../cluster/secrets/secret.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import { InputError } from '../../lib/errors.ts';
import { isHook, readObjects, type Rendered } from './next-manifests.ts';

export interface Revision {
  number: number;
  stored: SecretRef;
  /** With its hooks. */
  readObjects(): Rendered[];
}

const MOST_MEBIBYTES = 64;

const RECORD = v.looseObject({
  version: v.number(),
  manifest: v.optional(v.string(), ''),
  hooks: v.nullish(v.array(v.looseObject({ manifest: v.optional(v.string(), '') })), []),
});

function recordIn(stored: Secret): v.InferOutput<typeof RECORD> {
  try {
    const zipped = Buffer.from(bytesOf(stored, 'release').toString(), 'base64');
    return v.parse(RECORD, JSON.parse(gunzipSync(zipped, { maxOutputLength: MOST_MEBIBYTES * 2 ** 20 }).toString()));
  } catch {
    throw new InputError(
      `${secretName(stored)} is no record of Helm's, or is over ${MOST_MEBIBYTES} MiB. Delete it, unless "helm history" needs it.`,
    );
  }
}

/** It stays zipped until it is needed. */
function toRevision(stored: Secret): Revision[] {
  const { namespace = '', name } = stored.metadata;
  const number = recordIn(stored).version;
  const read = (): Rendered[] => {
    const { manifest, hooks } = recordIn(stored);
    const text = [manifest, ...hooks.map((hook) => hook.manifest)].join('\n---\n');
    return readObjects(Buffer.from(text), `revision ${number}`);
  };
  return [{ number, stored: { namespace, name }, readObjects: read }];
}

/** The newest first. Empty where Helm keeps none, as under Argo CD, or keeps them elsewhere. */
export async function readHistory(client: Client, { name, namespace }: HelmRelease): Promise<Revision[]> {
  const listing = { group: 'api/v1', resource: 'secrets', namespace, labelSelector: `owner=helm,name=${name}` };
  const revisions = (await listAll(client, listing, toRevision)) ?? [];
  return revisions.sort((a, b) => b.number - a.number);
}

export function revisionNumbered(history: Revision[], number: number, { name, namespace }: HelmRelease): Revision {
  const revision = history.find((each) => each.number === number);
  if (revision) return revision;
  const numbers = history.map((each) => each.number).reverse();
  throw new InputError(
    numbers.length > 0
      ? `Helm has no revision ${number} of ${name}, but ${numbers.join(', ')}.`
      : `Namespace ${namespace} has no record of a Helm release ${name} that you may list. Check the name and -n, or pipe the manifests in.`,
  );
}

/** By the objects, since an editor or a shell changes the text. A rollback stores them again, so the oldest is meant. */
export function revisionWith(history: Revision[], objects: Rendered[]): Revision | undefined {
  const idOf = ({ kind, metadata: { namespace = '', name } }: Rendered): string => `${kind} ${namespace} ${name}`;
  const byId = (all: Rendered[]): Map<string, Rendered> =>
    new Map(all.filter((each) => !isHook(each)).map((each) => [idOf(each), each]));
  const wanted = byId(objects);
  return history.findLast((revision) => isDeepStrictEqual(byId(revision.readObjects()), wanted));
}

export function unlistedSecrets(revision: Revision, secrets: SecretRef[]): SecretRef[] {
  const listed = revision.readObjects().filter((each) => each.kind === 'Secret' && !isHook(each));
  return secrets.filter(
    ({ namespace, name }) =>
      !listed.some(
        ({ metadata }) => metadata.name === name && (metadata.namespace ?? revision.stored.namespace) === namespace,
      ),
  );
}

/**
 * Before 4.2, Helm cannot roll back to a Secret that exists and that the newest revision does not list. The other way
 * round that would be to delete the Secret, and no pod could start meanwhile. What this adds to the record holds no key.
 */
export function listSecrets(client: Client, { stored: ref }: Revision, secrets: SecretRef[]): Promise<void> {
  const listed = secrets.map((metadata) => JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata }));
  return despiteConflicts(async () => {
    const stored = await client.get<Secret>(secretPath(ref));
    if (!stored) throw new Error(`Secret ${ref.namespace}/${ref.name} was deleted meanwhile. Run this again.`);
    const record = recordIn(stored);
    const json = JSON.stringify({ ...record, manifest: [record.manifest, ...listed].join('\n---\n') });
    const updated: Secret = {
      ...stored,
      data: { ...stored.data, release: toBase64(gzipSync(json).toString('base64')) },
    };
    await client.replace(secretPath(ref), updated);
  });
}
