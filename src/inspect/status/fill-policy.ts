// Whether the fill policy is in effect. A dry run shows that best; without the right to one, its objects are read.
import { FILL_API_PATHS } from '../../cluster/fill-policy.ts';
import { bundleAfterWipe } from '../../cluster/targets/patch.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { List } from '../../kube/objects.ts';
import { encodeBundle } from '../../plan/ca/bundle.ts';
import type { BundleSecret, Observed } from '../../plan/model/observed.ts';
import { trustedCas } from '../../plan/model/record.ts';
import { namedEntries } from '../../plan/targets/ownership.ts';
import type { Release } from '../../run/release.ts';
import { targetName } from '../../settings/names.ts';

export interface FillStatus {
  state: 'off' | 'inEffect' | 'notInEffect' | 'unknown';
  message: string;
}

interface Binding {
  spec: { policyName: string; paramRef?: { name?: string; namespace?: string } };
}

const RESTORE = 'Upgrade the release to restore it.';

const notInEffect = (message: string): FillStatus => ({ state: 'notInEffect', message });

/** Undefined when there is no entry to try it on. */
async function byDryRun(release: Release, { targets }: Observed, wanted: string): Promise<FillStatus | undefined> {
  const [tried] = targets
    .filter((target) => target.state === 'present')
    .filter(({ ref, injectedBy }) => !ref.cluster && !injectedBy)
    .flatMap((target) => namedEntries(target, release.settings).map((entry) => ({ target, entry })))
    .filter(({ entry }) => !entry.skipsVerification);
  if (!tried) return undefined;
  const filled = await bundleAfterWipe(release.client, tried.target, tried.entry);
  const trial = `In a dry run, a wiped caBundle of ${targetName(tried.target.ref)}`;
  if (!filled) return notInEffect(`${trial} stayed empty. If the policy or its binding is gone: ${RESTORE}`);
  if (filled !== wanted) return notInEffect(`${trial} got another bundle than ours. Look for a second policy.`);
  return { state: 'inEffect', message: `${trial} was filled.` };
}

async function byReading(client: Client, namespace: string, { name, forbidden }: BundleSecret): Promise<FillStatus> {
  for (const path of FILL_API_PATHS) {
    const bindings = await client.get<List<Binding>>(`${path}/mutatingadmissionpolicybindings`);
    if (!bindings) continue;
    const policy = bindings.items.find(
      ({ spec: { paramRef } }) => paramRef?.name === name && paramRef.namespace === namespace,
    )?.spec.policyName;
    if (!policy) return notInEffect(`No MutatingAdmissionPolicyBinding refers to Secret ${name}. ${RESTORE}`);
    if (!(await client.get(`${path}/mutatingadmissionpolicies/${encodeURIComponent(policy)}`)))
      return notInEffect(`MutatingAdmissionPolicy ${policy} does not exist. ${RESTORE}`);
    if (forbidden) return { state: 'unknown', message: forbidden };
    return { state: 'inEffect', message: `Policy ${policy}, its binding and its bundle exist; no dry run was made.` };
  }
  return notInEffect('This cluster does not serve MutatingAdmissionPolicy.');
}

function unknown(error: unknown): FillStatus {
  if (!(error instanceof ApiError)) throw error;
  return { state: 'unknown', message: error.message };
}

export async function fillStatus(release: Release, observed: Observed): Promise<FillStatus> {
  const { bundleSecret, record } = observed;
  if (!bundleSecret) return { state: 'off', message: 'The release does not ask for it.' };
  const wanted = encodeBundle(trustedCas(record)).caBundle;
  if (!bundleSecret.forbidden && (!wanted || bundleSecret.caBundle !== wanted))
    return notInEffect(`Secret ${bundleSecret.name} does not hold the current bundle. Run reconcile.`);
  const tried = await byDryRun(release, observed, wanted).catch(unknown);
  if (tried && tried.state !== 'unknown') return tried;
  return byReading(release.client, release.settings.namespace, bundleSecret).catch(unknown);
}
