// The state of the cert-manager Certificate from which a caBundle is injected.
import { asResult } from '../../cluster/route/called-services.ts';
import { FROM_CERTIFICATE } from '../../cluster/targets/injectors.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError, unlessRefused } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import { onceEach } from '../../lib/once-each.ts';
import type { Management } from './manager.ts';

export interface CertificateState {
  namespace: string;
  name: string;
  /** `notInstalled`: the cluster does not have cert-manager's API. */
  is: 'ready' | 'notReady' | 'missing' | 'notInstalled' | 'unread';
  /** Why it is not ready, or why it could not be read. */
  why?: string;
  secret?: string;
  dnsNames?: string[];
  /** The end of the certificate that it has put into the Secret. */
  notAfter?: number;
  renewalTime?: number;
  revision?: number;
}

interface CertificateObject extends KubeObject {
  spec?: { secretName?: string; dnsNames?: string[] };
  status?: {
    notAfter?: string;
    renewalTime?: string;
    revision?: number;
    conditions?: { type: string; status: string; message?: string }[];
  };
}

export interface CertificateReader {
  /** The one that the target's annotation names, if it names one. */
  injectedInto(entry: Management): Promise<CertificateState | undefined>;
  allIn(namespace: string): Promise<CertificateState[]>;
}

const API = 'apis/cert-manager.io/v1';

function stateOf({ metadata: { namespace = '', name }, spec = {}, status = {} }: CertificateObject): CertificateState {
  const condition = status.conditions?.find(({ type }) => type === 'Ready');
  return {
    namespace,
    name,
    is: condition?.status === 'True' ? 'ready' : 'notReady',
    why: condition?.message ?? 'cert-manager has not looked at it',
    secret: spec.secretName,
    dnsNames: spec.dnsNames,
    notAfter: status.notAfter ? Date.parse(status.notAfter) : undefined,
    renewalTime: status.renewalTime ? Date.parse(status.renewalTime) : undefined,
    revision: status.revision,
  };
}

/** It reads each once. */
export function certificateReader(client: Client): CertificateReader {
  // Anyone may ask which APIs exist.
  const isInstalled = onceEach(String, async () => (await client.get(`/${API}`).catch(asResult)) !== undefined);
  const read = onceEach(String, async (source: string): Promise<CertificateState> => {
    const [namespace = '', name = ''] = source.split('/');
    if (!(await isInstalled())) return { namespace, name, is: 'notInstalled' };
    const object = await client
      .get<CertificateObject>(namespaced(namespace, 'certificates', name, API))
      .catch(asResult);
    if (object instanceof ApiError) return { namespace, name, is: 'unread', why: object.message };
    return object?.metadata ? stateOf(object) : { namespace, name, is: 'missing' };
  });
  return {
    injectedInto: async ({ manager, injection }) =>
      manager === 'cert-manager' && injection?.annotation === FROM_CERTIFICATE ? read(injection.source) : undefined,
    allIn: onceEach(String, async (namespace: string) => {
      const listing = { group: API, resource: 'certificates', namespace };
      const keep = (object: CertificateObject): CertificateState[] => [stateOf(object)];
      return (await listAll(client, listing, keep).catch(unlessRefused)) ?? [];
    }),
  };
}
