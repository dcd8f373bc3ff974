// What a mandate is asked before the first write, while the person can still be asked to confirm.
import { recordIn } from '../../cluster/secrets/ca-secret.ts';
import { secretPath, type Secret } from '../../cluster/secrets/secret.ts';
import { readRegistrations, type Registrations } from '../../cluster/targets/registrations.ts';
import type { Client } from '../../kube/client.ts';
import { unlessForbidden } from '../../kube/errors.ts';
import { OverreachError } from '../../lib/errors.ts';
import { targetName } from '../../settings/names.ts';
import type { Settings, TargetRef } from '../../settings/settings.ts';
import { observe } from '../observe.ts';
import { caRef, type Release } from '../release.ts';
import type { Additions } from './reach.ts';

/** What cannot be read is left to the observation, which reports it in its turn. */
export async function readAdditions(client: Client, settings: Settings): Promise<Additions> {
  const { namespace, registerFrom } = settings;
  const record = recordIn(await client.get<Secret>(secretPath(caRef(settings))).catch(unlessForbidden));
  const lists = registerFrom && (await readRegistrations(client, namespace, registerFrom).catch(() => undefined));
  if (!lists) return { record };
  const refsOf = (list: Registrations['local']): TargetRef[] =>
    list.map(({ kind, registration }) => ({ kind, name: registration.metadata.name }));
  return { record, registered: { local: refsOf(lists.local), remote: refsOf(lists.remote) } };
}

/** Without a runner the remembered targets speak for themselves, so they are read. Other faults are the run's to report. */
export async function checkRemembered(release: Release, { record }: Additions): Promise<void> {
  const { targets, typed } = release.settings;
  const named = typed?.targets.map(targetName) ?? [];
  if ([...targets, ...(record?.targets ?? [])].every((ref) => named.includes(targetName(ref)))) return;
  await observe(release).catch((error: unknown) => {
    if (error instanceof OverreachError) throw error;
  });
}
