// Makes the Secret and the bundles Helm's, so that its next command needs no flag and meets no conflict.
import { withoutOurClaims } from '../../cluster/managed-fields.ts';
import { mergedData } from '../../cluster/secrets/rendered-secret.ts';
import { secretPath, type Secret } from '../../cluster/secrets/secret.ts';
import { dropBundleClaims } from '../../cluster/targets/claims.ts';
import { isOurManager, mark, type KubeObject } from '../../kube/objects.ts';
import { ownedTargets } from '../../plan/targets/ownership.ts';
import { observe } from '../observe.ts';
import { servingRef, type Release } from '../release.ts';
import type { HelmRelease } from './our-objects.ts';

const KEEP = 'helm.sh/resource-policy';

function withoutOurMarks(marks: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(marks).filter(([key]) => !key.startsWith(mark('')) && key !== KEEP));
}

function asHelms(
  { metadata }: Secret,
  next: Secret,
  helm: HelmRelease,
): Pick<Secret['metadata'], 'labels' | 'annotations'> {
  const policy = next.metadata.annotations?.[KEEP];
  return {
    labels: { ...withoutOurMarks(metadata.labels), 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: {
      ...withoutOurMarks(metadata.annotations),
      ...(policy && { [KEEP]: policy }),
      'meta.helm.sh/release-name': helm.name,
      'meta.helm.sh/release-namespace': helm.namespace,
    },
  };
}

export async function handOverSecret({ client, settings }: Release, next: Secret, helm: HelmRelease): Promise<void> {
  const ref = servingRef(settings);
  const path = secretPath(ref);
  const live = await client.get<Secret>(path);
  if (!live) throw new Error(`Secret ${ref.namespace}/${ref.name} was deleted meanwhile. Run this again.`);
  const { type = 'Opaque' } = next;
  const metadata = asHelms(live, next, helm);
  const content = mergedData(live, next);
  let written: KubeObject;
  if (live.type === type) {
    const updated: Secret = { ...live, ...content, metadata: { ...live.metadata, ...metadata } };
    written = await client.replace(path, updated);
  } else {
    // Kubernetes cannot change a Secret's type. Running pods keep their files, and the key is in the manifests.
    await client.delete(path, live.metadata.resourceVersion);
    written = await client.create(path, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...ref, ...metadata },
      type,
      ...content,
    });
  }
  await client.patch(path, 'merge', { metadata: withoutOurClaims(written.metadata) });
}

export async function handOverBundles(release: Release): Promise<void> {
  const { observed } = await observe(release);
  for (const { target, entries } of ownedTargets(observed, release.settings))
    if (!target.ref.cluster) await dropBundleClaims(release.client, target.ref, entries, isOurManager);
}
