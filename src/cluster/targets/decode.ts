import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import { isOurManager } from '../../kube/objects.ts';
import { canonicalHost } from '../../lib/addresses.ts';
import { bundleCertificates, type Certificate } from '../../pki/certificate.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { PresentTarget, TargetWish } from '../../plan/model/observed.ts';
import { serviceHost } from '../../settings/names.ts';
import type { Settings } from '../../settings/settings.ts';
import { ownersOf, selectorClaims } from '../managed-fields.ts';
import { matchesRegistration } from './as-specified.ts';
import { injectorOf } from './injectors.ts';
import { KINDS, targetPath, type ClientConfig, type Place, type TargetKind, type TargetObject } from './kinds.ts';
import { isRegisteredByUs } from './registrations.ts';
import { mayBlockJobs } from './self-blocking.ts';

function addressOf({ service, url }: ClientConfig): Pick<Entry, 'host' | 'port' | 'service'> | undefined {
  if (service) {
    const { namespace, name, port = 443 } = service;
    return { host: serviceHost({ service: name, namespace }), port, service: { namespace, name, port } };
  }
  const parsed = URL.parse(url ?? '');
  return parsed ? { host: canonicalHost(parsed.hostname), port: Number(parsed.port || 443) } : undefined;
}

function toEntry(
  { name, pointer, config, ...usage }: Place,
  namespace: string,
  bundles: Map<string, Certificate[]>,
): Entry[] {
  const address = config && addressOf(config);
  if (!address) return [];
  const { caBundle = '', insecureSkipTLSVerify = false } = config;
  const cas = bundles.get(caBundle) ?? bundleCertificates(Buffer.from(caBundle, 'base64'));
  bundles.set(caBundle, cas);
  const blocks = usage.scope !== undefined && mayBlockJobs(usage.scope, namespace);
  return [
    {
      name,
      pointer,
      ...address,
      ...usage,
      caBundle,
      cas,
      skipsVerification: insecureSkipTLSVerify,
      mayBlockJobs: blocks,
    },
  ];
}

/** `namespace` is where the Jobs run. */
export function entriesOf(kind: TargetKind, object: TargetObject, namespace: string): Entry[] {
  // The entries of one object mostly share a bundle.
  const bundles = new Map<string, Certificate[]>();
  return KINDS[kind].places(object).flatMap((place) => toEntry(place, namespace, bundles));
}

/** Keeps only what the plan needs: a CRD can be megabytes, and there can be hundreds. */
export function decodeTarget(wish: TargetWish, object: TargetObject, settings: Settings): PresentTarget {
  const { resourceVersion, annotations = {}, ownerReferences } = object.metadata;
  const webhookNames = object.webhooks?.map(({ name }) => name) ?? [];
  const bundleOwners = ownersOf(object.metadata, 'caBundle');
  return {
    ...wish,
    state: 'present',
    resourceVersion,
    entries: entriesOf(wish.ref.kind, object, settings.namespace),
    injectedBy: injectorOf(annotations),
    bundleWriter: bundleOwners.find((manager) => !isOurManager(manager)),
    hasOurClaim: bundleOwners.some(isOurManager),
    owners: ownerReferences,
    selectorClaims: selectorClaims(object.metadata, webhookNames),
    registeredByUs: isRegisteredByUs(object, settings),
    matchesRegistration: wish.registration !== undefined && matchesRegistration(object, wish.registration),
  };
}

export async function isUnchanged(client: Client, { ref, resourceVersion }: PresentTarget): Promise<boolean> {
  const object = await client.get<TargetObject>(targetPath(ref), METADATA_ONLY);
  return object?.metadata.resourceVersion === resourceVersion;
}
