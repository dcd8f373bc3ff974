import { nudgePod, restartWorkload } from '../cluster/pods/workloads.ts';
import { encodeBundleSecret } from '../cluster/secrets/bundle-secret.ts';
import { encodeCaSecret } from '../cluster/secrets/ca-secret.ts';
import { whyImmutable } from '../cluster/secrets/immutable.ts';
import { encodeKeptKeys } from '../cluster/secrets/kept-keys.ts';
import {
  changesData,
  secretPath,
  writeSecret,
  type Secret,
  type SecretContent,
  type SecretRef,
} from '../cluster/secrets/secret.ts';
import { encodeIssued, encodeSuccessor, encodeUpdated } from '../cluster/secrets/serving-secret.ts';
import { targetPath } from '../cluster/targets/kinds.ts';
import { patchBundle } from '../cluster/targets/patch.ts';
import { register } from '../cluster/targets/registrations.ts';
import type { Client } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { InputError, messageOf } from '../lib/errors.ts';
import type { KeyPair } from '../pki/certificate.ts';
import { topOf } from '../pki/chain.ts';
import { createCa, issueCertificate } from '../pki/issue.ts';
import { whyRefused } from '../pki/verify.ts';
import { issuerOf } from '../plan/issuers/issuers.ts';
import type { Reason } from '../plan/model/finding.ts';
import type { Target } from '../plan/model/observed.ts';
import { withNewCa } from '../plan/model/record.ts';
import type { Step } from '../plan/steps.ts';
import { perCertificate } from '../settings/settings.ts';
import { createEvent, type EventNote } from './events.ts';
import type { Snapshot } from './observe.ts';
import { caRef, servingRef, type Release } from './release.ts';

const NEW_KEY = { what: 'a new key to be made', isOptional: true };
const WARNING_REASONS: Reason[] = ['UnknownCa', 'Unreadable', 'SkipsVerification', 'KeyKept'];

type StepOf<A extends Step['action']> = Step & { action: A };

function clientOf({ clusters }: Release, { ref }: Target): Client {
  const client = clusters.clientFor(ref.cluster);
  if (!client) throw new ApiError(409, `The kubeconfig of ${ref.cluster ?? ''} changed.`);
  return client;
}

/** Issues a certificate and verifies it, since a CA may forbid what we ask of it. */
export async function issueChecked(release: Release, { signer, names, request }: StepOf<'Issue'>): Promise<KeyPair> {
  const { settings } = release;
  const pair = await release.deadline.during(NEW_KEY, () => issueCertificate(signer, names, request));
  // The API server never sees a certificate that has no name.
  const why = names[0] && whyRefused(pair.chain, [topOf(signer.chain)], names[0], release.now());
  if (!why) return pair;
  throw new InputError(
    `${issuerOf(settings).caPlace(settings)}, holds a CA whose certificate for ${names.join(', ')} ` +
      `would be refused: ${why}. Use a CA whose constraints allow server certificates with these names.`,
  );
}

function store(
  { client, settings }: Release,
  ref: SecretRef,
  old: Secret | undefined,
  content: SecretContent,
): Promise<void> {
  if (old?.immutable && changesData(old, content)) throw new InputError(whyImmutable(old, settings));
  return writeSecret(client, ref, old, content);
}

/** Saves the keys of others that `step` is about to overwrite. */
async function keepKeys(release: Release, { caSecret, servingSecrets }: Snapshot, step: Step): Promise<void> {
  const serving = 'keep' in step && step.keep.length > 0 && servingSecrets.get(step.secret);
  if (serving) await store(release, caRef(release.settings), caSecret, encodeKeptKeys(serving, step.keep));
}

/** A pod that has loaded a certificate which came after our read of the Secret only looks stale. */
async function checkUnchanged(
  { client, settings: { namespace } }: Release,
  { servingSecrets }: Snapshot,
): Promise<void> {
  for (const [name, read] of servingSecrets) {
    const live = await client.get<Secret>(secretPath({ namespace, name }));
    if (live?.metadata.resourceVersion !== read?.metadata.resourceVersion)
      throw new ApiError(409, `Secret ${name} changed.`);
  }
}

async function writeServing(
  release: Release,
  existing: Secret | undefined,
  step: Extract<Step, { secret: string }>,
): Promise<void> {
  const settings = perCertificate(release.settings).find(({ secret }) => secret === step.secret) ?? release.settings;
  const content =
    step.action === 'Issue'
      ? encodeIssued(existing, await issueChecked(release, step), step, settings)
      : step.action === 'StoreSuccessor'
        ? encodeSuccessor(existing, step, settings)
        : existing && encodeUpdated(existing, step, settings);
  if (content) await store(release, servingRef(settings), existing, content);
}

async function write(release: Release, snapshot: Snapshot, step: Step): Promise<unknown> {
  const { client, settings } = release;
  const { caSecret, servingSecrets, bundleSecret } = snapshot;
  switch (step.action) {
    case 'StoreTrust': {
      const { newCa } = step;
      const ca = newCa && (await release.deadline.during(NEW_KEY, () => createCa(newCa)));
      const record = ca ? withNewCa(step.record, ca) : step.record;
      return store(release, caRef(settings), caSecret, encodeCaSecret(record));
    }
    case 'StoreBundle': {
      const ref = { namespace: settings.namespace, name: step.name };
      return store(release, ref, bundleSecret, encodeBundleSecret(step.caBundle));
    }
    case 'Issue':
    case 'StoreSuccessor':
    case 'UpdateSecret':
      return writeServing(release, servingSecrets.get(step.secret), step);
    case 'PatchBundle':
      return release.targets.accept(
        step.target,
        await patchBundle(clientOf(release, step.target), step.target, step.changes),
      );
    case 'Register':
      return register(clientOf(release, step.target), step, settings);
    case 'Unregister':
      return clientOf(release, step.target).delete(targetPath(step.target.ref), step.target.resourceVersion);
    case 'Nudge':
      release.memory.nudgedAt.set(step.pod, release.now());
      return nudgePod(client, settings.namespace, step.pod, release.now());
    case 'Restart':
      await checkUnchanged(release, snapshot);
      return restartWorkload(client, settings.namespace, step.workload, step.fingerprint, release.now());
  }
}

/** An Event is a courtesy: failing to record one never fails a run. */
export async function recordEvent(release: Release, note: EventNote): Promise<void> {
  const { client, settings, log } = release;
  await createEvent(client, servingRef(settings), note, release.now()).catch((error: unknown) => {
    log.warn(`Not every Event was recorded. ${messageOf(error)}`);
  });
}

export async function applyStep(release: Release, snapshot: Snapshot, step: Step): Promise<void> {
  await keepKeys(release, snapshot, step);
  await write(release, snapshot, step);
  const { action, object } = step;
  release.memory.hasWritten = true;
  if (action === 'PatchBundle') release.memory.patchedAt = release.now();
  for (const { reason, message } of step.notes) {
    const isWarning = WARNING_REASONS.includes(reason);
    release.log[isWarning ? 'warn' : 'info'](message, { reason, action, object });
    await recordEvent(release, { type: isWarning ? 'Warning' : 'Normal', reason, message: `${object}: ${message}` });
  }
}
