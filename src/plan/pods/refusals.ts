// A nudge or a restart only helps a pod along, so a run goes on without one that the API server refuses.
import { MINUTE } from '../../lib/time.ts';
import type { WorkloadRef } from '../../settings/settings.ts';
import type { Situation } from '../situation.ts';

const REFUSAL_MEMORY = 10 * MINUTE;

/** Rights are given for all pods at once, but for each workload by name. */
export type PodHelp = { action: 'Nudge' } | { action: 'Restart'; workload: WorkloadRef };

export const workloadName = ({ kind, name }: WorkloadRef): string => `${kind}/${name}`;

export const refusalKey = (help: PodHelp): string => (help.action === 'Nudge' ? 'pods' : workloadName(help.workload));

export function wasRefused(help: PodHelp, { memory, now }: Situation): boolean {
  return now < (memory.refusedAt?.get(refusalKey(help)) ?? -Infinity) + REFUSAL_MEMORY;
}
