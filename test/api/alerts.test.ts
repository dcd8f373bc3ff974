// Every alert of the chart, judged by promtool, and a real Prometheus that scrapes a real watch.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chartOf } from '../chart/support.ts';
import { cronJobAt, DAY, HOUR, MINUTE, scraped, testRules } from '../support/alerts.ts';
import { freePorts, writeFile } from '../support/api-server.ts';
import { CHART, ofKind, render, renderError } from '../support/charts.ts';
import { convert, objectsIn, sample } from '../support/convert.ts';
import { start, temporaryFolder, until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';
import { startWatch } from '../support/watch.ts';

const ALERTS = { watch: { alerts: { enabled: true } } };
const WITH_WATCH = { watch: { enabled: true, podMonitor: { enabled: true }, alerts: { enabled: true } } };
const OURS = { namespace: 'hooks', cronjob: 'demo-webhook-certs-renew' };
const HOURLY = { first: 30 * MINUTE, every: HOUR };

const rulesOf = (objects) => ofKind(objects, 'PrometheusRule');
const renewal = (name, labels = OURS) => ({ alertname: `WebhookCertsRenewal${name}`, severity: 'warning', ...labels });
const cronJob = (minutes, life, labels = OURS) =>
  scraped(minutes, { job: 'kube-state-metrics', ...labels }, (now) => cronJobAt(now, life));
const quiet = (minutes, life, labels?) => ({ series: cronJob(minutes, life, labels), never: minutes });

/** The alert fires at minute `by`, and nothing does at minute `notAt`. */
const fires = (name, life, notAt, by) => ({
  series: cronJob(by, life),
  fired: { [notAt]: [], [by]: [renewal(name)] },
});

test('without watch, a renewal that has stopped fires, and one that works never does', async () => {
  const rules = rulesOf(await render(ALERTS));
  const exported = { cronjob: OURS.cronjob, namespace: 'monitoring', exported_namespace: 'hooks' };
  const failing = { ...HOURLY, failsFrom: 0 };
  await testRules(rules, {
    'a fresh install, first scraped after five minutes': quiet(120, { first: DAY, every: DAY, seenFrom: 5 * MINUTE }),
    'a daily run': quiet(1500, { first: 10 * MINUTE, every: DAY }),
    'a monthly run': quiet(120, { first: 10 * MINUTE, every: 31 * DAY }),
    'every minute, with each scrape during a run': quiet(60, { first: 55, every: MINUTE }),
    'runs that take until their deadline': quiet(120, { first: MINUTE, every: 5 * MINUTE, takes: 285 }),
    'one failure among frequent runs': quiet(60, { first: 55, every: MINUTE, failsFrom: 600, mendedAt: 660 }),

    suspended: fires('Suspended', { ...HOURLY, suspendedAt: 80 * MINUTE }, 90, 180),
    'suspended before its first run': fires('Suspended', { ...HOURLY, suspendedAt: 0 }, 10, 60),
    'fails after a success': fires('Failing', { ...HOURLY, failsFrom: HOUR }, 95, 105),
    'has never succeeded': fires('Failing', failing, 35, 45),
    'fails every minute': fires('Failing', { first: 55, every: MINUTE, failsFrom: 10 * MINUTE }, 15, 30),
    'fails monthly': fires('Failing', { first: HOUR, every: 31 * DAY, failsFrom: 0 }, 65, 180),
    'is no longer scheduled': fires('NotScheduled', { ...HOURLY, stallsAt: HOUR }, 95, 110),
    'was never scheduled': fires('NotScheduled', { ...HOURLY, stallsAt: 0 }, 35, 50),
    // kube-state-metrics reports Go's zero time.
    'is due on 30 February': fires('NotScheduled', { first: -62135596800, every: 0, stallsAt: -Infinity }, 0, 10),
    deleted: fires('Missing', { ...HOURLY, deletedAt: HOUR }, 70, 80),
    'has no kube-state-metrics': { series: [], fired: { 20: [renewal('Missing')] } },
    mended: { series: cronJob(95, { ...failing, mendedAt: HOUR }), fired: { 89: [renewal('Failing')], 92: [] } },

    'works, without _created series': quiet(120, { ...HOURLY, hasCreated: false }),
    'a slow first run, without them': quiet(60, { first: 20 * MINUTE, every: DAY, takes: 285, hasCreated: false }),
    'has never succeeded, without them': fires('Failing', { ...failing, hasCreated: false }, 35, 45),
    'deleted, without them': fires('Missing', { ...HOURLY, deletedAt: HOUR, hasCreated: false }, 70, 80),

    'works, without honor_labels': quiet(120, HOURLY, exported),
    'fails, without honor_labels': { series: cronJob(45, failing, exported), fired: { 45: [renewal('Failing')] } },
    'fails, with two exporters': {
      series: ['a', 'b'].flatMap((instance) => cronJob(45, failing, { ...OURS, instance })),
      fired: { 45: [renewal('Failing')] },
    },
    'works, beside others that do not': {
      series: [
        ...cronJob(120, HOURLY),
        ...[
          { ...OURS, namespace: 'other' },
          { ...OURS, exported_namespace: 'other' },
          { ...OURS, cronjob: `${OURS.cronjob}-2` },
        ].flatMap((labels) => cronJob(120, { ...failing, suspendedAt: HOUR }, labels)),
      ],
      never: 120,
    },
  });
});

test('a run may take as long as jobs.timeoutSeconds allows', async () => {
  const life = { first: MINUTE, every: DAY, takes: HOUR };
  await testRules(rulesOf(await render([ALERTS, { jobs: { timeoutSeconds: 3600 } }])), {
    slow: quiet(120, life),
    failed: fires('Failing', { ...life, failsFrom: 0 }, 62, 80),
  });
});

/** Suspends each CronJob in turn, which must fire one alert, with its names. */
async function assertEachIsWatched(objects, count) {
  const all = ofKind(objects, 'CronJob').map(({ metadata }) => ({
    namespace: metadata.namespace,
    cronjob: metadata.name,
  }));
  const rules = rulesOf(objects);
  assert.deepEqual([all.length, new Set(rules.map(({ metadata }) => metadata.name)).size], [count, count]);
  const cases = all.map((stopped) => ({
    series: all.flatMap((each) => cronJob(20, { ...HOURLY, suspendedAt: each === stopped ? 0 : Infinity }, each)),
    fired: { 20: [renewal('Suspended', stopped)] },
  }));
  await testRules(rules, cases);
}

test('two includes in one release, one of them in another namespace, each have their own alerts', async () => {
  const include = (name, more) => {
    const values = { service: { name }, secret: { name }, targets: { validatingWebhooks: [name] }, ...more };
    return `{{ include "webhook-certs.resources" (dict "context" $ "values" (fromJson \`${JSON.stringify(values)}\`)) }}`;
  };
  const chart = chartOf({
    dependencies: { certs: CHART },
    values: { certs: { library: true, ...ALERTS } },
    template: [include('a', {}), include('b', { namespaceOverride: 'elsewhere' })].join('\n'),
  });
  const objects = await render({}, { chart, helm: 'helm3' });
  assert.deepEqual(
    new Set(rulesOf(objects).map(({ metadata }) => metadata.namespace)),
    new Set(['hooks', 'elsewhere']),
  );
  await assertEachIsWatched(objects, 2);
});

test('so do the two runners of a converted chart', async () => {
  const flags = ['--set=watch.alerts.enabled=true,hooks.enabled=true'];
  await assertEachIsWatched(objectsIn((await convert(sample('client-under-shared-ca'), flags)).stdout), 2);
});

test("a user's names stay text", async () => {
  const text = 'a"} or vector(1) # {{ $x }}\\';
  const values = { fullnameOverride: text, namespaceOverride: '1e3', secret: { name: 'true' } };
  const objects = await render([ALERTS, values, { watch: { alerts: { labels: { release: 'null' } } } }]);
  assert.partialDeepStrictEqual(rulesOf(objects)[0].metadata, { namespace: '1e3', labels: { release: 'null' } });
  await assertEachIsWatched(objects, 1);
  assert.match(await renderError([ALERTS, { namespaceOverride: 'a"}' }]), /namespaceOverride .* is not valid/);
});

test('with watch, each of its alerts fires on its own cause, and kube-state-metrics is optional', async () => {
  const objects = await render(WITH_WATCH);
  const [{ metadata }] = ofKind(objects, 'PodMonitor');
  const job = `${metadata.namespace}/${metadata.name}`;
  const watch = (minutes, { served = 300 * DAY, ca = 3000 * DAY, succeedsUntil = Infinity, staleUntil = 0 }, labels?) =>
    scraped(minutes, labels ?? { job }, (now) => ({
      webhook_certs_served_expiry_timestamp_seconds: served,
      webhook_certs_ca_expiry_timestamp_seconds: ca,
      webhook_certs_last_success_timestamp_seconds: Math.min(now, succeedsUntil),
      webhook_certs_stale_pods: Number(now < staleUntil),
    }));
  const alert = (name, severity = 'warning') => ({ alertname: `WebhookCerts${name}`, severity, job });
  const broken = { served: 0, ca: 0, succeedsUntil: 0, staleUntil: DAY };
  const exporter = scraped(60, { job: 'kube-state-metrics' }, () => ({ kube_deployment_spec_replicas: 1 }));
  await testRules(rulesOf(objects), {
    healthy: { series: [...watch(60, {}), ...watch(60, broken, { job: 'other/watch' })], never: 60 },
    'just inside the renewal windows': { series: watch(60, { served: 29 * DAY, ca: 89 * DAY }), never: 60 },
    'pods that reload slowly': { series: watch(60, { staleUntil: 10 * MINUTE }), never: 60 },
    certificate: {
      series: watch(15, { served: 14 * DAY }),
      fired: { 5: [], 15: [alert('CertificateExpiring', 'critical')] },
    },
    ca: { series: watch(15, { ca: 44 * DAY }), fired: { 5: [], 15: [alert('CaExpiring')] } },
    failing: { series: watch(35, { succeedsUntil: 10 * MINUTE }), fired: { 25: [], 35: [alert('Failing')] } },
    stale: { series: watch(35, { staleUntil: DAY }), fired: { 25: [], 35: [alert('StalePods')] } },
    absent: { series: watch(20, {}, { job: 'other/watch' }), fired: { 10: [], 20: [alert('Absent')] } },
    'a working CronJob': { series: [...watch(60, {}), ...exporter, ...cronJob(60, HOURLY)], never: 60 },
    'a deleted CronJob': { series: [...watch(20, {}), ...exporter], fired: { 20: [renewal('Missing')] } },
  });
});

test('there are alerts only for what runs', async () => {
  const noCronJob = { cronJob: { enabled: false } };
  assert.doesNotMatch((await render([WITH_WATCH, noCronJob])).text, /kube_cronjob/);
  assert.match(await renderError([ALERTS, noCronJob]), /no renewal to alert on. Set cronJob.enabled or watch.enabled/);
  assert.match(await renderError({ watch: { enabled: false, podMonitor: { enabled: true } } }), /Set watch.enabled/);
});

test("Prometheus scrapes a watch, and the chart's alerts judge what it reports", async (t) => {
  const watch = await startWatch(t, await Subject.create());
  // Under these values the real certificate, with a year left, is overdue; its CA is not.
  const values = {
    watch: { enabled: true, alerts: { enabled: true } },
    certificate: { validity: '3000d', renewBefore: '800d' },
  };
  const [{ metadata, spec }] = ofKind(await render(values), 'PrometheusRule');
  const config = {
    global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
    rule_files: [writeFile(JSON.stringify(spec))],
    scrape_configs: [
      {
        job_name: `${metadata.namespace}/${metadata.name}`,
        static_configs: [{ targets: [`127.0.0.1:${watch.port}`] }],
      },
    ],
  };
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const prometheus = start('prometheus', [
    `--config.file=${writeFile(JSON.stringify(config))}`,
    `--storage.tsdb.path=${temporaryFolder()}`,
    `--web.listen-address=${address}`,
  ]);
  t.after(() => prometheus.child.kill('SIGKILL') && prometheus.done);
  await until('the expiry alert alone', async () => {
    const { rules } = (await (await fetch(`http://${address}/api/v1/rules`)).json()).data.groups[0];
    const states = rules.map(({ health, state }) => `${health} ${state}`);
    return !assert.deepEqual(states, ['ok pending', ...Array(4).fill('ok inactive')]);
  });
});
