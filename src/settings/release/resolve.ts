// The settings of a release. A Job has them all in its flags. A person's flags are laid over the release's own.
import { isDeepStrictEqual } from 'node:util';
import { recordIn } from '../../cluster/secrets/ca-secret.ts';
import { secretPath, type Secret } from '../../cluster/secrets/secret.ts';
import { unlessForbidden } from '../../kube/errors.ts';
import { InputError } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { ISSUERS } from '../../plan/issuers/issuers.ts';
import { parseSettings } from '../check-together.ts';
import { readTyped } from '../parse.ts';
import { FlagReader, objectName } from '../reader.ts';
import { isJob } from '../role.ts';
import { longestGap } from '../schedule.ts';
import type { Settings, TypedSettings } from '../settings.ts';
import type { Search } from './find.ts';
import type { FoundRelease } from './found.ts';
import { inherit, namesIssuer, releaseFlagsOf } from './inherit.ts';
import { liveRenewal } from './live-renewal.ts';
import { hasValue, runnerName, whyForbidden, type Runner } from './runners.ts';

/** The runner to take the settings from. Throws when two releases disagree, or when its flags are beyond us. */
export function bestRunner(all: Runner[]): Runner | undefined {
  // A finished Job may be all that is left of an earlier release.
  const runners = all.some(({ kind }) => kind !== 'Job') ? all.filter(({ kind }) => kind !== 'Job') : all;
  const running = runners.filter(({ isPaused }) => !isPaused);
  const [best] = running.length > 0 ? running : runners;
  if (!best) return undefined;
  const rival = (running.length > 0 ? running : runners).find(
    ({ kind, release, values }) =>
      (kind === best.kind || release !== best.release) &&
      !isDeepStrictEqual(releaseFlagsOf(values), releaseFlagsOf(best.values)),
  );
  if (rival) {
    throw new InputError(
      `${runnerName(best)} and ${runnerName(rival)} keep the same Secret with different settings. ` +
        'Name the Service of the right one with --service, or remove the other.',
    );
  }
  if (best.unknownArguments.length > 0) {
    throw new InputError(
      `${runnerName(best)} runs with ${best.unknownArguments.join(', ').slice(0, 200)}, which this version does not know. ` +
        "Use a newer webhook-certs: that of the release's image.",
    );
  }
  return best;
}

function sayOrigin(log: Log, typed: TypedSettings, runner: Runner | undefined, found: FoundRelease): void {
  const { namespace, secret, forbidden } = found;
  const { service } = typed;
  if (runner) {
    log.info(`Using the settings of ${runnerName(runner)}, wherever no flag says otherwise.`);
    if (service && !hasValue(runner, 'service', service))
      log.warn(`--service is ${service}, but the release's is ${String(runner.values.service)}. The flag wins.`);
    return;
  }
  // Whoever names a target has most likely given all the flags.
  const looksComplete = typed.targets.length > 0 || (typed.registerFrom ?? found.formerFlags);
  if (forbidden.length === 0) {
    const message = `No CronJob, watch or release Job in ${namespace} keeps Secret ${secret}. Using the flags.`;
    log[looksComplete ? 'debug' : 'info'](message);
  } else {
    log[looksComplete ? 'debug' : 'warn'](
      `The release's settings are unknown, since ${whyForbidden(forbidden, namespace)}. ` +
        'Using the flags: give all that the release has, or the defaults take their place.',
    );
  }
}

/** `schedule` is a cron schedule, `never` or `watch`. */
function renewalGapOf(schedule: string | undefined, log: Log): number | undefined {
  if (schedule === undefined || schedule === 'watch') return undefined;
  const gap = longestGap(schedule);
  if (gap === undefined)
    log.warn(`The schedule ${JSON.stringify(schedule)} cannot be read, so whether it renews in time is not checked.`);
  return gap;
}

async function readRecord(
  search: Search,
  { namespace, secret, formerFlags }: FoundRelease,
  runner: Runner | undefined,
): Promise<{ caName: string; recorded: ReturnType<typeof recordIn> }> {
  const { flags } = search;
  const releaseCaName =
    new FlagReader(runner?.values ?? formerFlags ?? {}).optional('ca-secret', objectName) ?? `${secret}-ca`;
  const caName = flags.optional('ca-secret') ?? releaseCaName;
  const { client } = search.connect();
  // A denied read is left to the observation, which reports it in its turn.
  const recorded = recordIn(await client.get<Secret>(secretPath({ namespace, name: caName })).catch(unlessForbidden));
  if (runner && caName !== releaseCaName && !recorded) {
    throw new InputError(
      `--ca-secret ${caName} holds no record, and the release's is ${releaseCaName}. Leave the flag out.`,
    );
  }
  return { caName, recorded };
}

async function inheritedSettings(search: Search, found: FoundRelease, runner: Runner | undefined): Promise<Settings> {
  const { flags, log } = search;
  const { namespace, secret } = found;
  const { caName, recorded } = await readRecord(search, found, runner);

  const keepsIssuer = !namesIssuer(flags.given) && flags.given.provided === undefined;
  if (keepsIssuer && recorded && !ISSUERS[recorded.issuer.type].makesCa) {
    const flag = ISSUERS[recorded.issuer.type].describeFlags(recorded.issuer);
    log.info(`Keeping the issuer that Secret ${namespace}/${caName} records: ${flag}.`);
  }

  const merged = flags.with(
    inherit({ ...flags.given, namespace, secret }, runner?.values ?? found.formerFlags ?? {}, recorded ?? {}),
  );
  const settings = parseSettings(merged, namespace);
  const schedule = flags.optional('renewal') ?? liveRenewal(found) ?? merged.optional('renewal');
  return { ...settings, keepsIssuer, renewalGap: renewalGapOf(schedule, log) };
}

/** The one place where a run's settings are made. Nothing changes them afterwards. */
export async function resolveSettings(search: Search, found: FoundRelease): Promise<Settings> {
  const { flags, log } = search;
  const { namespace, runners, whyMissing } = found;
  if (isJob(flags))
    return { ...parseSettings(flags, namespace), renewalGap: renewalGapOf(flags.optional('renewal'), log) };

  const typed = readTyped(flags, namespace);
  const runner = bestRunner(runners);
  sayOrigin(log, typed, runner, found);
  if (whyMissing && !typed.service)
    throw new InputError(`${whyMissing} To make a new one, run reconcile with --service.`);
  try {
    return { ...(await inheritedSettings(search, found, runner)), typed };
  } catch (error) {
    if (!runner || !(error instanceof InputError)) throw error;
    throw new InputError(`${error.message} Flags that you did not give come from ${runnerName(runner)}.`);
  }
}
