// The objects by which the chart runs this program. Their arguments are a release's settings.
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import { mark, type KubeObject, type Metadata } from '../../kube/objects.ts';
import { unique } from '../../lib/lists.ts';
import { flagsPerCertificate } from '../additional.ts';
import { readRunnerArguments } from '../arguments.ts';
import type { FlagValues } from '../reader.ts';

/** Best source first: the pre hook deletes the release Job, and `upgrade --no-hooks` cannot change it. */
const RUNNER_KINDS = ['CronJob', 'Deployment', 'Job'] as const;
export type RunnerKind = (typeof RUNNER_KINDS)[number];

/** A Job that a CronJob started. */
export interface StartedJob {
  name: string;
  startedAt: number;
  /** The reason of its condition Failed, such as DeadlineExceeded. */
  failure?: string;
}

/** What keeps a runner from renewing. */
export interface Obstacle {
  /** Follows the runner's name. */
  fault: string;
  advice: string;
}

export interface Runner {
  kind: RunnerKind;
  name: string;
  namespace: string;
  /** The Helm release, by its label. */
  release?: string;
  /** What people may call its release, the likeliest first. `convert` cannot know the name that Helm will give it. */
  releaseNames: string[];
  /** Where Helm keeps the release, which `namespaceOverride` can make another namespace. */
  helmNamespace?: string;
  /** The account of its pods. */
  account: string;
  /** The annotation in which `convert` left its warnings. */
  convertWarnings?: string;
  /** The flags that it runs with. */
  values: FlagValues;
  /** Its arguments that this version does not know. */
  unknownArguments: string[];
  schedule?: string;
  /** How late a CronJob may still start a Job. */
  startingDeadlineSeconds?: number;
  /** Suspended, or scaled to zero. */
  isPaused: boolean;
  createdAt: number;
  /** When a CronJob last started a Job. */
  scheduledAt?: number;
  succeededAt?: number;
  /** The latest Job of a CronJob that failed for good, which the CronJob's own status does not tell. */
  failedJob?: StartedJob;
  /** The names of a CronJob's Jobs that have not ended. */
  openJobs?: string[];
  /** A CronJob has a Job under way, or a Deployment has a ready pod. */
  isRunning: boolean;
}

export interface PodSpec {
  serviceAccountName?: string;
  containers?: { name: string; args?: string[] }[];
}

interface PodOwner {
  template?: { spec?: PodSpec };
}

interface RunnerObject extends KubeObject {
  spec: PodOwner & {
    jobTemplate?: { spec?: PodOwner };
    schedule?: string;
    startingDeadlineSeconds?: number;
    suspend?: boolean;
    replicas?: number;
  };
  status?: {
    /** A list in a CronJob, a count in a Job. */
    active?: unknown[] | number;
    lastScheduleTime?: string;
    lastSuccessfulTime?: string;
    completionTime?: string;
    readyReplicas?: number;
    conditions?: { type: string; status: string; reason?: string }[];
  };
}

const PLACES: Record<RunnerKind, { group: string; resource: string; command: string }> = {
  CronJob: { group: 'apis/batch/v1', resource: 'cronjobs', command: 'reconcile' },
  Deployment: { group: 'apis/apps/v1', resource: 'deployments', command: 'watch' },
  Job: { group: 'apis/batch/v1', resource: 'jobs', command: 'reconcile' },
};

const CONTAINER = 'webhook-certs';
export const OUR_COMPONENTS = 'app.kubernetes.io/component in (certificates,watch)';

export const runnerName = ({ kind, namespace, name }: Runner): string => `${kind} ${namespace}/${name}`;

export const hasValue = ({ values }: Pick<Runner, 'values'>, flag: string, value: string): boolean =>
  [values[flag]].flat().includes(value);

export const keepsSecret = ({ values }: Pick<Runner, 'values'>, secret: string): boolean =>
  flagsPerCertificate(values).some((each) => hasValue({ values: each }, 'secret', secret));

export function whyForbidden(kinds: RunnerKind[], namespace?: string): string {
  return `you may not list ${kinds.map((kind) => `${kind}s`).join(', ')} in ${namespace ?? 'all namespaces'}`;
}

const podSpecOf = ({ spec }: RunnerObject): PodSpec => (spec.jobTemplate?.spec ?? spec).template?.spec ?? {};

/** Those of our container. */
export function argumentsOf({ containers }: PodSpec): string[] {
  // The kubelet turns $$ into $.
  return containers?.find(({ name }) => name === CONTAINER)?.args?.map((arg) => arg.split('$$').join('$')) ?? [];
}

