// How the API server's own calls have ended, by its /metrics. Each server counts for itself, since it started.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TargetKind } from '../../cluster/targets/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { SECOND } from '../../lib/time.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';

export interface Calls {
  /** With a valid answer, be it yes or no. */
  answered: number;
  failed: number;
  /** Those of the failed that got 404. */
  notFound: number;
}

export interface Sample {
  /** When its server started, which tells that from the others behind a load balancer. */
  server: string;
  takenAt: number;
  /** By `counterOf`. */
  calls: Map<string, Calls>;
}

type MetricLabels = Partial<Record<string, string>>;

export const NO_CALLS: Calls = { answered: 0, failed: 0, notFound: 0 };
/** Time for a busy webhook to be called again. */
const INTERVAL = 2 * SECOND;
const MOST_TRIES = 3;

const COUNT =
  /^apiserver_(?:admission_webhook_(request_total|rejection_count|fail_open_count)|crd_conversion_webhook_duration_seconds_count)\{(.*)\} (\S+)$/gm;
const STEPS: Partial<Record<TargetKind, string>> = { validating: 'validating', mutating: 'admit' };

/** A webhook is counted by its own name, so those of several configurations can share a counter. */
export function counterOf({ target, name }: TargetEntry): string {
  const step = STEPS[target.kind];
  return step ? `${step} ${name}` : `${target.kind} ${target.name}`;
}

function ofRejection({ error_type: type, rejection_code: code }: MetricLabels): (keyof Calls)[] {
  if (type === 'no_error') return ['answered'];
  if (type !== 'calling_webhook_error') return [];
  return code === '404' ? ['failed', 'notFound'] : ['failed'];
}

/** A call that is rejected is counted twice, so those count by the metric that tells why. */
function countsAs(metric: string | undefined, labels: MetricLabels): (keyof Calls)[] {
  if (!metric) return [labels.succeeded === 'true' ? 'answered' : 'failed'];
  if (metric === 'fail_open_count') return ['failed'];
  if (metric === 'rejection_count') return ofRejection(labels);
  if (labels.rejected === 'true') return [];
  return labels.code === '200' ? ['answered'] : labels.code === '404' ? ['notFound'] : [];
}

function parseCalls(text: string): Map<string, Calls> {
  const all = new Map<string, Calls>();
  for (const [, metric, pairs = '', value] of text.matchAll(COUNT)) {
    const labels = Object.fromEntries([...pairs.matchAll(/(\w+)="(.*?)"/g)].map(([, key = '', each]) => [key, each]));
    const counter = metric ? [labels.type, labels.name].join(' ') : ['crd', labels.crd_name].join(' ');
    const calls = all.get(counter) ?? { ...NO_CALLS };
    for (const outcome of countsAs(metric, labels)) calls[outcome] += Number(value);
    all.set(counter, calls);
  }
  return all;
}

/** Or why there is none. */
export async function takeSample(client: Client): Promise<Sample | string> {
  const result = await client.peek('/metrics', { accept: 'text/plain' });
  if ('error' in result)
    return result.error.status === 403 ? 'it needs "get" on the URL /metrics' : result.error.message;
  const server = /^process_start_time_seconds (\S+)$/m.exec(result.text)?.[1];
  if (server === undefined) return "the answer to GET /metrics is not an API server's";
  return { server, takenAt: performance.now(), calls: parseCalls(result.text) };
}

/** Undefined if the same server does not answer again. */
export async function takeLaterSample(client: Client, first: Sample): Promise<Sample | undefined> {
  await sleep(Math.max(0, first.takenAt + INTERVAL - performance.now()));
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const later = await takeSample(client);
    if (typeof later === 'string') return undefined;
    if (later.server === first.server) return later;
  }
  return undefined;
}
