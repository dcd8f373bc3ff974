// From a command line to the releases that it means.
import { secretPath } from '../../cluster/secrets/secret.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { InputError } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { parseSettings } from '../check-together.ts';
import { readSettings } from '../parse.ts';
import type { FlagReader } from '../reader.ts';
import { isJob } from '../role.ts';
import { choose, groupReleases, keepersOf, type FoundRelease, type Wanted } from './found.ts';
import { noSuchRelease, severalReleases, whatExists } from './missing.ts';
import { listRunners, whyForbidden, type Runner, type RunnerKind } from './runners.ts';

/** What finding needs of a command's invocation. */
export interface Search {
  flags: FlagReader;
  words: string[];
  log: Log;
  connect: () => { client: Client; namespace: string };
}

type SomeReleases = [FoundRelease, ...FoundRelease[]];

/** Throws for a wrong flag, which is reported before any fault of the kubeconfig. Only a Job must have them all. */
export function checkFlags(flags: FlagReader): void {
  if (isJob(flags)) parseSettings(flags, 'default');
  else readSettings(flags.with({ secret: 'any', ...flags.given }), 'default');
}

/** All releases of a namespace, or without one of the cluster. Every command finds them this way. */
export async function listReleases(
  client: Client,
  namespace?: string,
): Promise<{ releases: FoundRelease[]; runners: Runner[]; forbidden: RunnerKind[] }> {
  const { runners, forbidden } = await listRunners(client, namespace);
  return { releases: groupReleases(runners, forbidden), runners, forbidden };
}

/** A Secret that we may not read may exist. The observation reports the missing right in its turn. */
async function mayExist(client: Client, namespace: string, name: string): Promise<boolean> {
  try {
    return (await client.get(secretPath({ namespace, name }))) !== undefined;
  } catch (error) {
    if (hasStatus(error, 403)) return true;
    throw error;
  }
}

async function findBySecret({ flags, connect }: Search, secret: string): Promise<FoundRelease> {
  const { client, namespace } = connect();
  const caSecret = flags.optional('ca-secret') ?? `${secret}-ca`;
  const { releases, runners, forbidden } = await listReleases(client, namespace);
  const keepers = keepersOf(runners, secret, flags.optional('service') ?? '');
  const found = {
    namespace,
    name: keepers[0]?.releaseNames[0] ?? secret,
    secret,
    runners: keepers,
    forbidden,
    neighbours: runners.filter((each) => !keepers.includes(each)),
  };
  // It may be an additional certificate's.
  if (keepers[0]) return { ...found, secret: String(keepers[0].values.secret) };
  if ((await mayExist(client, namespace, caSecret)) || (await mayExist(client, namespace, secret))) return found;
  const others = await whatExists(client, namespace, releases);
  const whyMissing = `No such release: Secret ${namespace}/${secret} does not exist. ${others}`;
  return { ...found, whyMissing };
}

/** All of the same name, unless it searches every namespace, as it does without one. */
async function findByName(client: Client, wanted: Wanted, namespace?: string): Promise<SomeReleases> {
  const { releases: here, forbidden } = await listReleases(client, namespace);
  const isElsewhere = namespace !== undefined && choose(here, wanted).length === 0;
  const everywhere = isElsewhere ? groupReleases((await listRunners(client)).runners, forbidden) : [];
  // With namespaceOverride, the namespace that Helm knows the release by holds none of its objects.
  const installedFromHere = everywhere.filter((each) => each.runners[0]?.helmNamespace === namespace);
  const [first, ...rest] = choose(isElsewhere ? installedFromHere : here, wanted);
  if (!first) throw await noSuchRelease(client, wanted, { namespace, here, everywhere, forbidden });
  const isAmbiguous = !wanted.name && rest.some(({ name }) => name !== first.name);
  if (namespace !== undefined && isAmbiguous) throw severalReleases(namespace, [first, ...rest]);
  return [first, ...rest];
}

/** The releases that a name or `--all-namespaces` means, or else the one that `--secret` names. */
export async function findReleases(search: Search): Promise<SomeReleases> {
  const { flags, words, log } = search;
  const [name] = words;
  // A script's unset variable must not mean "the only release".
  if (name === '') throw new InputError("The release's name is empty. Give one, or leave it out.");
  const isAll = flags.isOn('all-namespaces');
  const isByName = name !== undefined || isAll;
  if (isByName && isJob(flags))
    throw new InputError("--phase is for the chart's Jobs, which look nothing up. Leave it out, or give --secret.");
  checkFlags(flags);
  const { client, namespace } = search.connect();
  const secret = flags.optional('secret');

  if (secret !== undefined && !isByName) {
    if (isJob(flags)) return [{ namespace, name: secret, secret, runners: [], forbidden: [] }];
    return [await findBySecret(search, secret)];
  }
  const scope = isAll ? undefined : namespace;
  const releases = await findByName(client, { name, secret, service: flags.optional('service') }, scope);
  const { forbidden } = releases[0];
  if (forbidden.length > 0) log.warn(`Some releases or runs may be missing, since ${whyForbidden(forbidden, scope)}.`);
  return releases;
}