export function releaseNamesOf({ name, labels = {}, annotations = {} }: Metadata): string[] {
  const names = [
    annotations['meta.helm.sh/release-name'],
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0],
    annotations[mark('converted-from')],
    labels['app.kubernetes.io/instance'],
  ].flatMap((each) => (each ? [each] : []));
  return names.length > 0 ? unique(names) : [name];
}

function historyOf({
  metadata,
  status = {},
}: RunnerObject): Pick<Runner, 'createdAt' | 'scheduledAt' | 'succeededAt' | 'isRunning'> {
  const timeOf = (text?: string): number | undefined => (text ? Date.parse(text) : undefined);
  return {
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    scheduledAt: timeOf(status.lastScheduleTime),
    succeededAt: timeOf(status.lastSuccessfulTime ?? status.completionTime),
    isRunning: (Array.isArray(status.active) ? status.active.length : (status.readyReplicas ?? 0)) > 0,
  };
}

function toRunner(kind: RunnerKind, object: RunnerObject): Runner[] {
  const { name, namespace = '', labels, annotations, deletionTimestamp } = object.metadata;
  const [command, ...args] = argumentsOf(podSpecOf(object));
  // Any other Job is a hook, maybe of an upgrade that failed, or was made from an earlier CronJob.
  const isCurrent = kind !== 'Job' || args.includes('--phase=release');
  if (command !== PLACES[kind].command || !isCurrent || deletionTimestamp) return [];
  const given = readRunnerArguments(args);
  // One that works in another namespace says nothing about the Secrets of its own.
  if (given.values.namespace !== undefined && !hasValue(given, 'namespace', namespace)) return [];
  const { schedule, startingDeadlineSeconds, suspend, replicas } = object.spec;
  const identity = {
    release: labels?.['app.kubernetes.io/instance'],
    releaseNames: releaseNamesOf(object.metadata),
    helmNamespace: annotations?.['meta.helm.sh/release-namespace'],
    account: podSpecOf(object).serviceAccountName ?? 'default',
    convertWarnings: annotations?.[mark('warnings')],
  };
  const isPaused = suspend === true || replicas === 0;
  return [
    { kind, name, namespace, ...identity, ...given, schedule, startingDeadlineSeconds, isPaused, ...historyOf(object) },
  ];
}

/** For an object of a manifest, which may be of any kind. */
export function runnersIn(object: KubeObject & { kind: string }): Runner[] {
  const kind = RUNNER_KINDS.find((each) => each === object.kind);
  return kind ? toRunner(kind, object as KubeObject as RunnerObject) : [];
}

/** One that has failed, or has not ended. */
function toUnsuccessfulJob({ metadata, status }: RunnerObject): (StartedJob & { cronJob: string })[] {
  const owner = metadata.ownerReferences?.find(({ kind }) => kind === 'CronJob');
  if (!owner || status?.completionTime) return [];
  const failed = status?.conditions?.find((each) => each.type === 'Failed' && each.status === 'True');
  const { name, namespace = '', creationTimestamp = '' } = metadata;
  const failure = failed && (failed.reason ?? 'Failed');
  return [{ cronJob: `${namespace}/${owner.name}`, name, startedAt: Date.parse(creationTimestamp), failure }];
}

/** Those of one namespace, or without one of all, the best first. `forbidden` has the kinds that we may not list. */
export async function listRunners(
  client: Client,
  namespace?: string,
): Promise<{ runners: Runner[]; forbidden: RunnerKind[] }> {
  const runners: Runner[] = [];
  const forbidden: RunnerKind[] = [];
  const jobs: ReturnType<typeof toUnsuccessfulJob> = [];
  for (const kind of RUNNER_KINDS) {
    // Where the objects may be many, they are narrowed by a label that the chart has always set.
    const areMany = kind === 'Job' || (kind === 'Deployment' && namespace === undefined);
    const listing = { ...PLACES[kind], namespace, labelSelector: areMany ? OUR_COMPONENTS : undefined };
    const listed = await listAll(client, listing, (object: RunnerObject) => {
      jobs.push(...toUnsuccessfulJob(object));
      return toRunner(kind, object);
    });
    if (listed) runners.push(...listed);
    else forbidden.push(kind);
  }
  const byCronJob = Map.groupBy(
    jobs.sort((a, b) => a.startedAt - b.startedAt),
    ({ cronJob }) => cronJob,
  );
  function withJobs(runner: Runner): Runner {
    if (runner.kind !== 'CronJob') return runner;
    const started = byCronJob.get(`${runner.namespace}/${runner.name}`) ?? [];
    const openJobs = started.filter(({ failure }) => !failure).map(({ name }) => name);
    return { ...runner, failedJob: started.findLast(({ failure }) => failure), openJobs };
  }
  return { runners: runners.map(withJobs), forbidden };
}
