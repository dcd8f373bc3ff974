import { helmReleaseOf } from '../cluster/helm-marks.ts';
import { liveServices } from '../cluster/pods/live-services.ts';
import { checkNotFenced } from '../cluster/secrets/additional-secret.ts';
import { readBundleSecret } from '../cluster/secrets/bundle-secret.ts';
import { decodeCaSecret, recordIn } from '../cluster/secrets/ca-secret.ts';
import { certManagerClaim } from '../cluster/secrets/cert-manager.ts';
import { whyImmutable } from '../cluster/secrets/immutable.ts';
import { secretPath, type Secret } from '../cluster/secrets/secret.ts';
import { decodeServingSecret } from '../cluster/secrets/serving-secret.ts';
import { readUserMaterial } from '../cluster/secrets/user-material.ts';
import { issuerOf } from '../plan/issuers/issuers.ts';
import {
  SKIPPED_PODS,
  withPods,
  type Observed,
  type ObservedCertificate,
  type ServingSecret,
} from '../plan/model/observed.ts';
import { hasIssuer, type CaRecord } from '../plan/model/record.ts';
import { bundleSecretName } from '../plan/optional/fill-policy.ts';
import { otherServicesIn } from '../plan/serving/evidence.ts';
import { targetName } from '../settings/names.ts';
import { perCertificate, type Settings } from '../settings/settings.ts';
import { observePods } from './observe-pods.ts';
import type { Release } from './release.ts';

/** An observation, and the Secrets as they were read, for the writes that follow from it. */
export interface Snapshot {
  observed: Observed;
  caSecret?: Secret;
  /** By name. */
  servingSecrets: ReadonlyMap<string, Secret | undefined>;
  bundleSecret?: Secret;
}

/** Another run has changed the issuer since this one took its settings. */
export class IssuerChanged extends Error {}

/** For a Secret that we are to write, also who else may be using it. */
async function observeServing({ client }: Release, settings: Settings, secret: Secret): Promise<ServingSecret> {
  const serving = decodeServingSecret(secret, settings);
  checkNotFenced(secret.metadata, settings);
  const others = serving.chain && !serving.issuedByUs ? otherServicesIn(serving.chain[0], settings) : [];
  return {
    ...serving,
    certManagerClaim: await certManagerClaim(client, secret),
    liveServices: await liveServices(client, settings.namespace, others),
  };
}

/** Helm deletes a Secret that is a hook just before it creates it anew. */
function noteLoss({ memory: { lostAt }, now }: Release, name: string, secret: Secret | undefined): void {
  if (!secret && lostAt.has(name)) lostAt.set(name, lostAt.get(name) ?? now());
  else if (secret && helmReleaseOf(secret.metadata)) lostAt.set(name, undefined);
  else lostAt.delete(name);
}

async function observeCertificates(
  release: Release,
  secrets: Snapshot['servingSecrets'],
  areWritten: boolean,
): Promise<ObservedCertificate[]> {
  const certificates: ObservedCertificate[] = [];
  for (const own of perCertificate(release.settings)) {
    const read = secrets.get(own.secret);
    const serving = read && (areWritten ? await observeServing(release, own, read) : decodeServingSecret(read));
    noteLoss(release, own.secret, read);
    certificates.push({ secret: own.secret, serving, pods: SKIPPED_PODS });
  }
  return certificates;
}

export interface Scope {
  /** For work that does not depend on the user's CA or certificate, which may be gone already. */
  skipsUserMaterial?: boolean;
  replacesProvided?: boolean;
}

/** `leave` brings the next certificate itself. */
export const FOR_HAND_OVER: Scope = { skipsUserMaterial: true, replacesProvided: true };

/** Reads what the settings name, and what the record of an earlier observation adds to that. */
async function readAll(release: Release, earlier: CaRecord | undefined, scope: Scope): Promise<Snapshot> {
  const { settings, client } = release;
  const { namespace } = settings;
  const readSecret = (name: string): Promise<Secret | undefined> => client.get(secretPath({ namespace, name }));
  const writesServing = issuerOf(settings).makesCertificate || scope.replacesProvided === true;

  // Targets first and the record last: a write that rests on something outdated then always conflicts.
  const targets = await release.targets.readAll(earlier?.targets ?? []);
  const bundleName = bundleSecretName(settings, earlier);
  const bundle = bundleName ? await readBundleSecret(client, { namespace, name: bundleName }) : {};
  const servingSecrets = new Map<string, Secret | undefined>();
  for (const { secret } of perCertificate(settings)) servingSecrets.set(secret, await readSecret(secret));
  const user = scope.skipsUserMaterial
    ? undefined
    : await readUserMaterial(client, settings, servingSecrets.get(settings.secret));
  const caSecret = await readSecret(settings.caSecret);

  const stored = caSecret && decodeCaSecret(caSecret);
  if (settings.keepsIssuer && stored?.record && !hasIssuer(stored.record, settings.issuer) && recordIn(caSecret)) {
    throw new IssuerChanged("The release's issuer has changed meanwhile. Run this again, to go by its new settings.");
  }
  const certificates = await observeCertificates(release, servingSecrets, writesServing);
  const written = [...(writesServing ? servingSecrets.values() : []), caSecret, bundle.raw];
  const immutableSecrets = written.flatMap((secret) => (secret?.immutable ? [whyImmutable(secret, settings)] : []));
  const observed = { ...targets, ...stored, certificates, immutableSecrets, bundleSecret: bundle.seen, user };
  return { observed, caSecret, servingSecrets, bundleSecret: bundle.raw };
}

/** Whether all that its own record names has been read. */
function isComplete({ record, targets, bundleSecret }: Observed, settings: Settings): boolean {
  const read = new Set(targets.map(({ ref }) => targetName(ref)));
  const hasTargets = record?.targets.every((ref) => read.has(targetName(ref))) ?? true;
  return hasTargets && bundleSecret?.name === bundleSecretName(settings, record);
}

/** Everything but the pods. */
export async function observe(release: Release, scope: Scope = {}): Promise<Snapshot> {
  const { settings, memory } = release;
  let snapshot: Snapshot;
  do {
    snapshot = await readAll(release, memory.lastRecord, scope);
    memory.lastRecord = snapshot.observed.record;
  } while (!isComplete(snapshot.observed, settings));
  await release.mandate?.checkObserved(snapshot.observed, release.now());
  return snapshot;
}

export async function observeWithPods(release: Release): Promise<Snapshot> {
  const snapshot = await observe(release);
  return { ...snapshot, observed: withPods(snapshot.observed, await observePods(release, snapshot.observed)) };
}
