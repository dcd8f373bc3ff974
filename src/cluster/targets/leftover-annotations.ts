// `convert` removes cert-manager's annotations from the targets that it sees. Others, such as a CRD in `crds/`, keep
// theirs. One that names what we have replaced injects nothing, and so is no reason to keep our hands off.
import type { Client } from '../../kube/client.ts';
import { perCertificate, type Settings } from '../../settings/settings.ts';
import { hasCertManagerApi, isCertificateGone } from '../secrets/cert-manager.ts';
import { FROM_CERTIFICATE, FROM_SECRET } from './injectors.ts';
import type { TargetObject } from './kinds.ts';

async function isLeftover(client: Client, key: string, value: string, settings: Settings): Promise<boolean> {
  if (key !== FROM_CERTIFICATE && key !== FROM_SECRET) return false;
  const [namespace = '', name = ''] = value.split('/');
  if (namespace === settings.namespace) {
    const namesSecret = key === FROM_SECRET;
    // cert-manager injects only from a Secret with one of its annotations, and we take those off ours.
    if (namesSecret && perCertificate(settings).some(({ secret }) => secret === name)) return true;
    if (!namesSecret && settings.replacedCertificates.includes(name)) return isCertificateGone(client, namespace, name);
  }
  // Some charts write another namespace than the one that they are installed in, or name the CA's Secret.
  return !(await hasCertManagerApi(client));
}

/** The object as if those annotations were gone. It is for reading only. */
export async function withoutLeftovers(
  client: Client,
  object: TargetObject,
  settings: Settings,
): Promise<TargetObject> {
  if (settings.replacedCertificates.length === 0) return object;
  const annotations: Record<string, string> = {};
  for (const [key, value] of Object.entries(object.metadata.annotations ?? {}))
    if (!(await isLeftover(client, key, value, settings))) annotations[key] = value;
  return { ...object, metadata: { ...object.metadata, annotations } };
}
