// The first half of leaving: a rotation to the next certificate, by the loop that makes any other.
import { setTimeout as sleep } from 'node:timers/promises';
import { readWorkload } from '../../cluster/pods/workloads.ts';
import { namespaced } from '../../kube/objects.ts';
import { resourceAt } from '../../kube/rights.ts';
import { InputError } from '../../lib/errors.ts';
import { isFailure } from '../../plan/model/finding.ts';
import { whyStop } from '../../plan/preconditions.ts';
import { assess, type RunRequest } from '../../plan/situation.ts';
import { flagText } from '../mandate/reach.ts';
import { FOR_HAND_OVER, observe } from '../observe.ts';
import type { Release } from '../release.ts';
import { reconcileAndWait } from '../run.ts';
import { nextOf, type Choice, type Next } from './successor.ts';

/** What one runner keeps, with what follows it. */
export interface Handover {
  release: Release;
  /** For each certificate. */
  next: Next[];
}

function requestFor({ next }: Handover): RunRequest | undefined {
  const successors = new Map(
    next.flatMap(({ settings, successor }) => (successor ? [[settings.secret, successor]] : [])),
  );
  return successors.size > 0 ? { successors } : undefined;
}

async function checkSettings({ client, settings, mandate }: Release): Promise<void> {
  const { namespace, secret, typed, registerFrom } = settings;
  if (registerFrom) {
    throw new InputError(
      'The Job registers this webhook, and Helm cannot take that over. First upgrade with ' +
        'webhookConfiguration.registerAfterReady off.',
    );
  }
  for (const workload of typed?.restart ?? []) {
    if (await readWorkload(client, namespace, workload)) continue;
    throw new InputError(
      `Namespace ${namespace} has no ${workload.kind}/${workload.name}. Give --restart the workload of the server's pods.`,
    );
  }
  // No other run writes a provided Secret.
  const resource = resourceAt(namespaced(namespace, 'secrets', secret));
  await mandate?.check([{ flags: [flagText('secret', secret)], resource, verbs: ['update'] }]);
}

/** Writes nothing, and throws unless the next manifests can take over without a refused request. */
export async function checkHandover(release: Release, choice: Choice): Promise<Handover> {
  const { settings, memory, now } = release;
  await checkSettings(release);
  const { observed, servingSecrets } = await observe(release, FOR_HAND_OVER);
  const handover: Handover = { release, next: [] };
  for (const each of assess(observed, settings, memory, now()).certificates)
    handover.next.push(await nextOf(servingSecrets.get(each.settings.secret), choice, each));
  const request = requestFor(handover);
  if (!request) return handover;
  const situation = assess(observed, settings, memory, now(), request);
  const [blocker] = situation.blockers;
  const why =
    whyStop(situation)?.message ??
    (blocker && `${blocker} cannot be given the next CA. See why with status, and mend that first.`);
  if (why) throw new InputError(why);
  return handover;
}

/** Returns once every pod serves the next certificate. */
export async function rotateToNext(handover: Handover, stop: AbortSignal): Promise<void> {
  const { release } = handover;
  const { steps, findings } = await reconcileAndWait(release, requestFor(handover) ?? {}, { linger: 0, stop });
  const failure = findings.find(isFailure);
  if (failure)
    throw new Error(`The pods have not all moved to the next certificate. ${failure.message} Then run this again.`);
  // A pod that was replaced takes requests until the Service's routes have followed.
  if (steps.some(({ action }) => action === 'Restart')) await sleep(release.settings.settle);
}
