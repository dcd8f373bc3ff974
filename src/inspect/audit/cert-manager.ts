// The state of the cert-manager Certificate from which a caBundle is injected.
import { asResult } from '../../cluster/route/called-services.ts';
import { FROM_CERTIFICATE } from '../../cluster/targets/injectors.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import type { Management } from './manager.ts';

export interface CertificateState {
  /** `notInstalled`: the cluster does not have cert-manager's API. */
  is: 'ready' | 'notReady' | 'missing' | 'notInstalled' | 'unread';
  /** Why it is not ready, or why it could not be read. */
  why?: string;
}

interface CertificateObject {
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

const API = 'apis/cert-manager.io/v1';

/** Its `namespace/name`. */
export function certificateOf({ manager, injection }: Management): string | undefined {
  const namesOne = manager === 'cert-manager' && injection?.annotation === FROM_CERTIFICATE;
  return namesOne ? injection.source : undefined;
}

async function readState(client: Client, certificate: string): Promise<CertificateState> {
  const [namespace = '', name] = certificate.split('/');
  const object = await client.get<CertificateObject>(namespaced(namespace, 'certificates', name, API)).catch(asResult);
  if (!object) return { is: 'missing' };
  if (object instanceof ApiError) return { is: 'unread', why: object.message };
  const condition = object.status?.conditions?.find(({ type }) => type === 'Ready');
  if (condition?.status === 'True') return { is: 'ready' };
  return { is: 'notReady', why: condition?.message ?? 'cert-manager has not looked at it' };
}

export async function readCertificateStates(
  client: Client,
  certificates: string[],
): Promise<Map<string, CertificateState>> {
  const states = new Map<string, CertificateState>();
  // Anyone may ask which APIs exist.
  const isInstalled = certificates.length > 0 && (await client.get(`/${API}`).catch(asResult)) !== undefined;
  for (const certificate of new Set(certificates))
    states.set(certificate, isInstalled ? await readState(client, certificate) : { is: 'notInstalled' });
  return states;
}
