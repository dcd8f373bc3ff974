// Helm's records of a release, which it keeps in Secrets as JSON: gzipped, and in base64 once more.
import { gunzipSync, gzipSync } from 'node:zlib';
import { bytesOf, secretPath, toBase64, type Secret } from '../../cluster/secrets/secret.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import { secretsIn } from './next-manifests.ts';
import type { HelmRelease } from './our-objects.ts';

export interface Revision {
  number: number;
  manifest: string;
  stored: Secret;
}

const jsonIn = (stored: Secret): string =>
  gunzipSync(Buffer.from(bytesOf(stored, 'release').toString(), 'base64')).toString();

function toRevision(stored: Secret): Revision[] {
  const { version, manifest = '' } = JSON.parse(jsonIn(stored)) as { version: number; manifest?: string };
  return [{ number: version, manifest, stored }];
}

/** The newest first. Empty where Helm keeps none, as under Argo CD, or keeps them elsewhere. */
export async function readHistory(client: Client, { name, namespace }: HelmRelease): Promise<Revision[]> {
  const listing = { group: 'api/v1', resource: 'secrets', namespace, labelSelector: `owner=helm,name=${name}` };
  const revisions = (await listAll(client, listing, toRevision)) ?? [];
  return revisions.sort((a, b) => b.number - a.number);
}

/** A shell may have changed the line ends. A failed rollback stores the manifest again, so the oldest is meant. */
export function revisionWith(history: Revision[], manifest: string): Revision | undefined {
  const plain = (text: string): string => text.replaceAll('\r\n', '\n').trim();
  return history.findLast((revision) => plain(revision.manifest) === plain(manifest));
}

export function listsSecret({ manifest, stored }: Revision, { metadata }: Secret): boolean {
  return secretsIn(manifest, stored.metadata.namespace ?? '').some(
    (each) => each.metadata.name === metadata.name && each.metadata.namespace === metadata.namespace,
  );
}

/**
 * Helm 3 cannot roll back to a Secret that exists and that the newest revision does not list. The other way round that
 * would be to delete the Secret, and no pod could start meanwhile. What this adds to the record holds no key.
 */
export async function listSecrets(client: Client, { stored, manifest }: Revision, secrets: Secret[]): Promise<void> {
  const listed = secrets.map(({ metadata: { name, namespace } }) =>
    JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace } }),
  );
  const record = { ...(JSON.parse(jsonIn(stored)) as object), manifest: [manifest, ...listed].join('\n---\n') };
  const release = toBase64(gzipSync(JSON.stringify(record)).toString('base64'));
  const { namespace = '', name } = stored.metadata;
  const updated: Secret = { ...stored, data: { ...stored.data, release } };
  await client.replace(secretPath({ namespace, name }), updated);
}
