import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import { secretName, type Secret } from './secret.ts';

const CERTIFICATE_ANNOTATION = 'cert-manager.io/certificate-name';
const API = 'apis/cert-manager.io/v1';

/** Anyone may ask which APIs exist. If that fails too, it may. */
export async function hasCertManagerApi(client: Client): Promise<boolean> {
  return Boolean(await client.get(`/${API}`).catch(() => true));
}

async function lookUp(client: Client, namespace: string, name: string): Promise<'live' | 'gone' | 'forbidden'> {
  try {
    return (await client.get(namespaced(namespace, 'certificates', name, API))) ? 'live' : 'gone';
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return (await hasCertManagerApi(client)) ? 'forbidden' : 'gone';
  }
}

export async function isCertificateGone(client: Client, namespace: string, name: string): Promise<boolean> {
  return (await lookUp(client, namespace, name)) === 'gone';
}

/** What to remove, if cert-manager may still write to the Secret. Its annotations outlive the Certificate. */
export async function certManagerClaim(client: Client, secret: Secret): Promise<string | undefined> {
  const { annotations, namespace = '', name } = secret.metadata;
  const certificate = annotations?.[CERTIFICATE_ANNOTATION];
  const state = certificate ? await lookUp(client, namespace, certificate) : 'gone';
  if (!certificate || state === 'gone') return undefined;
  if (state === 'live')
    return `cert-manager still manages ${secretName(secret)}. Delete Certificate ${certificate}; or keep it, and set issuer.type to "provided" (--provided).`;
  return (
    `cert-manager may still manage ${secretName(secret)}, and we may not read its Certificate. Delete Certificate ${certificate}, then ` +
    `set secret.certManagerCertificate to that name, or run: kubectl -n ${namespace} annotate secret ${name} ${CERTIFICATE_ANNOTATION}-`
  );
}
