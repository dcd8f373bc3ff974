// Which certificates a Helm release has to hand over.
import { helmReleaseOf, type HelmRelease } from '../../cluster/helm-marks.ts';
import { secretPath } from '../../cluster/secrets/secret.ts';
import { certificatesIn } from '../../cluster/secrets/serving-secret.ts';
import { KINDS, targetPath } from '../../cluster/targets/kinds.ts';
import { METADATA_ONLY, type Client } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { covers } from '../../lib/addresses.ts';
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { ADDITIONAL_FLAG, flagsPerCertificate } from '../../settings/additional.ts';
import type { FlagValues } from '../../settings/reader.ts';
import { findReleases, type Search } from '../../settings/release/find.ts';
import { groupReleases, type FoundRelease } from '../../settings/release/found.ts';
import { NoSuchRelease } from '../../settings/release/missing.ts';
import { keepsSecret, listRunners, runnerName, runnersIn } from '../../settings/release/runners.ts';
import type { Revision } from './helm-history.ts';
import { decoding, type NextManifests } from './next-manifests.ts';
import { isOfOurChart } from './our-objects.ts';

export interface Sources {
  helm: HelmRelease;
  manifests: NextManifests;
  history: Revision[];
}

/** With no account to answer for them, only the flags are taken that say where the release's own Secrets and pods are. */
const NAMING_FLAGS =
  /^(secret|service|additional-service|ca-secret|extra-.*-key|peer-trust|settle|reload-grace|usage|subject)$/;

function namingFlags(values: FlagValues): FlagValues {
  const [first, ...others] = flagsPerCertificate(values).map((each) =>
    Object.fromEntries(Object.entries(each).filter(([name]) => NAMING_FLAGS.test(name))),
  );
  return { ...first, [ADDITIONAL_FLAG]: others.map((each) => JSON.stringify(each)) };
}

/** Those of the last revision that had webhook-certs. */
function inHistory({ history }: Sources): FoundRelease[] {
  for (const revision of history) {
    const runners = revision
      .readObjects()
      .flatMap((each) => (isOfOurChart(each) ? decoding(each, () => runnersIn(each)) : []));
    const releases = groupReleases(runners, []).map((found) => ({
      ...found,
      runners: [],
      formerFlags: namingFlags(found.runners[0]?.values ?? {}),
    }));
    if (releases.length > 0) return releases;
  }
  return [];
}

/** Each rendered certificate that an entry calls. */
function inManifests({ helm, manifests }: Sources): FoundRelease[] {
  return manifests.secrets.flatMap((rendered) => {
    const { namespace = '', name: secret } = rendered.metadata;
    const names = certificatesIn(rendered)[0]?.names ?? [];
    const called = manifests.entries.find(
      ({ host, service }) => service?.namespace === namespace && covers(names, host),
    );
    const formerFlags = { service: called?.service?.name };
    return called ? [{ namespace, name: helm.name, secret, runners: [], forbidden: [], formerFlags }] : [];
  });
}

/** The record may be gone, so the next manifests name the targets too. */
async function targetFlags(
  client: Client,
  { namespace, formerFlags = {} }: FoundRelease,
  { entries }: NextManifests,
): Promise<FlagValues> {
  const services = flagsPerCertificate(formerFlags).flatMap((each) =>
    [each.service, each['additional-service']].flat(),
  );
  const flags: Record<string, string[]> = {};
  for (const { service, target } of entries) {
    if (service?.namespace !== namespace || !services.includes(service.name)) continue;
    const { flag } = KINDS[target.kind];
    if (await client.get(targetPath(target), METADATA_ONLY))
      flags[flag] = unique([...(flags[flag] ?? []), target.name]);
  }
  return flags;
}

/** Helm's record may name any Secret. One in another namespace must itself say that it is this release's. */
async function isOfRelease(client: Client, { namespace, secret }: FoundRelease, helm: HelmRelease): Promise<boolean> {
  const live = await client.get<KubeObject>(secretPath({ namespace, name: secret }), METADATA_ONLY);
  const owner = live && helmReleaseOf(live.metadata);
  return owner ? owner.name === helm.name && owner.namespace === helm.namespace : namespace === helm.namespace;
}

/** Helm, or an earlier run, has removed the runners. The Secrets and the pods may still need the rest. */
async function findWithoutRunners(client: Client, sources: Sources): Promise<FoundRelease[]> {
  const former = inHistory(sources);
  const releases: FoundRelease[] = [];
  for (const found of former.length > 0 ? former : inManifests(sources)) {
    await checkSoleKeeper(client, found);
    if (!(await isOfRelease(client, found, sources.helm))) {
      throw new InputError(
        `Secret ${found.namespace}/${found.secret} is not marked as that of Helm release ${sources.helm.name}, so it is left alone.`,
      );
    }
    const targets = await targetFlags(client, found, sources.manifests);
    releases.push({ ...found, formerFlags: { ...found.formerFlags, ...targets } });
  }
  return releases;
}

async function checkSoleKeeper(client: Client, { namespace, secret, runners }: FoundRelease): Promise<void> {
  const keepers = (await listRunners(client, namespace)).runners.filter((runner) => keepsSecret(runner, secret));
  const other = keepers.find((runner) => !runners.some((own) => runnerName(own) === runnerName(runner)));
  if (!other) return;
  throw new InputError(
    `Release ${other.releaseNames[0] ?? ''} keeps Secret ${namespace}/${secret}, with ${runnerName(other)}, and would lose its CA. ` +
      'Uninstall that release first, or give it a Secret of its own.',
  );
}

export async function findLeaving(search: Search, sources: Sources): Promise<FoundRelease[]> {
  const { client } = search.connect();
  try {
    const releases = await findReleases(search);
    for (const found of releases) await checkSoleKeeper(client, found);
    return releases;
  } catch (error) {
    if (!(error instanceof NoSuchRelease) || sources.history.length === 0) throw error;
    const releases = await findWithoutRunners(client, sources);
    if (releases.length === 0) throw error;
    return releases;
  }
}
