// What an uninstall asks for.
import { wasAdditional } from '../cluster/secrets/additional-secret.ts';
import { isBundleSecret } from '../cluster/secrets/bundle-secret.ts';
import { recordIn } from '../cluster/secrets/ca-secret.ts';
import { holdsKeptKeys } from '../cluster/secrets/kept-keys.ts';
import { checkRole, hasOurFormat, ORIGIN_LABEL, secretPath, type Secret } from '../cluster/secrets/secret.ts';
import { decodeServingSecret } from '../cluster/secrets/serving-secret.ts';
import { registrationsPath } from '../cluster/targets/registrations.ts';
import { hasStatus, unlessForbidden } from '../kube/errors.ts';
import { issuerOf } from '../plan/issuers/issuers.ts';
import type { Finding } from '../plan/model/finding.ts';
import { removals } from '../plan/optional/registration.ts';
import { targetName } from '../settings/names.ts';
import { perCertificate } from '../settings/settings.ts';
import { applyStep } from './apply.ts';
import { observe } from './observe.ts';
import type { Release } from './release.ts';
import type { RunResult } from './run.ts';

/** Throws if one has a newer format, whose rules for deleting we do not know. */
async function readSecrets({ client, settings }: Release): Promise<{ serving: Secret[]; ca?: Secret }> {
  const read = (name: string): Promise<Secret | undefined> =>
    client.get<Secret>(secretPath({ namespace: settings.namespace, name }));
  const ca = await read(settings.caSecret);
  const named = perCertificate(settings).map(({ secret }) => secret);
  const found = await Promise.all(named.map(read));
  // After an uninstall, only the record knows the additional certificates.
  for (const name of recordIn(ca)?.additional?.secrets ?? []) {
    const secret = named.includes(name) ? undefined : await read(name).catch(unlessForbidden);
    if (secret && wasAdditional(secret.metadata)) found.push(secret);
  }
  const serving = found.filter((each) => each !== undefined);
  for (const secret of [...serving, ...(ca ? [ca] : [])]) hasOurFormat(secret);
  return { serving, ca };
}

function holdsOnlyOurs(serving: Secret, { settings }: Release): boolean {
  const { chain, issuedByUs } = decodeServingSecret(serving);
  return issuerOf(settings).makesCertificate && (issuedByUs || !chain);
}

/** Also one that is left of an earlier revision's policy, if this run may see it. */
async function findBundleSecret({ client, settings, log }: Release, ca?: Secret): Promise<Secret | undefined> {
  const name = settings.bundleSecret ?? recordIn(ca)?.bundleSecret?.name;
  if (!name) return undefined;
  try {
    const secret = await client.get<Secret>(secretPath({ namespace: settings.namespace, name }));
    return secret && isBundleSecret(secret) ? secret : undefined;
  } catch (error) {
    if (settings.bundleSecret || !hasStatus(error, 403)) throw error;
    log.warn('It may be left behind, since this run has no right on it. It holds no key.', {
      object: `Secret/${name}`,
    });
    return undefined;
  }
}

function whyStays(secret: Secret, isServing: boolean, release: Release): string | undefined {
  const isOurs = secret.metadata.labels?.[ORIGIN_LABEL] === 'created' && (!isServing || holdsOnlyOurs(secret, release));
  if (!isOurs) return 'we did not make it';
  return holdsKeptKeys(secret) ? 'it keeps a private key that we did not make' : undefined;
}

/** The Secrets that we made. Adopted and provided ones are not among them. */
export async function findOurSecrets(release: Release, { spareServing = false } = {}): Promise<Secret[]> {
  const { serving, ca } = await readSecrets(release);
  if (ca) checkRole(ca, 'ca');
  const ours: Secret[] = [];
  const candidates = [...(spareServing ? [] : serving), await findBundleSecret(release, ca), ca];
  for (const secret of candidates.filter((each) => each !== undefined)) {
    const why = whyStays(secret, serving.includes(secret), release);
    if (why) release.log.info(`It stays, since ${why}`, { object: `Secret/${secret.metadata.name}` });
    else ours.push(secret);
  }
  return ours;
}

/** Returns the names of those that were still there. One that has changed since it was read stops it. */
export async function deleteSecrets(
  { client, settings: { namespace } }: Release,
  secrets: Secret[],
): Promise<string[]> {
  const deleted: string[] = [];
  for (const { metadata } of secrets) {
    const { name, resourceVersion } = metadata;
    if (await client.delete(secretPath({ namespace, name }), resourceVersion)) deleted.push(name);
  }
  return deleted;
}

export async function unregisterAll(release: Release, dryRun: boolean): Promise<RunResult> {
  const { client, settings } = release;
  await readSecrets(release);
  // The ConfigMap goes first, or a run that is still going would register everything again.
  if (settings.registerFrom && !dryRun)
    await client.delete(registrationsPath(settings.namespace, settings.registerFrom));
  const snapshot = await observe(release, { skipsUserMaterial: true });
  const steps = removals(snapshot.observed, () => true);
  if (!dryRun) for (const step of steps) await applyStep(release, snapshot, step);
  const findings = snapshot.observed.targets
    .filter((target) => target.state === 'failed')
    .map(({ ref, reason, message }): Finding => ({
      level: 'error',
      reason,
      message: `${targetName(ref)} may be left behind: ${message}`,
    }));
  return { steps, findings };
}
