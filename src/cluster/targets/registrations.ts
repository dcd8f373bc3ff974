import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { isRecord, mark, namespaced } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import type { Owner, Registration, Target } from '../../plan/model/observed.ts';
import type { Settings } from '../../settings/settings.ts';
import { DIGEST_ANNOTATION, digestOf } from './as-specified.ts';
import { KINDS, TARGET_KINDS, targetPath, type TargetKind, type TargetObject } from './kinds.ts';

export type Registrations = Record<'local' | 'remote', { kind: TargetKind; registration: Registration }[]>;

const OWNER_ANNOTATION = mark('registered-for');
const ownerOf = ({ namespace, secret }: Settings): string => `${namespace}/${secret}`;

export const registrationsPath = (namespace: string, name: string): string => namespaced(namespace, 'configmaps', name);

function parseList(text: string): Registrations['local'] {
  return (JSON.parse(text) as unknown[]).map((item) => {
    if (
      !isRecord(item) ||
      !isRecord(item.metadata) ||
      typeof item.metadata.name !== 'string' ||
      !Array.isArray(item.webhooks)
    )
      throw new Error();
    const kind = TARGET_KINDS.find((each) => KINDS[each].isRegistrable && KINDS[each].kind === item.kind);
    if (!kind) throw new Error();
    return { kind, registration: item as unknown as Registration };
  });
}

/** The chart's owner is an empty ValidatingWebhookConfiguration: only a cluster-wide object can own another. */
async function readOwner(client: Client, name: string): Promise<Pick<Registration, 'owner' | 'missingOwner'>> {
  const { apiVersion, kind } = KINDS.validating;
  try {
    const { uid, deletionTimestamp } =
      (await client.get<TargetObject>(targetPath({ kind: 'validating', name })))?.metadata ?? {};
    return uid && !deletionTimestamp ? { owner: { apiVersion, kind, name, uid } } : { missingOwner: name };
  } catch (error) {
    // The user's own ServiceAccount may have been set up without this right.
    if (hasStatus(error, 403)) return {};
    throw error;
  }
}

export const isOurOwner = ({ kind, name }: Owner): boolean => kind === KINDS.validating.kind && name.endsWith('-owner');

export async function readRegistrations(
  client: Client,
  namespace: string,
  name: string,
): Promise<Registrations | undefined> {
  const configMap = await client.get<{ data?: Record<string, string> }>(registrationsPath(namespace, name));
  const read = (key: string): Registrations['local'] => {
    try {
      return parseList(configMap?.data?.[key] ?? '');
    } catch {
      throw new InputError(
        `ConfigMap ${namespace}/${name}, key ${key}, must be a JSON list of webhook configurations, each with kind, metadata.name and webhooks.`,
      );
    }
  };
  if (!configMap) return undefined;
  const [local, remote] = [read('local.json'), read('remote.json')];
  const owned = configMap.data?.owner && local.length > 0 ? await readOwner(client, configMap.data.owner) : {};
  return { local: local.map((each) => ({ ...each, registration: { ...each.registration, ...owned } })), remote };
}

export function isRegisteredByUs({ metadata }: TargetObject, settings: Settings): boolean {
  return metadata.annotations?.[OWNER_ANNOTATION] === ownerOf(settings);
}

/** The configuration and its bundle arrive in one write, so it is never without one. */
export async function register(
  client: Client,
  wish: { target: Target; registration: Registration; caBundles: string[] },
  settings: Settings,
): Promise<void> {
  const { target, registration, caBundles } = wish;
  const path = targetPath(target.ref);
  const webhooks = registration.webhooks.map((hook, index) => ({
    ...hook,
    clientConfig: { ...(hook.clientConfig as object), caBundle: caBundles[index] },
  }));
  const { name, labels } = registration.metadata;
  const annotations = {
    ...registration.metadata.annotations,
    [OWNER_ANNOTATION]: ownerOf(settings),
    [DIGEST_ANNOTATION]: digestOf(registration),
  };
  const others = target.state === 'present' ? (target.owners ?? []).filter((each) => !isOurOwner(each)) : [];
  // Without blockOwnerDeletion, which would take a right on the owner.
  const ownerReferences = registration.owner && [...others, registration.owner];
  if (target.state !== 'present') {
    const { kind } = target.ref;
    await client.create(path, {
      apiVersion: KINDS[kind].apiVersion,
      kind: KINDS[kind].kind,
      metadata: { name, labels, annotations, ownerReferences },
      webhooks,
    });
    return;
  }
  // A merge patch replaces the list whole, and leaves other people's labels alone.
  await client.patch(path, 'merge', {
    metadata: { resourceVersion: target.resourceVersion, labels, annotations, ownerReferences },
    webhooks,
  });
}
