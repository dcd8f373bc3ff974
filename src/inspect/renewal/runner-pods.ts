// Why a runner's pod does not start. Such a pod has no log, so its status and the Events are all there is.
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import { namespaced, withQuery, type KubeObject, type List } from '../../kube/objects.ts';
import { readRunnerArguments } from '../../settings/arguments.ts';
import {
  argumentsOf,
  OUR_COMPONENTS,
  type Obstacle,
  type PodSpec,
  type Runner,
} from '../../settings/release/runners.ts';

interface PodObject extends KubeObject {
  spec: PodSpec;
  status?: {
    containerStatuses?: { state?: { waiting?: { reason?: string; message?: string } } }[];
  };
}

interface EventObject {
  involvedObject: { name?: string };
  reason?: string;
  message?: string;
}

/** The reasons for a container to wait that do not pass by themselves. */
const STUCK = /Image|^CreateContainer/;
/** Those of the Events about a pod that cannot be created, or cannot start. */
const FAILED_START = /^(Failed(Create|Scheduling|Mount)?|ErrImageNeverPull|InspectFailed)$/;

const ADVICE = "Correct that, such as with the chart's values image and jobs, and upgrade the release.";

function obstacle(what: string, reason = '', message = ''): Obstacle {
  return { fault: `cannot renew: ${what} (${reason}: ${message})`, advice: ADVICE };
}

/** A Job that was made from the CronJob by hand counts too, whatever its name. */
function isPodOf(runner: Runner, { spec, metadata }: PodObject): boolean {
  const [, ...args] = argumentsOf(spec);
  const isRecent = Date.parse(metadata.creationTimestamp ?? '') >= (runner.succeededAt ?? 0);
  const isOfOpenJob = metadata.ownerReferences?.some(({ name }) => runner.openJobs?.includes(name)) === true;
  const hasItsFlags = isDeepStrictEqual(readRunnerArguments(args).values, runner.values);
  return isRecent && !metadata.deletionTimestamp && (isOfOpenJob || hasItsFlags);
}

function whyStuck({ metadata, status }: PodObject): Obstacle | undefined {
  const waiting = status?.containerStatuses
    ?.map(({ state }) => state?.waiting)
    .find((each) => STUCK.test(each?.reason ?? ''));
  return waiting && obstacle(`its pod ${metadata.name} cannot start`, waiting.reason, waiting.message);
}

async function byEvents(client: Client, namespace: string, jobs: string[]): Promise<Obstacle | undefined> {
  if (jobs.length === 0) return undefined;
  const path = withQuery(namespaced(namespace, 'events'), { fieldSelector: 'type=Warning' });
  const events = ((await client.get<List<EventObject>>(path))?.items ?? []).filter(
    ({ reason = '', involvedObject: { name = '' } }) =>
      FAILED_START.test(reason) && jobs.some((job) => name === job || name.startsWith(`${job}-`)),
  );
  // The kubelet tells of one failure several times, and the longest telling has the cause.
  const [event] = events.sort((a, b) => (b.message?.length ?? 0) - (a.message?.length ?? 0));
  return event && obstacle(`${event.involvedObject.name ?? ''} did not start`, event.reason, event.message);
}

export async function whyNotStarting(client: Client, runner: Runner): Promise<Obstacle | undefined> {
  const { kind, namespace, isRunning, failedJob, openJobs = [], succeededAt = 0 } = runner;
  if (kind === 'Deployment' && isRunning) return undefined;
  const path = withQuery(namespaced(namespace, 'pods'), { labelSelector: OUR_COMPONENTS });
  const pods = ((await client.get<List<PodObject>>(path))?.items ?? []).filter((pod) => isPodOf(runner, pod));
  const stuck = pods.map(whyStuck).find((each) => each);
  if (stuck) return stuck;
  const hasPod = (job: string): boolean => pods.some(({ metadata }) => metadata.ownerReferences?.[0]?.name === job);
  const isTimedOut = failedJob?.failure === 'DeadlineExceeded' && failedJob.startedAt > succeededAt;
  return byEvents(client, namespace, [
    ...openJobs.filter((job) => !hasPod(job)),
    ...(isTimedOut ? [failedJob.name] : []),
  ]);
}
