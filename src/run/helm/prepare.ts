// Changes to metadata that no request depends on, but Helm's next command does. They follow each pass of the loop, so
// a run also mends what a kill has left undone.
import { dropBundleClaims, dropSelectorClaims } from '../../cluster/targets/claims.ts';
import { KINDS, targetPath } from '../../cluster/targets/kinds.ts';
import { isOurOwner } from '../../cluster/targets/registrations.ts';
import { ApiError, mayNotChangeOwners } from '../../kube/errors.ts';
import { isOurManager } from '../../kube/objects.ts';
import { InputError, messageOf } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import type { PresentTarget } from '../../plan/model/observed.ts';
import { ownedTargets, type OwnedTarget } from '../../plan/targets/ownership.ts';
import { targetName } from '../../settings/names.ts';
import type { Snapshot } from '../observe.ts';
import type { Release } from '../release.ts';
import { offerSecrets } from './offer.ts';

/** When registerAfterReady is switched off, Helm takes the configuration over and deletes the owner that we gave it. */
async function disown({ client, log }: Release, { ref, owners = [], registeredByUs }: PresentTarget): Promise<void> {
  if (!registeredByUs || !owners.some(isOurOwner)) return;
  const object = targetName(ref);
  const ownerReferences = owners.filter((owner) => !isOurOwner(owner));
  const patch = { metadata: { ownerReferences } };
  await client.patch(targetPath(ref), 'merge', patch).catch((error: unknown) => {
    if (!mayNotChangeOwners(error)) throw error;
    throw new InputError(
      `${object} would be deleted with the owner that it got from registerAfterReady, and this cluster does not let us ` +
        `remove that. Run: kubectl patch ${KINDS[ref.kind].resource} ${ref.name} --type merge --patch '${JSON.stringify(patch)}'`,
    );
  });
  log.info('Remove its owner, so that Helm can take it over', { object });
}

async function freeSelectors({ client, log, settings }: Release, { target, entries }: OwnedTarget): Promise<void> {
  // A manager that applies would take its claim back at once, so that is worth it only just before Helm's turn.
  const claims = (target.selectorClaims ?? []).filter(
    ({ entry, isApplied }) => entries.some(({ name }) => name === entry) && (!isApplied || settings.role.precedesHelm),
  );
  if (claims.length === 0) return;
  const object = targetName(target.ref);
  const managers = unique(claims.map(({ manager }) => JSON.stringify(manager))).join(', ');
  try {
    await dropSelectorClaims(client, target.ref, claims);
    log.info(`Let Helm set the selectors that field manager ${managers} has added to`, { object });
  } catch (error) {
    log.warn(`Helm 4 will need --force-conflicts, since ${managers} holds its selectors. ${messageOf(error)}`, {
      object,
    });
  }
}

/** Server-side apply removes a caBundle that leaves the manifest, unless Helm no longer owns it. */
async function keepBundles({ client, log }: Release, { target, entries }: OwnedTarget): Promise<void> {
  if (await dropBundleClaims(client, target.ref, entries, (manager) => !isOurManager(manager)))
    log.info('Keep the caBundle that Helm has rendered', { object: targetName(target.ref) });
}

async function giveUpBundles({ clusters }: Release, { ref, entries }: PresentTarget): Promise<void> {
  const client = clusters.clientFor(ref.cluster);
  if (client) await dropBundleClaims(client, ref, entries, isOurManager);
}

export async function prepareForHelm(release: Release, snapshot: Snapshot): Promise<void> {
  const { settings, log } = release;
  const { isByHand, precedesHelm } = settings.role;
  const { observed } = snapshot;
  // Trust is whole without it, and the next run tries again.
  const warnOf = (object: string) => (error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    log.warn(`Helm may conflict with us, should it render this again. ${error.message}`, { object });
  };
  for (const owned of ownedTargets(observed, settings)) {
    const { target } = owned;
    if (target.registration ?? (settings.registerFrom && target.registeredByUs)) continue;
    if (target.hasOurClaim) await giveUpBundles(release, target).catch(warnOf(targetName(target.ref)));
    if (isByHand || !target.named || target.ref.cluster) continue;
    if (precedesHelm) await disown(release, target);
    if (precedesHelm && observed.record && target.bundleWriter) await keepBundles(release, owned);
    await freeSelectors(release, owned);
  }
  await offerSecrets(release, snapshot).catch(warnOf(`Secret/${settings.secret}`));
}
