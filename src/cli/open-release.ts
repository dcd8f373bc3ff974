// From a release that was found to one that a command can work on, within what the person answers for.
import { messageOf } from '../lib/errors.ts';
import { checkRemembered, readAdditions } from '../run/mandate/before-run.ts';
import { Mandate } from '../run/mandate/mandate.ts';
import { reachOf, typedFlags, type Need } from '../run/mandate/reach.ts';
import { newRelease, type Release } from '../run/release.ts';
import type { FoundRelease } from '../settings/release/found.ts';
import { bestRunner, resolveSettings } from '../settings/release/resolve.ts';
import type { Settings } from '../settings/settings.ts';
import type { Invocation } from './command.ts';
import { confirm } from './confirm.ts';

/** A Job has its own account's rights and looks nothing up, so it needs none. */
function mandateFor({ flags, connect }: Invocation, found: FoundRelease, settings: Settings): Mandate | undefined {
  if (!settings.role.isByHand) return undefined;
  const typed = typedFlags(flags, settings.namespace);
  return new Mandate({ client: connect().client, settings, runner: bestRunner(found.runners), typed });
}

function forReading({ clock, log, connect }: Invocation, settings: Settings, mandate: Mandate | undefined): Release {
  const { client } = connect();
  return newRelease(settings, client, clock, log, mandate && client.behind(mandate.gate));
}

/** What it reads here is shown only to the person. A kubeconfig would be used, so only that needs a mandate. */
export async function openToRead(invocation: Invocation, found: FoundRelease): Promise<Release> {
  const settings = await resolveSettings(invocation, found);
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
  const settings = await resolveSettings(invocation, found);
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
  if (found.runners.length === 0 && !only) await checkRemembered(release, additions);
  mandate.confirm = undefined;
  return release;
}
