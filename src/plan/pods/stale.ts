// The pods that serve another certificate than the Secret's, and the times that matter to them.
import { covers } from '../../lib/addresses.ts';
import { isSame, type Chain } from '../../pki/certificate.ts';
import type { Settings, WorkloadRef } from '../../settings/settings.ts';
import type { Pod, Pods } from '../model/observed.ts';
import type { CertificateSituation } from '../situation.ts';

/** The chart's own schedule has at least so many runs in `renewBefore`. */
const RUNS_IN_RENEWAL_WINDOW = 6;
/** A restart that is held leaves two runs to make it, and a third for the rollout to end before the certificate. */
export const LAST_RUNS = 3;

export type StalePod = Pod & { chain: Chain };

export function stalePods({ pods }: Pick<Pods, 'pods'>, current: Chain | undefined): StalePod[] {
  return pods.filter((pod): pod is StalePod => !!pod.chain && !pod.terminating && !isSame(pod.chain[0], current?.[0]));
}

/** Tells a pod's owner from the name that its controller gave it, since we may not read pods. */
export function belongsTo({ name: pod = '' }: Pod, { kind, name }: WorkloadRef): boolean {
  const generatedPrefixLimit = 58;
  if (kind === 'statefulset') return pod.startsWith(`${name}-`) && /^\d+$/.test(pod.slice(name.length + 1));
  const prefix = pod.slice(0, -5);
  const start = `${name}-`.slice(0, generatedPrefixLimit);
  if (kind === 'daemonset' || start.length === generatedPrefixLimit) return prefix === start;
  const hash = prefix.length === generatedPrefixLimit ? /^[a-z0-9]+-?$/ : /^[a-z0-9]+-$/;
  return prefix.startsWith(start) && hash.test(prefix.slice(start.length));
}

export function graceEnd({ observed, settings }: CertificateSituation): number {
  return (observed.serving?.changedAt ?? 0) + settings.reloadGrace;
}

/** How long `count` runs may take to come, by the chart's own schedule or by one with this `gap`, if that is longer. */
export function timeForRuns(count: number, { certificate }: Settings, gap = 0): number {
  return count * Math.max(certificate.renewBefore / RUNS_IN_RENEWAL_WINDOW, gap);
}

/** More is gone of the renewal window than an ordinary renewal takes, or no run may come before the end. */
export function isAboutToExpire(end: number, { settings, now }: CertificateSituation): boolean {
  const { renewalGap = 0 } = settings;
  return end - now <= Math.max(timeForRuns(LAST_RUNS, settings), Number.isFinite(renewalGap) ? renewalGap : 0);
}

/** Those of `names` that the Secret's certificate has, and the pod's has not. */
export function lackedNames(pod: StalePod, names: string[], { chain }: CertificateSituation): string[] {
  return names.filter((name) => covers(chain?.[0].names ?? [], name) && !covers(pod.chain[0].names, name));
}
