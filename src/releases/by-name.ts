// Finds the release that a command line names, or says which ones there are.
import { InputError } from '../errors.ts';
import type { Client } from '../kube/client.ts';
import { unique } from '../lists.ts';
import type { Flag } from '../settings/flags.ts';
import { findSources, whyForbidden, type Found } from './find.ts';
import { choose, groupReleases, nameSome, withSecret, type Installed, type Wanted } from './installed.ts';
import { whatExists } from './missing.ts';

export interface Lookup extends Wanted {
  client: Client;
  known: Record<string, Flag>;
  /** Unset means every release of every namespace. */
  namespace?: string;
}

export interface Chosen {
  releases: Installed[];
  forbidden: Found['forbidden'];
}

function describe({ name, secret, service }: Wanted): string {
  const parts = [name && JSON.stringify(name), secret && `with Secret ${secret}`, service && `for Service ${service}`];
  return parts.filter(Boolean).join(' ');
}

async function noSuchRelease(lookup: Lookup, found: Found, elsewhere: Installed[]): Promise<InputError> {
  const { client, namespace, name } = lookup;
  const asked = describe(lookup);
  if (found.forbidden.length > 0) {
    return new InputError(
      `No release ${asked && `${asked} `}was found, and ${whyForbidden(found, namespace)}. ` +
        'Ask for that right, or give --secret and --service.',
    );
  }
  if (namespace === undefined)
    return new InputError(`No such release: there is none ${asked && `${asked} `}in any namespace.`);
  const start = asked
    ? `No such release: ${asked} is not in namespace ${namespace}.`
    : 'No such release: its name or --secret is missing, or -n is wrong.';
  const likely = name ? choose(elsewhere, { name }) : [];
  const others = (likely.length > 0 ? likely : found.sources.length > 0 ? [] : elsewhere).filter(
    (each) => each.namespace !== namespace,
  );
  const hint =
    others.length > 0 ? ` Elsewhere: ${nameSome(others.map((each) => `${each.name} -n ${each.namespace}`))}.` : '';
  return new InputError(`${start} ${await whatExists(client, namespace, found)}${hint}`);
}

/** At least one, and without `--all-namespaces` all of the same name. */
export async function findByName(lookup: Lookup): Promise<Chosen> {
  const { client, known, namespace } = lookup;
  const found = await findSources(client, known, namespace);
  let releases = choose(groupReleases(found.sources), lookup);
  if (releases.length === 0) {
    const everywhere = namespace === undefined ? [] : groupReleases((await findSources(client, known)).sources);
    // With namespaceOverride, the namespace that Helm knows the release by holds none of its objects.
    const installedFromHere = everywhere.filter(({ sources }) => sources[0].helmNamespace === namespace);
    releases = choose(installedFromHere, lookup);
    if (releases.length === 0) throw await noSuchRelease(lookup, found, everywhere);
  }
  if (namespace !== undefined && !lookup.name && unique(releases.map(({ name }) => name)).length > 1) {
    throw new InputError(
      `Namespace ${namespace} has several releases. Name one: ${nameSome(releases.map(withSecret))}.`,
    );
  }
  return { releases, forbidden: found.forbidden };
}
