// Whether a release still renews, by the status of its CronJob, watch and release Job.
import { formatDuration, formatTime, HOUR, MINUTE, SECOND } from '../../lib/time.ts';
import type { Finding } from '../../plan/model/finding.ts';
import type { Summary } from '../../plan/model/summary.ts';
import { WATCH_REPORT_INTERVAL } from '../../plan/summary.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { hasLostRenewer } from '../../settings/release/live-renewal.ts';
import { runnerName, type Obstacle, type Runner } from '../../settings/release/runners.ts';
import { longestGap } from '../../settings/schedule.ts';
import type { Obstacles } from './obstacles.ts';

/** The worst first. */
const STATES = ['failing', 'suspended', 'ok'] as const;

export interface Renewer {
  kind: Runner['kind'];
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
/** The CronJob controller may take this many seconds to see that a run is due. */
const SHORTEST_STARTING_DEADLINE = 10;

interface Judged {
  runner: Runner;
  succeededAt?: number;
  fault?: string;
  /** Set where the cause is known, and a log would not tell it. */
  advice?: string;
}

/** The last scheduled run counts as failed once it has ended, unless a success is newer. Its Job may be gone. */
function lastFailure({ scheduledAt = 0, isRunning, failedJob }: Runner): number {
  return Math.max(isRunning ? 0 : scheduledAt, failedJob?.startedAt ?? 0);
}

/** Some downscalers leave such a deadline behind. A Job made by hand ignores it, so a success proves nothing. */
function shortDeadline({ namespace, name, isPaused, startingDeadlineSeconds: seconds }: Runner): Obstacle | undefined {
  if (seconds === undefined || seconds >= SHORTEST_STARTING_DEADLINE) return undefined;
  const spec = { ...(isPaused && { suspend: false }), startingDeadlineSeconds: null };
  const what = isPaused ? 'Resume it, and remove its startingDeadlineSeconds' : 'Remove that field';
  return {
    fault: `misses its runs: its startingDeadlineSeconds is ${seconds}, and under ${SHORTEST_STARTING_DEADLINE} is too short to start a Job`,
    advice: `${what}: kubectl -n ${namespace} patch cronjob ${name} -p '${JSON.stringify({ spec })}'`,
  };
}

function judgeCronJob(runner: Runner, now: number): Judged {
  const { schedule = '', createdAt, succeededAt } = runner;
  const judged = (fault?: string): Judged => ({ runner, succeededAt, fault });
  const never = succeededAt === undefined ? 'has never succeeded' : undefined;
  const failedAt = lastFailure(runner);
  if (failedAt > (succeededAt ?? 0))
    return judged([`failed in its run of ${formatTime(failedAt)}`, never ?? []].flat().join(', and '));
  const waited = now - (succeededAt ?? createdAt);
  if (waited < LATENESS || waited < (longestGap(schedule) ?? Infinity) + LATENESS) return judged();
  return judged(`${never ?? 'has not succeeded'} in ${formatDuration(waited)}, although its schedule is "${schedule}"`);
}

function judgeWatch(runner: Runner, report: Summary['watch'], now: number): Judged {
  const succeededAt = report?.succeededAt === undefined ? undefined : Date.parse(report.succeededAt);
  const judged = (fault?: string): Judged => ({ runner, succeededAt, fault });
  if (report?.failure) return judged(`fails with ${report.failure}`);
  if (now - runner.createdAt < WATCH_START) return judged();
  if (!runner.isRunning) return judged('has no ready pod');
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

function adviceFor({ kind, namespace, name, isPaused, failedJob }: Runner, now: number): string {
  const kubectl = `kubectl -n ${namespace}`;
  if (kind === 'Deployment')
    return isPaused
      ? `Resume it: ${kubectl} scale deployment ${name} --replicas=1`
      : `See why: ${kubectl} logs deployment/${name}`;
  if (isPaused) return `Resume it: ${kubectl} patch cronjob ${name} -p '{"spec":{"suspend":false}}'`;
  // A Job that runs out of time loses its pods, and their logs with them.
  const hasLog = failedJob !== undefined && failedJob.failure !== 'DeadlineExceeded';
  const logs = hasLog ? `"${kubectl} logs job/${failedJob.name}" or ` : '';
  // A new name each time, since the Job of an earlier try may still exist.
  const retry = `${kubectl} create job --from=cronjob/${name} ${name}-${Math.floor(now / SECOND).toString(36)}`;
  return `See why with ${logs}"${kubectl} events", then try again: ${retry}`;
}

function findingOf({ runner, fault, advice }: Judged, lastSuccess: string, now: number): Finding[] {
  const { kind, isPaused } = runner;
  const what = isPaused ? (kind === 'CronJob' ? 'is suspended' : 'is scaled to zero') : fault;
  const reason = isPaused ? 'RenewalSuspended' : 'RenewalFailing';
  return what
    ? [unhealthy(reason, `${runnerName(runner)} ${what}.`, lastSuccess, advice ?? adviceFor(runner, now))]
    : [];
}

function stateOf(found: FoundRelease, renewers: Renewer[]): Renewal['state'] {
  const worst = STATES.find((state) => renewers.some((each) => each.state === state));
  if (worst ?? hasLostRenewer(found)) return worst ?? 'missing';
  return found.forbidden.length === 0 && found.runners.length > 0 ? 'off' : 'unknown';
}

export function judgeRenewal(
  found: FoundRelease,
  summary: Summary | undefined,
  now: number,
  obstacles: Obstacles = new Map(),
): { renewal: Renewal; findings: Finding[] } {
  const { runners } = found;
  const judged = runners
    .filter(({ kind }) => kind !== 'Job')
    .map((runner): Judged => ({
      ...(runner.kind === 'CronJob' ? judgeCronJob(runner, now) : judgeWatch(runner, summary?.watch, now)),
      ...(shortDeadline(runner) ?? obstacles.get(runner)),
    }));
  const successes = [...runners, ...judged].flatMap(({ succeededAt }) => succeededAt ?? []);
  const latest = successes.length > 0 ? Math.max(...successes) : undefined;
  const timeOf = (time?: number): string | undefined => (time === undefined ? undefined : formatTime(time));
  const renewers = judged.map(({ runner: { kind, name, schedule, isPaused }, succeededAt, fault }): Renewer => ({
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
