// Webhook configurations that the Job creates, in place of Helm, once the pods serve.
import { targetName } from '../../settings/names.ts';
import { bundleFor } from '../ca/bundle.ts';
import type { Finding } from '../model/finding.ts';
import type { Observed, Registration, Target } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import { whyNotAnswering } from '../pods/readiness.ts';
import { targetPatience, type Situation } from '../situation.ts';
import type { Outcome, Step } from '../steps.ts';
import { ourEntries } from '../targets/ownership.ts';

export function awaitsRegistration(target: Target): boolean {
  if (!target.registration || target.state === 'failed') return false;
  return target.state === 'absent' || (!target.injectedBy && (!target.matchesRegistration || !target.registeredByUs));
}

export function removals({ targets }: Pick<Observed, 'targets'>, isUnwanted: (target: Target) => boolean): Step[] {
  return targets.flatMap((target): Step[] => {
    if (target.state !== 'present' || !target.registeredByUs || !isUnwanted(target)) return [];
    const notes = [{ reason: 'Unwanted' as const, message: 'Delete the configuration' }];
    return [{ action: 'Unregister', object: targetName(target.ref), target, notes }];
  });
}

/** During an uninstall the owner goes first, and a configuration that was made after it would stay for ever. */
function whyNotCreate({ state, ref, registration }: Target, situation: Situation): Finding | undefined {
  if (state !== 'absent' || !registration?.missingOwner) return undefined;
  const owner = targetName({ kind: 'validating', name: registration.missingOwner });
  const message = `${targetName(ref)} is not registered, since its owner ${owner} does not exist. Run helm upgrade to bring it back.`;
  return { level: 'error', reason: 'Missing', message, waitUntil: targetPatience(situation) };
}

/** The pre hook takes a configuration's owner off while the old watch still runs, and neither may put it back. */
function registrationFor({ state, registration }: Target, { role }: Situation): Registration | undefined {
  return registration && state === 'present' && (role.precedesHelm || role.isRoutine)
    ? { ...registration, owner: undefined }
    : registration;
}

function lacksOwner(target: Target, { owner }: Registration): boolean {
  return (
    !!owner && target.state === 'present' && !target.injectedBy && !target.owners?.some(({ uid }) => uid === owner.uid)
  );
}

function register(target: Target, record: CaRecord, situation: Situation): Step | Finding | undefined {
  const registration = registrationFor(target, situation);
  if (!registration || !(awaitsRegistration(target) || lacksOwner(target, registration))) return undefined;
  const object = targetName(target.ref);
  const live = target.state === 'present' ? ourEntries(target, situation.settings, situation.observed) : [];
  if (target.state === 'present' && !target.registeredByUs && live.length === 0) {
    return {
      level: 'invalid',
      reason: 'ForeignTarget',
      message: `${object} exists and belongs to another webhook. Delete it, or rename the release.`,
    };
  }
  const why = whyNotAnswering(record, situation);
  if (why)
    return {
      level: 'error',
      reason: 'NotAnswering',
      message: `${object} is not registered yet. ${why}.`,
      waitUntil: Infinity,
    };
  const ownerless = whyNotCreate(target, situation);
  if (ownerless) return ownerless;
  const note =
    target.state === 'absent'
      ? ({ reason: 'Missing', message: 'Create the configuration' } as const)
      : ({ reason: 'SpecDrift', message: 'Set the configuration as specified' } as const);
  const caBundles = registration.webhooks.map(
    ({ name }) => bundleFor(live.find((entry) => entry.name === name)?.cas ?? [], record, situation).caBundle,
  );
  return { action: 'Register', object, target, registration, caBundles, notes: [note] };
}

export function planRegistration(record: CaRecord, situation: Situation): Outcome {
  const { observed, settings } = situation;
  if (!settings.registerFrom) return {};
  // A lost ConfigMap must not switch the webhook off.
  if (observed.registrationsMissing) {
    const message = `ConfigMap ${settings.namespace}/${settings.registerFrom} does not exist. Run helm upgrade to bring it back.`;
    return { findings: [{ level: 'error', reason: 'Missing', message, waitUntil: targetPatience(situation) }] };
  }
  const results = observed.targets.flatMap((target) => register(target, record, situation) ?? []);
  // While the list of clusters is unknown, so is which of them are no longer wanted.
  const isUnwanted = ({ named, ref }: Target): boolean => !named && !(ref.cluster && observed.clustersUnlisted);
  return {
    steps: [...removals(observed, isUnwanted), ...results.filter((result) => 'action' in result)],
    findings: results.filter((result) => 'level' in result),
  };
}
