// Which certificates a Helm release has to hand over.
import { hasOurFormat, secretPath, type Secret } from '../../cluster/secrets/secret.ts';
import { certificatesIn } from '../../cluster/secrets/serving-secret.ts';
import type { Client } from '../../kube/client.ts';
import { covers } from '../../lib/addresses.ts';
import { findReleases, type Search } from '../../settings/release/find.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { NoSuchRelease } from '../../settings/release/missing.ts';
import type { Revision } from './helm-history.ts';
import type { NextManifests } from './next-manifests.ts';
import type { HelmRelease } from './our-objects.ts';

export interface Leaving {
  found: FoundRelease;
  /** Set where no runner tells it. */
  service?: string;
}

function serviceOf(secret: Secret, { entries }: NextManifests): string | undefined {
  const [leaf] = certificatesIn(secret);
  return entries.find(({ host, service }) => service && covers(leaf?.names ?? [], host))?.service?.name;
}

/** After a rollback that went through, no runner is left, but the Secret still has our marks. */
async function findByMarks(search: Search, helm: HelmRelease, manifests: NextManifests): Promise<Leaving[]> {
  const leaving: Leaving[] = [];
  for (const rendered of manifests.secrets) {
    const { namespace = '', name: secret } = rendered.metadata;
    const live = await search.connect().client.get<Secret>(secretPath({ namespace, name: secret }));
    const owner = live?.metadata.annotations?.['meta.helm.sh/release-name'];
    if (!live || !hasOurFormat(live) || owner !== helm.name) continue;
    const found = { namespace, name: helm.name, secret, runners: [], forbidden: [] };
    leaving.push({ found, service: serviceOf(rendered, manifests) ?? secret });
  }
  return leaving;
}

/** Its runners are paused, and its Secret has lost our marks. */
export async function isHandedOver(client: Client, { namespace, secret, runners }: FoundRelease): Promise<boolean> {
  if (runners.length === 0 || !runners.every(({ isPaused }) => isPaused)) return false;
  const live = await client.get<Secret>(secretPath({ namespace, name: secret }));
  return live !== undefined && !hasOurFormat(live);
}

/** None if it has left already. Throws if Helm does not know the release either. */
export async function findLeaving(
  search: Search,
  helm: HelmRelease,
  manifests: NextManifests,
  history: Revision[],
): Promise<Leaving[]> {
  try {
    return (await findReleases(search)).map((found) => ({ found }));
  } catch (error) {
    if (!(error instanceof NoSuchRelease) || history.length === 0) throw error;
    return findByMarks(search, helm, manifests);
  }
}
