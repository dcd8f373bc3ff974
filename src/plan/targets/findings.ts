import { unique } from '../../lib/lists.ts';
import { serviceHost, targetName } from '../../settings/names.ts';
import { perCertificate } from '../../settings/settings.ts';
import type { Finding } from '../model/finding.ts';
import type { FailedTarget, PresentTarget, Target } from '../model/observed.ts';
import { targetPatience, type Situation } from '../situation.ts';
import { hasLeft, namedEntries, ourEntries } from './ownership.ts';

function failed({ ref, reason, message, named }: FailedTarget, { role }: Situation): Finding {
  const tolerated = role.precedesHelm && (!named || !!ref.cluster || reason === 'Contested');
  const level = reason === 'BadKubeconfig' ? 'invalid' : 'error';
  return {
    level: tolerated && level === 'error' ? 'warning' : level,
    reason,
    message: `${targetName(ref)}: ${message}`,
  };
}

export function injected({ ref, injectedBy }: PresentTarget): Finding | undefined {
  if (!injectedBy) return undefined;
  const message = `Another tool injects the caBundle of ${targetName(ref)}. Remove its annotation ${injectedBy}.`;
  return { level: 'invalid', reason: 'OtherManager', message };
}

function misdirected(target: PresentTarget, { settings, observed }: Situation): Finding | undefined {
  const name = targetName(target.ref);
  const entries = target.named ? namedEntries(target, settings) : ourEntries(target, settings, observed);
  if (entries.length === 0) {
    const theirs = unique(target.entries.map(({ host }) => host)).join(', ') || 'no webhook';
    const ours = [
      ...(target.ref.cluster
        ? []
        : perCertificate(settings)
            .filter(({ service }) => service)
            .map(serviceHost)),
      ...settings.urlHosts,
      ...settings.extraNames,
    ].join(', ');
    const fix = target.ref.cluster
      ? 'Give it a url clientConfig, and name that URL in the settings'
      : 'Correct its clientConfig, or the Service name in the settings';
    return {
      level: 'invalid',
      reason: 'ForeignTarget',
      message: `${name} points at ${theirs}, but the certificate is for ${ours || 'no URL'}. ${fix}.`,
    };
  }
  return injected(target);
}

function judge(target: Target, situation: Situation): Finding | undefined {
  if (target.state === 'failed') return failed(target, situation);
  if (situation.role.precedesHelm) return undefined;
  if (target.registration) return target.state === 'present' ? injected(target) : undefined;
  const message = `${targetName(target.ref)} does not exist. Create it, or correct its name in the targets.`;
  const finding =
    target.state === 'absent'
      ? ({ level: 'error', reason: 'TargetMissing', message } as const)
      : misdirected(target, situation);
  return finding && (target.named ? awaited(finding, situation) : remembered(finding, situation));
}

/** Argo CD starts no later wave until the release Job has ended. */
const LATER_WAVE_HINT = ' If Argo CD syncs it in a later wave, set jobs.argoSyncWave to that wave.';

/** Whoever applies the release may still create or correct the target. */
function awaited(finding: Finding, situation: Situation): Finding {
  const hint = situation.role.accompaniesHelm && finding.reason !== 'OtherManager' ? LATER_WAVE_HINT : '';
  return { ...finding, message: finding.message + hint, waitUntil: targetPatience(situation) };
}

/** A run by hand keeps a target that it was not told of. That fails it only if it was told of none. */
function remembered(finding: Finding, { settings }: Situation): Finding {
  const isTold = settings.targets.length + settings.remote.targets.length > 0 || settings.registerFrom !== undefined;
  const message = `${finding.message} If it has left for good, a run with --phase routine forgets it.`;
  return isTold ? { ...finding, level: 'warning', isUnhealthy: true, message } : { ...finding, message };
}

function selfBlocking({ owned, settings }: Situation): Finding[] {
  return owned.flatMap(({ target, entries }) =>
    entries
      .filter(({ mayBlockJobs }) => mayBlockJobs && !target.ref.cluster)
      .map(({ name }): Finding => ({
        level: 'warning',
        reason: 'SelfBlocking',
        message:
          `Webhook ${name} of ${targetName(target.ref)} fails closed on pods, Jobs or Secrets in ${settings.namespace}, ` +
          'so it could block the Job that would mend it. Exempt that namespace with a namespaceSelector.',
      })),
  );
}

export function targetFindings(situation: Situation): Finding[] {
  const { observed, settings } = situation;
  const targets = observed.targets.filter((target) => !hasLeft(target, settings, observed));
  const findings = targets.flatMap((target) => judge(target, situation) ?? []);
  if (targets.length === 0 && (observed.record?.hadTargets || observed.targets.length > 0)) {
    const message = 'This release had targets, and has none left. Name the objects that call the webhook.';
    findings.push({ level: 'warning', reason: 'TargetMissing', message, isUnhealthy: true });
  }
  if (observed.clustersUnlisted) {
    findings.push({
      level: situation.role.precedesHelm ? 'warning' : 'error',
      reason: 'Unreachable',
      message: observed.clustersUnlisted,
    });
  }
  return [...findings, ...selfBlocking(situation)];
}
