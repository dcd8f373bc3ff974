// Has promtool judge a PrometheusRule against series that change minute by minute.
import { writeFile } from './api-server.ts';
import { run } from './process.ts';

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const selector = (name, labels) =>
  `${name}{${Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(value)}`)}}`;

/** `valuesAt` gives the metrics at a time in seconds. One that it leaves out has no sample then. */
export function scraped(minutes, labels, valuesAt) {
  const samples = Array.from({ length: minutes + 1 }, (_, minute) => valuesAt(minute * MINUTE));
  return [...new Set(samples.flatMap(Object.keys))].map((name) => ({
    series: selector(name, labels),
    values: samples.map((sample) => sample[name] ?? 'stale').join(' '),
  }));
}

/**
 * What kube-state-metrics reports of a CronJob that was made at time 0, and is due at `first` and then `every` so
 * often. A run `takes` so long, and `hasCreated` is false where those series are dropped. The other options are the
 * times from which each fault holds.
 */
export function cronJobAt(now, { first, every, takes = 10, hasCreated = true, ...faults }) {
  const { failsFrom = Infinity, mendedAt = Infinity, stallsAt = Infinity } = faults;
  const { suspendedAt = Infinity, deletedAt = Infinity, seenFrom = 0 } = faults;
  if (now >= deletedAt || now < seenFrom) return {};
  const starts = [];
  for (let at = first; at <= now && at < Math.min(stallsAt, suspendedAt); at += every) starts.push(at);
  const success = starts.findLast((at) => at + takes <= now && (at < failsFrom || at >= mendedAt));
  const isSuspended = now >= suspendedAt;
  return {
    ...(hasCreated && { kube_cronjob_created: 0 }),
    kube_cronjob_spec_suspend: Number(isSuspended),
    ...(starts.length > 0 && { kube_cronjob_status_last_schedule_time: starts.at(-1) }),
    ...(success !== undefined && { kube_cronjob_status_last_successful_time: success + takes }),
    ...(!isSuspended && { kube_cronjob_next_schedule_time: first + starts.length * every }),
  };
}

/**
 * Each case has `series`, and `fired`: by minute, the labels of every alert that fires then. With `never`, none may
 * have fired at any time up to that minute.
 */
export async function testRules(rules, cases) {
  const files = rules.map(({ spec }) => writeFile(JSON.stringify(spec)));
  await run('promtool', ['check', 'rules', '--lint-fatal', ...files]);
  const firing = 'ALERTS{alertstate="firing"}';
  const tests = Object.entries(cases).map(([name, { series, fired = {}, never }]) => ({
    name,
    interval: '1m',
    input_series: series,
    promql_expr_test: [
      ...(never ? [{ expr: `count_over_time(${firing}[${never}m])`, eval_time: `${never}m`, exp_samples: [] }] : []),
      ...Object.entries(fired).map(([minute, alerts]) => ({
        expr: `sum without (alertstate) (${firing})`,
        eval_time: `${minute}m`,
        exp_samples: alerts.map((labels) => ({ labels: selector('', labels), value: 1 })),
      })),
    ],
  }));
  const file = writeFile(JSON.stringify({ rule_files: files, evaluation_interval: '1m', tests }));
  await run('promtool', ['test', 'rules', file]);
}
