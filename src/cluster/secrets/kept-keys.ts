// Private keys that someone else made and a run had to replace. They live on in the CA Secret, which no pod mounts.
import { createHash } from 'node:crypto';
import { bytesOf, toBase64, type Secret, type SecretContent } from './secret.ts';
import { layoutOf } from './serving-secret.ts';

const PREFIX = 'kept-';

const nameAfter = (text: string): string => PREFIX + createHash('sha256').update(text).digest('hex').slice(0, 12);

export const holdsKeptKeys = ({ data = {} }: Secret): boolean =>
  Object.keys(data).some((key) => key.startsWith(PREFIX));

/** Each is named after its content, so a repeated write adds nothing. The certificate goes with its key. */
export function encodeKeptKeys(serving: Secret, keys: string[]): SecretContent {
  const { data: old = {} } = serving;
  const layout = layoutOf(serving);
  const data: SecretContent['data'] = {};
  for (const key of keys) {
    const value = old[key] ?? '';
    const name = nameAfter(value);
    data[`${name}.key`] = value;
    if (key === layout.privateKey) data[`${name}.crt`] = old[layout.certificate];
  }
  return { role: 'ca', data };
}

const copyKey = (name: string): string => `${nameAfter(name)}.json`;

/** A whole Secret, for as long as it is being deleted and created anew. Without `secret`, removes that copy. */
export function encodeCopy(name: string, secret?: Secret): SecretContent {
  const { labels, annotations } = secret?.metadata ?? {};
  const copy = secret && {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, labels, annotations },
    data: secret.data,
  };
  return { role: 'ca', data: { [copyKey(name)]: copy && toBase64(JSON.stringify(copy)) } };
}

/** `live` with what it has lost since a copy was made. Undefined if there is none. */
export function restoredFromCopy(live: Secret, ca: Secret): Secret | undefined {
  const text = bytesOf(ca, copyKey(live.metadata.name)).toString();
  if (!text) return undefined;
  const { metadata, data } = JSON.parse(text) as Secret;
  const labels = { ...metadata.labels, ...live.metadata.labels };
  const annotations = { ...metadata.annotations, ...live.metadata.annotations };
  return { ...live, metadata: { ...live.metadata, labels, annotations }, data: { ...data, ...live.data } };
}
