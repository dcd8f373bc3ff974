// Whether a release still renews, by the status of its CronJob, watch and release Job.
import type { Summary } from '../model/summary.ts';
import type { Finding } from '../plan/steps.ts';
import { WATCH_REPORT_INTERVAL } from '../plan/summary.ts';
import { longestGap } from '../settings/schedule.ts';
import { formatDuration, formatTime, HOUR, MINUTE, SECOND } from '../time.ts';
import { hasLostRenewer, sourceName, type Found, type Source } from './find.ts';

/** The worst first. */
const STATES = ['failing', 'suspended', 'ok'] as const;

export interface Renewer {
  kind: Source['kind'];
  name: string;
  schedule?: string;
  state: (typeof STATES)[number];
  /** Its own last success. */
  lastSuccess?: string;
}

export interface Renewal {
  /** The worst of the renewers' states. Without one it is `missing`, or `off` if none is wanted. */
  state: Renewer['state'] | 'missing' | 'off' | 'unknown';
  /** Of any run in the cluster, the release Job included. */
  lastSuccess?: string;
  renewers: Renewer[];
}

/** A run takes time, and daylight saving time can put one off by an hour. */
const LATENESS = HOUR + 10 * MINUTE;
/** How long a new watch gets to become ready. */
const WATCH_START = 5 * MINUTE;

interface Judged {
  source: Source;
  succeededAt?: number;
  fault?: string;
}

/** The last scheduled run counts as failed once it has ended, unless a success is newer. Its Job may be gone. */
function lastFailure({ scheduledAt = 0, isRunning, failedJob }: Source): number {
  return Math.max(isRunning ? 0 : scheduledAt, failedJob?.startedAt ?? 0);
}

async function judgeCronJob(source: Source, now: number): Promise<Judged> {
  const { schedule = '', createdAt, succeededAt } = source;
  const judged = (fault?: string): Judged => ({ source, succeededAt, fault });
  const never = succeededAt === undefined ? 'has never succeeded' : undefined;
  const failedAt = lastFailure(source);
  if (failedAt > (succeededAt ?? 0))
    return judged([`failed in its run of ${formatTime(failedAt)}`, never ?? []].flat().join(', and '));
  const waited = now - (succeededAt ?? createdAt);
  if (waited < LATENESS || waited < ((await longestGap(schedule)) ?? Infinity) + LATENESS) return judged();
  return judged(`${never ?? 'has not succeeded'} in ${formatDuration(waited)}, although its schedule is "${schedule}"`);
}

function judgeWatch(source: Source, report: Summary['watch'], now: number): Judged {
  const succeededAt = report?.succeededAt === undefined ? undefined : Date.parse(report.succeededAt);
  const judged = (fault?: string): Judged => ({ source, succeededAt, fault });
  if (report?.failure) return judged(`fails with ${report.failure}`);
  if (now - source.createdAt < WATCH_START) return judged();
  if (!source.isRunning) return judged('has no ready pod');
  const silence = now - (succeededAt ?? now);
  return judged(
    silence > 2 * WATCH_REPORT_INTERVAL ? `has reported no success for ${formatDuration(silence)}` : undefined,
  );
}

const unhealthy = (reason: Finding['reason'], ...sentences: string[]): Finding => ({
  level: 'warning',
  reason,
  message: sentences.join(' '),
  isUnhealthy: true,
});

function adviceFor({ kind, namespace, name, isPaused, failedJob }: Source, now: number): string {
  const kubectl = `kubectl -n ${namespace}`;
  if (kind === 'Deployment')
    return isPaused
      ? `Resume it: ${kubectl} scale deployment ${name} --replicas=1`
      : `See why: ${kubectl} logs deployment/${name}`;
  if (isPaused) return `Resume it: ${kubectl} patch cronjob ${name} -p '{"spec":{"suspend":false}}'`;
  const logs = failedJob ? `"${kubectl} logs job/${failedJob.name}" or ` : '';
  // A new name each time, since the Job of an earlier try may still exist.
  const retry = `${kubectl} create job --from=cronjob/${name} ${name}-${Math.floor(now / SECOND).toString(36)}`;
  return `See why with ${logs}"${kubectl} events", then try again: ${retry}`;
}

function findingOf({ source, fault }: Judged, lastSuccess: string, now: number): Finding[] {
  const { kind, isPaused } = source;
  const what = isPaused ? (kind === 'CronJob' ? 'is suspended' : 'is scaled to zero') : fault;
  const reason = isPaused ? 'RenewalSuspended' : 'RenewalFailing';
  return what ? [unhealthy(reason, `${sourceName(source)} ${what}.`, lastSuccess, adviceFor(source, now))] : [];
}

function stateOf(found: Found, renewers: Renewer[]): Renewal['state'] {
  const worst = STATES.find((state) => renewers.some((each) => each.state === state));
  if (worst ?? hasLostRenewer(found)) return worst ?? 'missing';
  return found.forbidden.length === 0 && found.sources.length > 0 ? 'off' : 'unknown';
}

export async function judgeRenewal(
  found: Found,
  summary: Summary | undefined,
  now: number,
): Promise<{ renewal: Renewal; findings: Finding[] }> {
  const { sources } = found;
  const judged: Judged[] = [];
  for (const source of sources) {
    if (source.kind === 'CronJob') judged.push(await judgeCronJob(source, now));
    if (source.kind === 'Deployment') judged.push(judgeWatch(source, summary?.watch, now));
  }
  const successes = [...sources, ...judged].flatMap(({ succeededAt }) => succeededAt ?? []);
  const latest = successes.length > 0 ? Math.max(...successes) : undefined;
  const timeOf = (time?: number): string | undefined => (time === undefined ? undefined : formatTime(time));
  const renewers = judged.map(({ source: { kind, name, schedule, isPaused }, succeededAt, fault }): Renewer => ({
    kind,
    name,
    schedule,
    state: isPaused ? 'suspended' : fault ? 'failing' : 'ok',
    lastSuccess: timeOf(succeededAt),
  }));
  const state = stateOf(found, renewers);
  const lastSuccess =
    latest === undefined
      ? 'No successful run is on record.'
      : `The release's last successful run was at ${formatTime(latest)}, ${formatDuration(Math.max(0, now - latest))} ago.`;
  const findings =
    state === 'missing'
      ? [
          unhealthy(
            'RenewalFailing',
            'The CronJob or watch has been deleted.',
            lastSuccess,
            'Upgrade the release to restore it.',
          ),
        ]
      : judged.flatMap((each) => findingOf(each, lastSuccess, now));
  return { renewal: { state, lastSuccess: timeOf(latest), renewers }, findings };
}
