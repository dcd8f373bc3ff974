// A wrong name in a person's flags stops the run before its first write. What is wrong with the release itself does not,
// since the other targets still need their renewal.
import { targetName } from '../../settings/names.ts';
import type { TargetRef } from '../../settings/settings.ts';
import type { Finding, Reason } from '../model/finding.ts';
import type { Target } from '../model/observed.ts';
import type { Situation } from '../situation.ts';
import { targetFindings } from './findings.ts';
import { ourEntries } from './ownership.ts';

const isAmong = (refs: TargetRef[], ref: TargetRef): boolean => refs.map(targetName).includes(targetName(ref));

const isMissing = (target: Target): boolean =>
  target.state === 'absent' || (target.state === 'failed' && target.lacksKubeconfig === true);

/** The findings about `target` that a flag would have caused. */
function reasonsToStop(target: Target, { settings, observed }: Situation): Reason[] {
  const { typed } = settings;
  if (!typed) return [];
  const { ref } = target;
  const isRecorded = isAmong(observed.record?.targets ?? [], ref);
  const isTyped = ref.cluster
    ? typed.remote.kubeconfigSecrets.includes(ref.cluster) ||
      isAmong(typed.remote.targets, { ...ref, cluster: undefined })
    : isAmong(typed.targets, ref);
  if (isTyped && !isRecorded) {
    // A first run may come before the objects that it names.
    return observed.record && isMissing(target) ? ['TargetMissing', 'BadKubeconfig'] : ['ForeignTarget'];
  }
  const hasMovedAway = isRecorded && target.state === 'present' && ourEntries(target, settings, observed).length === 0;
  return typed.service && !hasMovedAway ? ['ForeignTarget'] : [];
}

export function whyMistyped(situation: Situation): Finding | undefined {
  const { observed, memory } = situation;
  if (memory.hasWritten) return undefined;
  for (const target of observed.targets.filter(({ named }) => named)) {
    const reasons = reasonsToStop(target, situation);
    const alone = { ...situation, observed: { ...observed, targets: [target] } };
    const finding = reasons.length > 0 && targetFindings(alone).find(({ reason }) => reasons.includes(reason));
    if (finding) return finding;
  }
  return undefined;
}
