// Makes a Secret and the bundles the next keeper's, so that Helm's next command needs no flag and meets no conflict.
import { despiteConflicts, patchMetadata } from '../../cluster/conflicts.ts';
import { MANAGED_BY, marksOfRelease, RESOURCE_POLICY, type HelmRelease } from '../../cluster/helm-marks.ts';
import { withoutSecretClaims } from '../../cluster/managed-fields.ts';
import { encodeCopy, restoredFromCopy } from '../../cluster/secrets/kept-keys.ts';
import { secretPath, writeSecret, type Secret } from '../../cluster/secrets/secret.ts';
import { dropBundleClaims } from '../../cluster/targets/claims.ts';
import { isOurManager, mark, type Metadata } from '../../kube/objects.ts';
import { ownedTargets } from '../../plan/targets/ownership.ts';
import { FOR_HAND_OVER, observe } from '../observe.ts';
import { caRef, servingRef, type Release } from '../release.ts';
import { isHook } from './next-manifests.ts';

function withoutOurMarks(marks: Record<string, string> = {}): Record<string, string> {
  const isOurs = ([key, value]: [string, string]): boolean =>
    key.startsWith(mark('')) || (key === MANAGED_BY && value === 'webhook-certs');
  return Object.fromEntries(Object.entries(marks).filter((each) => !isOurs(each)));
}

/** A Secret that the next manifest does not list stays marked "keep", since the newest may list it. */
function nextMetadata(live: Metadata, listed: Secret | undefined, helm: HelmRelease): Metadata {
  const [labels, annotations] = [withoutOurMarks(live.labels), withoutOurMarks(live.annotations)];
  if (!listed) return { ...live, labels, annotations };
  const marks = marksOfRelease(helm);
  const policy = listed.metadata.annotations?.[RESOURCE_POLICY];
  const others = Object.entries(annotations).filter(([key]) => key !== RESOURCE_POLICY);
  return {
    ...live,
    labels: { ...labels, ...marks.labels },
    annotations: { ...Object.fromEntries(others), ...(policy && { [RESOURCE_POLICY]: policy }), ...marks.annotations },
  };
}

async function storeCopy({ client, settings }: Release, secret?: Secret): Promise<void> {
  const ca = await client.get<Secret>(secretPath(caRef(settings)));
  await writeSecret(client, caRef(settings), ca, encodeCopy(settings.secret, secret));
}

async function rewriteSecret(release: Release, listed: Secret | undefined, helm: HelmRelease): Promise<void> {
  const { client, settings } = release;
  const ref = servingRef(settings);
  const [found, ca] = [
    await client.get<Secret>(secretPath(ref)),
    await client.get<Secret>(secretPath(caRef(settings))),
  ];
  if (!found) throw new Error(`Secret ${ref.namespace}/${ref.name} was deleted meanwhile. Run this again.`);
  const restored = ca && restoredFromCopy(found, ca);
  const live = restored ?? found;
  const metadata = nextMetadata(live.metadata, listed, helm);
  const type = listed?.type ?? live.type;
  if (type === live.type) {
    await client.replace(secretPath(ref), { ...live, metadata });
  } else {
    // Kubernetes cannot change a Secret's type. Running pods keep their files, and the copy outlasts a kill.
    await storeCopy(release, live);
    await client.delete(secretPath(ref), metadata.resourceVersion);
    const { labels, annotations } = metadata;
    await client.create(secretPath(ref), { ...live, type, metadata: { ...ref, labels, annotations } });
  }
  if (restored ?? type !== live.type) await storeCopy(release);
}

/** `rendered` is the Secret in the next manifests, if they have it. */
export async function handOverSecret(release: Release, rendered: Secret | undefined, helm: HelmRelease): Promise<void> {
  const listed = rendered && !isHook(rendered) ? rendered : undefined;
  await despiteConflicts(() => rewriteSecret(release, listed, helm));
  await patchMetadata(release.client, secretPath(servingRef(release.settings)), withoutSecretClaims);
}

/** A run has done so already, unless there was no certificate to move to. */
export async function handOverBundles(release: Release): Promise<void> {
  const { observed } = await observe(release, FOR_HAND_OVER);
  for (const { target } of ownedTargets(observed, release.settings))
    if (target.hasOurClaim && !target.ref.cluster)
      await dropBundleClaims(release.client, target.ref, target.entries, isOurManager);
}
