// Keeps the serving Secret ready for Helm to take: it has the release's marks, and none of its keys is ours.
import {
  helmReleaseOf,
  MANAGED_BY,
  marksOfRelease,
  RESOURCE_POLICY,
  type HelmRelease,
} from '../../cluster/helm-marks.ts';
import { withoutSecretClaims } from '../../cluster/managed-fields.ts';
import { patchMetadata } from '../../cluster/conflicts.ts';
import { FROM_HELM_ANNOTATION } from '../../cluster/secrets/from-helm.ts';
import { FORMAT_VERSION, secretPath, VERSION_ANNOTATION, type Secret } from '../../cluster/secrets/secret.ts';
import { helmsPartIn } from '../../cluster/secrets/serving-secret.ts';
import { METADATA_ONLY } from '../../kube/client.ts';
import { hasStatus, unlessForbidden } from '../../kube/errors.ts';
import { namespaced, type KubeObject, type Metadata } from '../../kube/objects.ts';
import { standsBackSince } from '../../plan/optional/helm-takes-over.ts';
import { assess } from '../../plan/situation.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Snapshot } from '../observe.ts';
import { servingRef, type Release } from '../release.ts';

/** From a live object, since `convert` cannot know it. We may read an account of ours, and else the Service. */
async function readHelmRelease({ client, settings }: Release): Promise<HelmRelease | undefined> {
  const { namespace, summaryAccount, service, role } = settings;
  // Helm has made neither before the first pre hook.
  if (!summaryAccount || role.precedesHelm) return undefined;
  const read = (resource: string, name: string): Promise<KubeObject | undefined> =>
    client.get<KubeObject>(namespaced(namespace, resource, name), METADATA_ONLY);
  const account = await read('serviceaccounts', summaryAccount).catch(unlessForbidden);
  const object = account ?? (service ? await read('services', service).catch(unlessForbidden) : undefined);
  return object && helmReleaseOf(object.metadata);
}

/** It belongs to no release, and to no other tool. */
function isFree(metadata: Metadata, { secretMetadata }: Settings): boolean {
  const { labels = {}, annotations = {}, ownerReferences = [] } = metadata;
  const managers = [secretMetadata.labels[MANAGED_BY], labels[MANAGED_BY]?.replace(/^webhook-certs$/, 'Helm')];
  return (
    !helmReleaseOf(metadata) &&
    managers.every((manager = 'Helm') => manager === 'Helm') &&
    !('argocd.argoproj.io/tracking-id' in annotations) &&
    ownerReferences.length === 0
  );
}

/** The marks of `helm`, and what must be remembered of Helm's claim before it is dropped. */
function missingMarks(secret: Secret, helm: HelmRelease | undefined): Partial<Metadata> | undefined {
  const { provenance } = helmsPartIn(secret);
  const isNoted = provenance === undefined || provenance === secret.metadata.annotations?.[FROM_HELM_ANNOTATION];
  if (isNoted && !helm) return undefined;
  const marks = helm && marksOfRelease(helm);
  // Helm deletes a runner that the Secret had before, so it needs no fence, and a rollback must find none.
  const ofHelm = marks && { ...marks.annotations, [RESOURCE_POLICY]: 'keep', [VERSION_ANNOTATION]: FORMAT_VERSION };
  return {
    labels: marks?.labels,
    annotations: { ...ofHelm, ...(provenance && { [FROM_HELM_ANNOTATION]: provenance }) },
  };
}

/** Goes by the Secret as it was observed, or not at all. Returns whether we may still own some of it. */
async function mark(release: Release, settings: Settings, secret: Secret): Promise<boolean> {
  const { client, memory, log } = release;
  if (isFree(secret.metadata, settings)) memory.helm ??= { release: await readHelmRelease(release) };
  const helm = isFree(secret.metadata, settings) ? memory.helm?.release : undefined;
  const marks = missingMarks(secret, helm);
  const owners = withoutSecretClaims(secret.metadata, { alsoHelms: true });
  if (!marks && !owners) return false;
  const metadata = { resourceVersion: secret.metadata.resourceVersion, ...marks, ...owners };
  try {
    await client.patch(secretPath(servingRef(settings)), 'merge', { metadata });
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
    return true;
  }
  if (helm)
    log.info(`Mark it as Helm release ${helm.name}'s, so that the chart can go back to its own certificate`, {
      object: `Secret/${settings.secret}`,
    });
  return marks !== undefined;
}

export async function offerSecrets(release: Release, { observed, servingSecrets }: Snapshot): Promise<void> {
  const { client, memory } = release;
  for (const situation of assess(observed, release.settings, memory, release.now()).certificates) {
    const { settings, issuer, isForeign } = situation;
    const secret = servingSecrets.get(settings.secret);
    const isKeptByUs = issuer.makesCertificate && !isForeign && situation.observed.serving?.isProtected;
    if (!secret || !isKeptByUs || standsBackSince(situation) !== undefined) continue;
    const mayHaveClaims = await mark(release, settings, secret);
    if (mayHaveClaims) await patchMetadata(client, secretPath(servingRef(settings)), withoutSecretClaims);
  }
}
