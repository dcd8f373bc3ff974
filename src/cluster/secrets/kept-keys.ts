// Private keys that someone else made and a run had to replace. They live on in the CA Secret, which no pod mounts.
import { createHash } from 'node:crypto';
import type { Secret, SecretContent } from './secret.ts';
import { layoutOf } from './serving-secret.ts';

const PREFIX = 'kept-';

export const holdsKeptKeys = ({ data = {} }: Secret): boolean =>
  Object.keys(data).some((key) => key.startsWith(PREFIX));

/** Each is named after its content, so a repeated write adds nothing. The certificate goes with its key. */
export function encodeKeptKeys(serving: Secret, keys: string[]): SecretContent {
  const { data: old = {} } = serving;
  const layout = layoutOf(serving);
  const data: SecretContent['data'] = {};
  for (const key of keys) {
    const value = old[key] ?? '';
    const name = PREFIX + createHash('sha256').update(value).digest('hex').slice(0, 12);
    data[`${name}.key`] = value;
    if (key === layout.privateKey) data[`${name}.crt`] = old[layout.certificate];
  }
  return { role: 'ca', data };
}
