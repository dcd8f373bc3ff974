// From a release that was found to one that a command can work on, within what the person answers for.
import { messageOf, OverreachError } from '../lib/errors.ts';
import type { Client } from '../kube/client.ts';
import { unlessForbidden } from '../kube/errors.ts';
import { isJob } from '../plan/phases.ts';
import { observe } from '../run/observe.ts';
import { caRef, newRelease, type Release } from '../run/release.ts';
import type { FoundRelease } from '../settings/release/found.ts';
import { Mandate } from '../settings/release/mandate.ts';
import { flagText, reachOf, type Additions, type Need } from '../settings/release/reach.ts';
import { bestRunner, settingsOf } from '../settings/release/settings.ts';
import { recordIn } from '../cluster/secrets/recorded.ts';
import { secretPath, type Secret } from '../cluster/secrets/secret.ts';
import { targetName } from '../settings/names.ts';
import type { FlagReader } from '../settings/reader.ts';
import type { Settings, TargetRef } from '../settings/settings.ts';
import { readRegistrations, type Registrations } from '../cluster/targets/registrations.ts';
import type { Invocation } from './command.ts';
import { confirm } from './confirm.ts';

function typedFlags({ given }: FlagReader, namespace: string): string[] {
  return Object.entries(given).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value !== 'string') return value === true ? [`--${name}`] : [];
      // The CA Secret's usual name follows from the serving Secret's.
      if (name === 'secret') return [flagText(name, value), flagText('ca-secret', `${value}-ca`)];
      const isShort = name === 'remote-kubeconfig-secret' && !value.includes('/');
      return [flagText(name, isShort ? `${namespace}/${value}` : value)];
    }),
  );
}

/** A Job has its own account's rights and looks nothing up, so it needs none. */
function mandateFor({ flags, connect }: Invocation, found: FoundRelease, settings: Settings): Mandate | undefined {
  if (isJob(flags)) return undefined;
  const typed = typedFlags(flags, settings.namespace);
  return new Mandate({ client: connect().client, settings, runner: bestRunner(found.runners), typed });
}

/** What cannot be read is left to the observation, which reports it in its turn. */
async function readAdditions(client: Client, settings: Settings): Promise<Additions> {
  const { namespace, registerFrom } = settings;
  const record = recordIn(await client.get<Secret>(secretPath(caRef(settings))).catch(unlessForbidden));
  const lists = registerFrom && (await readRegistrations(client, namespace, registerFrom).catch(() => undefined));
  if (!lists) return { record };
  const refsOf = (list: Registrations['local']): TargetRef[] =>
    list.map(({ kind, registration }) => ({ kind, name: registration.metadata.name }));
  return { record, registered: { local: refsOf(lists.local), remote: refsOf(lists.remote) } };
}

function forReading({ clock, log, connect }: Invocation, settings: Settings, mandate: Mandate | undefined): Release {
  const { client } = connect();
  return newRelease(settings, client, clock, log, mandate && client.behind(mandate.gate));
}

/** What it reads here is shown only to the person. A kubeconfig would be used, so only that needs a mandate. */
export async function openToRead(invocation: Invocation, found: FoundRelease): Promise<Release> {
  const settings = await settingsOf(invocation, found);
  return forReading(invocation, settings, mandateFor(invocation, found, settings));
}

/** Throws before any write, unless someone answers for all that the run reaches, or for `only` a part of that. */
export async function openToWrite(
  invocation: Invocation,
  found: FoundRelease,
  only?: (need: Need) => boolean,
): Promise<Release> {
  const { flags, clock, log, connect } = invocation;
  const { client } = connect();
  const settings = await settingsOf(invocation, found);
  const mandate = mandateFor(invocation, found, settings);
  if (!mandate) return newRelease(settings, client, clock, log);

  const additions = await readAdditions(client, settings);
  const needs = reachOf(settings, additions).filter((need) => only?.(need) ?? true);
  if (flags.isOn('dry-run')) {
    mandate.confirm = () => Promise.resolve(flags.isOn('yes'));
    await mandate.check(needs).catch((error: unknown) => log.warn(`Without --dry-run: ${messageOf(error)}`));
    return forReading(invocation, settings, mandate);
  }

  const release = { ...newRelease(settings, client.behind(mandate.gate), clock, log), mandate };
  mandate.confirm = (question) => confirm(invocation, question);
  await mandate.check(needs);
  const named = settings.targets.map(targetName);
  const hasRemembered = additions.record?.targets.some((ref) => !named.includes(targetName(ref)));
  // Without a runner the remembered targets speak for themselves, so they are read. Other faults are the run's to report.
  if (found.runners.length === 0 && hasRemembered && !only) {
    await observe(release).catch((error: unknown) => {
      if (error instanceof OverreachError) throw error;
    });
  }
  mandate.confirm = undefined;
  return release;
}
