import { InputError } from '../errors.ts';
import type { Entry, Served } from '../model/observed.ts';
import { phaseOf } from '../plan/phases.ts';
import { ownedTargets } from '../plan/targets/ownership.ts';
import { verdicts, type Verdict } from '../plan/targets/verdicts.ts';
import { probeWithin } from '../pods/probe.ts';
import { recordEvent } from './apply.ts';
import { observeWithPods } from './observe.ts';
import type { Release } from './release.ts';

export async function checkRelease(release: Release): Promise<Verdict[]> {
  const { settings } = release;
  const { observed } = await observeWithPods(release);
  const urls = new Map<Entry, Served>();
  // A webhook that runs outside the cluster has no pods to ask.
  if (observed.pods.pods.length === 0) {
    const byUrl = ownedTargets(observed, settings).flatMap(({ entries }) => entries.filter(({ service }) => !service));
    for (const entry of byUrl) urls.set(entry, await probeWithin(release.client, entry.host, entry.port, entry.host));
  }
  const result = verdicts(observed, urls, settings, release.now());
  if (result.length === 0)
    throw new InputError('There is no target to check: name one, such as with --validating-webhook.');
  return result;
}

/** Helm deletes the pod of `helm test`, so the first failed check is kept in an Event. */
export async function recordRefusal(release: Release, results: Verdict[]): Promise<void> {
  const failed = results.find(({ ok }) => !ok);
  if (!failed || phaseOf(release.settings).isByHand) return;
  const { target, entry, server, message = '' } = failed;
  const where = [target, entry, server].filter(Boolean).join(', ');
  await recordEvent(release, {
    type: 'Warning',
    reason: 'Failed',
    message: `The check of ${where} failed: ${message}`,
  });
}
