// Which release of webhook-certs keeps an entry, by what its runners are told. No I/O.
import { KINDS } from '../../cluster/targets/kinds.ts';
import { canonicalHost } from '../../lib/addresses.ts';
import { DAY } from '../../lib/time.ts';
import { isUnderOurCa } from '../../pki/issue.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import type { Route } from '../../plan/model/route.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { hasValue } from '../../settings/release/runners.ts';
import { howToAdd } from '../routes.ts';
import { renewsItself, trustsOurCa, type Management } from './manager.ts';

type Described = TargetEntry & Management;

export interface ManagedEntry extends Described {
  /** The release that has it among its targets. */
  keeper?: FoundRelease;
  /** Without one, the release that keeps the certificate of its Service. */
  neighbour?: FoundRelease;
}

const isTold = ({ runners }: FoundRelease, flag: string, value: string): boolean =>
  runners.some((runner) => hasValue(runner, flag, value));

function namesHost(release: FoundRelease, { service, host }: Described): boolean {
  if (service) return ['service', 'additional-service'].some((flag) => isTold(release, flag, service.name));
  const urls = release.runners.flatMap(({ values }) => [values.url].flat().map(String));
  return urls.some((url) => canonicalHost(URL.parse(url)?.hostname ?? '') === host);
}

/** A release's Services are all in its own namespace. */
const mayServe = ({ namespace }: FoundRelease, { service }: Described): boolean =>
  !service || service.namespace === namespace;

function keeperOf(entry: Described, releases: FoundRelease[]): FoundRelease | undefined {
  const { target, registeredFor, manager, service } = entry;
  const naming = releases.filter(
    (release) =>
      mayServe(release, entry) &&
      (isTold(release, KINDS[target.kind].flag, target.name) ||
        registeredFor === `${release.namespace}/${release.secret}`),
  );
  // A target may also have entries for someone else's server.
  const mayBeOurs = manager === 'webhook-certs' || (manager === 'unknown' && service !== undefined);
  return naming.find((release) => namesHost(release, entry)) ?? (mayBeOurs ? naming[0] : undefined);
}

export function withKeepers(entries: Described[], releases: FoundRelease[]): ManagedEntry[] {
  const keepers = entries.map((entry) => keeperOf(entry, releases));
  const byHost = new Map(
    entries.flatMap(({ host }, index) => (keepers[index] ? [[host, keepers[index]] as const] : [])),
  );
  return entries.map((entry, index) => {
    const keeper = keepers[index];
    if (keeper) return { ...entry, keeper, manager: 'webhook-certs', controller: undefined, fieldManager: undefined };
    if (!entry.service) return entry;
    const serves = (release: FoundRelease): boolean => mayServe(release, entry) && namesHost(release, entry);
    return { ...entry, neighbour: releases.find(serves) ?? byHost.get(entry.host) };
  });
}

export const releaseName = ({ name, namespace }: FoundRelease): string => `release ${name} in ${namespace}`;

const servesOurs = ({ servers }: Route): boolean => servers.some(({ chain }) => chain && isUnderOurCa(chain));

/** As certgen's and the one that `leave` makes, which last 100 years. */
const needsNoRenewal = ({ servers }: Route): boolean =>
  servers.length > 0 && servers.every(({ chain }) => chain && chain[0].notAfter - chain[0].notBefore > 50 * 365 * DAY);

export const showsOurs = (route: Route): boolean => trustsOurCa(route.entry) || servesOurs(route);

function judgeKeeper(keeper: FoundRelease): Finding | undefined {
  const renewers = keeper.runners.filter(({ kind }) => kind !== 'Job');
  if (renewers.some(({ isPaused }) => !isPaused) || keeper.forbidden.length > 0) return undefined;
  const state = renewers.length > 0 ? 'is paused' : 'has no CronJob and no watch';
  const fix =
    renewers.length > 0
      ? 'Its CronJob is suspended, or its watch is scaled to zero. "webhook-certs status" prints the command that resumes it.'
      : 'Upgrade it with cronJob.enabled.';
  return { level: 'warning', reason: 'NotRenewed', message: `nothing renews it: ${releaseName(keeper)} ${state}`, fix };
}

const UNKEPT =
  'To have it renewed, add webhook-certs to its chart (docs/guide.md). If its chart has gone back to certgen, or to ' +
  'genCA with lookup, those keep this certificate until it expires: run "webhook-certs leave" (docs/switching.md), or delete its Secret, ' +
  'upgrade the release and restart the pods, during which calls fail.';

function judgeUnkept(route: Route<ManagedEntry>): Finding | undefined {
  const { manager, service, registeredFor } = route.entry;
  // A release in another cluster has registered it.
  if (!service && registeredFor) return undefined;
  const finding = { reason: 'NotRenewed', level: 'warning' } as const;
  if ((renewsItself(manager) || needsNoRenewal(route)) && !servesOurs(route)) {
    const message = 'its caBundle still has a CA of webhook-certs, which no release keeps';
    return {
      ...finding,
      level: 'info',
      message,
      fix: 'Take that CA out of the caBundle, or delete the Secret with its key.',
    };
  }
  const elsewhere = service ? '' : ' If a release in another cluster keeps it, all is well.';
  const message = 'it relies on a CA that webhook-certs made, but no release keeps it, so nothing renews it';
  return { ...finding, message, fix: UNKEPT + elsewhere };
}

/** `areAllKnown`: every runner of the cluster could be listed. */
export function judgeKeeping(route: Route<ManagedEntry>, areAllKnown: boolean): Finding | undefined {
  const { keeper, neighbour, target } = route.entry;
  if (keeper) return judgeKeeper(keeper);
  if (!showsOurs(route)) return undefined;
  if (!neighbour) return areAllKnown ? judgeUnkept(route) : undefined;
  if (route.entry.injection) return undefined;
  const message = `its caBundle does not follow a change of the CA of ${releaseName(neighbour)}`;
  return { level: 'warning', reason: 'NotATarget', message, fix: howToAdd(target) };
}
