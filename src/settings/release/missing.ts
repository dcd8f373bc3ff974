// What to say when a command line names no release, or more than one.
import { ROLE_LABEL } from '../../cluster/secrets/secret.ts';
import { KINDS } from '../../cluster/targets/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import type { Settings } from '../settings.ts';
import { choose, type FoundRelease, type Wanted } from './found.ts';
import { hasValue, keepsSecret, runnerName, whyForbidden, type RunnerKind } from './runners.ts';

/** The whole namespace was searched, and it is not there. */
export class NoSuchRelease extends InputError {}

const MOST_NAMED = 20;

function nameSome(names: string[]): string {
  const all = unique(names);
  return all.slice(0, MOST_NAMED).join(', ') + (all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : '');
}

const withSecret = ({ name, secret }: FoundRelease): string => `${name} (Secret ${secret})`;

/** Names the releases of a namespace, with those that only a serving Secret is left of, or that have no Jobs. */
export async function whatExists(client: Client, namespace: string, releases: FoundRelease[]): Promise<string> {
  const listing = { group: 'api/v1', resource: 'secrets', namespace, labelSelector: `${ROLE_LABEL}=serving` };
  const secrets = await listAll(client, { ...listing, metadataOnly: true }, ({ metadata }: KubeObject) => [
    metadata.name,
  ]);
  const unkept = (secrets ?? []).filter(
    (name) => !releases.some(({ runners }) => runners.some((runner) => keepsSecret(runner, name))),
  );
  const sentences = [
    releases.length > 0 && `Namespace ${namespace} has: ${nameSome(releases.map(withSecret))}.`,
    unkept.length > 0 &&
      `These Secrets have no CronJob, watch or release Job, and take --secret and --service: ${nameSome(unkept)}.`,
  ];
  return sentences.filter(Boolean).join(' ') || `No release was found in namespace ${namespace}.`;
}

function describe({ name, secret, service }: Wanted): string {
  const parts = [name && JSON.stringify(name), secret && `with Secret ${secret}`, service && `for Service ${service}`];
  return parts.filter(Boolean).join(' ');
}

interface Searched {
  /** Unset when every namespace was searched. */
  namespace?: string;
  here: FoundRelease[];
  everywhere: FoundRelease[];
  forbidden: RunnerKind[];
}

export async function noSuchRelease(client: Client, wanted: Wanted, searched: Searched): Promise<InputError> {
  const { namespace, here, everywhere, forbidden } = searched;
  const asked = describe(wanted);
  if (forbidden.length > 0) {
    return new InputError(
      `No release ${asked && `${asked} `}was found, and ${whyForbidden(forbidden, namespace)}. ` +
        'Ask for that right, or give --secret and --service.',
    );
  }
  if (namespace === undefined)
    return new InputError(`No such release: no namespace has a release${asked && ` ${asked}`}.`);
  const start = asked
    ? `No such release: ${asked} is not in namespace ${namespace}.`
    : 'No such release: its name or --secret is missing, or -n is wrong.';
  const sameName = wanted.name ? choose(everywhere, { name: wanted.name }) : [];
  const likely = sameName.length > 0 || here.length > 0 ? sameName : everywhere;
  const others = likely.filter((each) => each.namespace !== namespace);
  const hint =
    others.length > 0 ? ` Elsewhere: ${nameSome(others.map((each) => `${each.name} -n ${each.namespace}`))}.` : '';
  return new NoSuchRelease(`${start} ${await whatExists(client, namespace, here)}${hint}`);
}

export function severalReleases(namespace: string, releases: FoundRelease[]): InputError {
  const names = nameSome(releases.map(withSecret));
  return new InputError(`Namespace ${namespace} has several releases. Name one: ${names}.`);
}

/** Throws if new Secrets would be made for entries that a release keeps already, as after a mistyped --secret. */
export function checkNoRival(
  { service, secret, targets }: Settings,
  { whyMissing, neighbours = [] }: FoundRelease,
): void {
  if (!whyMissing) return;
  const rival = neighbours.find(
    (runner) =>
      !runner.isPaused &&
      hasValue(runner, 'service', service) &&
      targets.some(({ kind, name }) => hasValue(runner, KINDS[kind].flag, name)),
  );
  if (!rival) return;
  throw new InputError(
    `No such release: nothing keeps Secret ${secret}, and ${runnerName(rival)} keeps this webhook with Secret ` +
      `${String(rival.values.secret)}. Give that to --secret, or upgrade the release to rename it.`,
  );
}
