import type { Client } from '../../kube/client.ts';
import { mayNotChangeOwners } from '../../kube/errors.ts';
import { mark, namespaced, type KubeObject } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import { MANAGED_BY } from '../helm-marks.ts';

export interface Secret extends KubeObject {
  type?: string;
  immutable?: boolean;
  data?: Record<string, string>;
}

export interface SecretRef {
  namespace: string;
  name: string;
}

export interface SecretContent {
  role: 'ca' | 'serving' | 'bundle';
  /** Base64; undefined removes a key. Keys that are not named stay. */
  data: Record<string, string | undefined>;
  labels?: Record<string, string>;
  annotations?: Record<string, string | undefined>;
}

export const FORMAT_VERSION = '1';
/** The same format, under a name that stops a runner of an earlier version: see additional-secret.ts. */
export const FENCED_VERSION = '1-additional';
export const ROLE_LABEL = mark('role');
/** `created` or `adopted`: clean-up deletes only the first. */
export const ORIGIN_LABEL = mark('origin');
export const VERSION_ANNOTATION = mark('format-version');

export const secretPath = ({ namespace, name }: SecretRef): string => namespaced(namespace, 'secrets', name);
export const secretName = ({ metadata }: Secret): string => `Secret ${metadata.namespace ?? ''}/${metadata.name}`;
export const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
export const bytesOf = (secret: Secret, key: string): Buffer => Buffer.from(secret.data?.[key] ?? '', 'base64');

export function hasOurFormat(secret: Secret): boolean {
  const version = secret.metadata.annotations?.[VERSION_ANNOTATION];
  if (version === undefined || [FORMAT_VERSION, FENCED_VERSION].includes(version)) return version !== undefined;
  throw new InputError(
    `${secretName(secret)} has format version ${JSON.stringify(version)}, and this program knows ${FORMAT_VERSION}. Use a newer webhook-certs.`,
  );
}

/** Throws if the Secret is ours in another role, in this release or another. */
export function checkRole(secret: Secret, role: 'ca' | 'serving'): void {
  const actual = secret.metadata.labels?.[ROLE_LABEL] ?? role;
  if (actual === role) return;
  const [other, setting] =
    role === 'serving' ? ['CA', 'secret.name (--secret)'] : ['serving certificate', 'secret.caName (--ca-secret)'];
  const holds = actual === 'bundle' ? 'bundle' : other;
  throw new InputError(`${secretName(secret)} holds the ${holds} of a release. Choose another name in ${setting}.`);
}

export const changesData = (existing: Secret, { data }: SecretContent): boolean =>
  Object.entries(data).some(([key, value]) => existing.data?.[key] !== value);

export async function writeSecret(
  client: Client,
  ref: SecretRef,
  existing: Secret | undefined,
  content: SecretContent,
): Promise<void> {
  const { role, data } = content;
  const annotations = { [VERSION_ANNOTATION]: FORMAT_VERSION, ...content.annotations };
  if (!existing) {
    // The user may name another manager.
    const labels = {
      [MANAGED_BY]: 'webhook-certs',
      ...content.labels,
      [ROLE_LABEL]: role,
      [ORIGIN_LABEL]: 'created',
    };
    const type = role === 'serving' ? 'kubernetes.io/tls' : 'Opaque';
    await client.create(secretPath(ref), {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...ref, labels, annotations },
      type,
      data,
    });
    return;
  }
  const { metadata } = existing;
  const updated = {
    ...existing,
    metadata: {
      ...metadata,
      labels: {
        ...metadata.labels,
        ...content.labels,
        [ORIGIN_LABEL]: metadata.labels?.[ORIGIN_LABEL] ?? 'adopted',
        [ROLE_LABEL]: role,
      },
      annotations: withoutUnset({ ...metadata.annotations, ...annotations }),
      // An owner would take the Secret with it when it goes.
      ownerReferences: undefined,
    },
    data: withoutUnset({ ...existing.data, ...data }),
  };
  try {
    await client.replace(secretPath(ref), updated);
  } catch (error) {
    if (!mayNotChangeOwners(error)) throw error;
    if (!changesData(existing, content)) throw ownedError(ref);
    // A renewal does not wait for this. The write that follows it reports the owner.
    const { ownerReferences } = metadata;
    await client.replace(secretPath(ref), { ...updated, metadata: { ...updated.metadata, ownerReferences } });
  }
}

function ownedError({ namespace, name }: SecretRef): InputError {
  return new InputError(
    `Secret ${namespace}/${name} has an owner that would take it along when it is deleted, and this cluster lets only ` +
      'those who may delete a Secret change its owners. Run: ' +
      `kubectl -n ${namespace} patch secret ${name} --type merge --patch '{"metadata":{"ownerReferences":null}}'`,
  );
}

function withoutUnset(record: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(record).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
