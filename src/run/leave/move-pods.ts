// Moves the pods to the next certificate in the order of any rotation: the bundles, then the Secret, then the pods.
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeKeptKeys } from '../../cluster/secrets/kept-keys.ts';
import { encodeRendered } from '../../cluster/secrets/rendered-secret.ts';
import { writeSecret } from '../../cluster/secrets/secret.ts';
import { StoppedError } from '../../lib/errors.ts';
import { MINUTE } from '../../lib/time.ts';
import { isSame } from '../../pki/certificate.ts';
import { planBundles } from '../../plan/ca/bundle.ts';
import { podName, type Observed } from '../../plan/model/observed.ts';
import { emptyRecord, trustedCas, type CaRecord } from '../../plan/model/record.ts';
import { planBundleSecret } from '../../plan/optional/fill-policy.ts';
import { planReload } from '../../plan/pods/reload.ts';
import { stalePods } from '../../plan/pods/stale.ts';
import { keysToKeep } from '../../plan/serving/others-keys.ts';
import { keysFor } from '../../plan/serving/secret.ts';
import { assess, type Situation } from '../../plan/situation.ts';
import type { Step } from '../../plan/steps.ts';
import { applyStep } from '../apply.ts';
import { observe, observeWithPods, type Snapshot } from '../observe.ts';
import { Progress } from '../progress.ts';
import { recoverFrom } from '../refused-write.ts';
import { caRef, servingRef, type Release } from '../release.ts';
import { stillPending } from '../waiting.ts';
import type { NextCertificate } from './next-manifests.ts';

const POD_INTERVAL = 300;
/** After this, a pod that we cannot see has had the Secret from the kubelet. */
const UNSEEN_PATIENCE = 2 * MINUTE;

export const situationOf = ({ settings, memory, now }: Release, observed: Observed): Situation =>
  assess(observed, settings, memory, now());

/** What the bundles hold until Helm takes over. It is never stored. */
function withNextCas({ observed, settings }: Situation, { cas }: NextCertificate): CaRecord {
  const trusted = [...trustedCas(observed.record), ...cas].map((certificate) => ({ certificate }));
  return { ...(observed.record ?? emptyRecord(settings.issuer)), trusted };
}

async function applyEach(release: Release, snapshot: Snapshot, steps: Step[]): Promise<void> {
  for (const step of steps)
    await applyStep(release, snapshot, step).catch((error: unknown) => recoverFrom(error, release, step));
}

async function trustNext(release: Release, next: NextCertificate): Promise<void> {
  for (;;) {
    const snapshot = await observe(release);
    const situation = situationOf(release, snapshot.observed);
    const [blocker] = situation.blockers;
    if (blocker) throw new Error(`${blocker} cannot be given the next CA. Mend that, and run this again.`);
    const record = withNextCas(situation, next);
    const steps = [planBundleSecret, planBundles].flatMap((part) => part(record, situation).steps ?? []);
    if (steps.length === 0) return;
    await applyEach(release, snapshot, steps);
  }
}

/** Under the keys of the next manifests, and under those that the running pods read. */
async function storeNext(release: Release, next: NextCertificate): Promise<void> {
  const { client, settings } = release;
  const { observed, servingSecret, caSecret } = await observe(release);
  const situation = situationOf(release, observed);
  const keys = keysFor(withNextCas(situation, next), situation);
  const kept = keysToKeep(keys, 'newPair', situation);
  if (servingSecret && kept.length > 0)
    await writeSecret(client, caRef(settings), caSecret, encodeKeptKeys(servingSecret, kept));

  const content = encodeRendered(next.secret, keys, next.cas.slice(0, 1));
  await writeSecret(client, servingRef(settings), servingSecret, content);
}

/** Nudges or restarts the pods, as a run does. */
async function untilServed(release: Release, next: NextCertificate, stop: AbortSignal): Promise<void> {
  const progress = new Progress(release);
  while (!stop.aborted) {
    const snapshot = await observeWithPods(release);
    const { pods, serving } = snapshot.observed;
    const situation = situationOf(release, snapshot.observed);
    const { steps = [], findings = [] } = planReload(withNextCas(situation, next), situation);
    await applyEach(release, snapshot, steps);

    const pending = stillPending(findings, situation.now);
    const stale = stalePods(pods, next.chain).map(podName);
    if (stale.length > 0 && steps.length + pending.length === 0) {
      throw new Error(
        `These pods still serve the present certificate: ${stale.join(', ')}. Both are trusted. Restart the pods, ` +
          'or give --restart deployment/NAME, and run this again.',
      );
    }
    const waitUntil = (serving?.changedAt ?? 0) + UNSEEN_PATIENCE;
    if (situation.now < waitUntil && pods.pods.some(({ ready, chain }) => ready && !chain)) {
      const message = 'Not every pod can be seen, so the kubelet gets its full time to deliver the certificate.';
      pending.push({ level: 'info', reason: 'PodUnseen', message, waitUntil });
    }
    if (stale.length + pending.length === 0) return;
    progress.show(pending);
    await sleep(POD_INTERVAL);
  }
  throw new StoppedError('Run it again to go on.');
}

export async function movePods(release: Release, next: NextCertificate, stop: AbortSignal): Promise<void> {
  const { serving } = (await observe(release)).observed;
  if (!isSame(serving?.chain?.[0], next.chain[0]) || serving?.fault) {
    await trustNext(release, next);
    await sleep(release.settings.settle);
    await storeNext(release, next);
  }
  await untilServed(release, next, stop);
  // A pod that was replaced takes requests until the Service's routes have followed.
  await sleep(release.settings.settle);
}
