// A serving Secret that the user's manifests render, and that `leave` puts in the place of ours.
import { toPem, type Certificate } from '../../pki/certificate.ts';
import { KEY_ROLES, type SecretKeys } from '../../settings/settings.ts';
import { toBase64, type Secret, type SecretContent } from './secret.ts';
import { layoutOf } from './serving-secret.ts';

type Manifest = Secret & { stringData?: Record<string, unknown> };

/** As the API server would store it. */
export function fromManifest({ stringData, ...secret }: Manifest, namespace: string): Secret {
  const encoded = Object.entries(stringData ?? {}).map(([key, text]) => [key, toBase64(String(text))] as const);
  const metadata = { ...secret.metadata, namespace: secret.metadata.namespace ?? namespace };
  return { ...secret, metadata, data: { ...secret.data, ...Object.fromEntries(encoded) } };
}

/** Under its own keys, and under `keys`, which the running pods read. `cas` stand in for a ca.crt that it lacks. */
export function encodeRendered(rendered: Secret, keys: SecretKeys, cas: Certificate[]): SecretContent {
  const layout = layoutOf(rendered);
  const data = { ...rendered.data };
  for (const role of KEY_ROLES)
    for (const key of keys[role]) data[key] ??= rendered.data?.[layout[role]] ?? toBase64(toPem(cas));
  return { role: 'serving', data };
}

/** Nothing that the live Secret holds under other keys is lost. */
export function mergedData(live: Secret, rendered: Secret): Pick<Secret, 'data'> {
  return { data: { ...live.data, ...rendered.data } };
}
