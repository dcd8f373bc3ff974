// Replacing pods, in the way that their workload allows and that leaves the most of them serving.
import { unique } from '../../../lib/lists.ts';
import { isTrusted } from '../../../plan/judge/route.ts';
import type { PodFacts, Server } from '../../../plan/model/route.ts';
import { workloadName } from '../../../plan/pods/refusals.ts';
import { WORKLOAD_KINDS, type WorkloadRef } from '../../../settings/settings.ts';
import { advice, factsOf, type Advice, type Case } from './case.ts';
import { unblocking, UNBLOCKS } from './exemption.ts';

function workloadOf({ owner }: PodFacts): WorkloadRef | undefined {
  const kind = WORKLOAD_KINDS.find((each) => each === owner?.kind.toLowerCase());
  return kind && owner && { kind, name: owner.name };
}

/** As kubectl and `--restart` name them. */
export const workloadsOf = (pods: PodFacts[]): string[] =>
  unique(pods.flatMap((pod) => workloadOf(pod) ?? []).map(workloadName));

export function kubectlIn({ tools, route }: Case, ...words: string[]): string {
  return tools.kubectl('-n', route.entry.service?.namespace ?? '', ...words);
}

export const awaitRollout = (about: Case, workload: string): string =>
  kubectlIn(about, 'rollout', 'status', workload, '--timeout=5m');

export const rolloutRestart = (about: Case, workload: string): string[] => [
  kubectlIn(about, 'rollout', 'restart', workload),
  awaitRollout(about, workload),
];

/** It has no commands where a restart would lose a pod for good, or interrupt calls that work. */
export function restartOf(servers: Server[], about: Case): Advice {
  const pods = factsOf(servers, about);
  if (pods.length === 0 || pods.length < servers.length) return advice([]);
  if (pods.some(({ owner }) => !owner))
    return advice('Nothing would replace a pod that has no owner, so create it again yourself.');
  const names = workloadsOf(pods);
  const workloads = about.workloads.filter((each) => names.includes(workloadName(each)));
  const hasGap = workloads.some(({ gapFix }) => gapFix);
  if (hasGap && servers.some(isTrusted))
    return advice('A restart leaves no pod ready for a moment, so choose its time.');
  const isByPod =
    !pods.every(workloadOf) ||
    workloads.some(({ frozen }) => frozen) ||
    (hasGap && about.route.servers.some(isTrusted));
  const commands = isByPod
    ? [kubectlIn(about, 'delete', '--ignore-not-found', ...pods.map(({ name }) => `pod/${name}`))]
    : names.flatMap((name) => rolloutRestart(about, name));
  const first = unblocking(about, pods[0]?.labels ?? {});
  return advice(first.length > 0 && UNBLOCKS, [...first, ...commands]);
}

/** The same, as words for a person who must decide first. */
export function restartInWords(servers: Server[], about: Case): string {
  const names = workloadsOf(factsOf(servers, about));
  return `restart the pods${names.length > 0 ? ` ("${kubectlIn(about, 'rollout', 'restart', ...names)}")` : ''}`;
}
