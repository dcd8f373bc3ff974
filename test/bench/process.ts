import { load as parse } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crdOf } from '../support/crd.ts';
import { CHART } from '../support/charts.ts';
import { MAIN, run } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { NO_LINGER, ours } from './releases.ts';
import { printHeading, printTable, printVerdict } from './report.ts';
import { columns, cost, median, ROUNDS, severalAtOnce, spread } from './samples.ts';

const reconcileOf = ({ name, secretName }) => [
  MAIN,
  'reconcile',
  '--namespace',
  name,
  '--service',
  name,
  '--secret',
  secretName,
];

export async function benchIdleRun() {
  const release = await ours('helm4', NO_LINGER);
  await release.install();
  await release.untilQuiet();
  const [empty, idle] = [[], []];
  for (let round = 0; round < 3 * ROUNDS; round++) {
    empty.push(await cost(['-e', '0'], 5));
    idle.push(await cost([...reconcileOf(release), '--validating-webhook', release.name], 5));
  }
  const [base, reconcile] = [columns(empty), columns(idle)];
  const rows = Object.entries({ 'node -e 0': base, reconcile }).map(([name, { cpu, peak }]) => [
    name,
    spread(cpu, 0),
    spread(peak),
  ]);
  printTable(
    'A reconcile with nothing to do, with two pods to look at',
    ['Process', 'CPU, ms', 'Peak memory, MiB'],
    rows,
  );

  const before = release.audit().length;
  await release.runCronJob();
  const requests = release
    .audit()
    .slice(before)
    .map(({ verb, objectRef, requestURI }) => `${verb} ${objectRef?.resource ?? requestURI}`);
  const own = requests.filter((request) => !request.endsWith(' serviceaccounts'));
  printVerdict(`requests of the CronJob for its work (${own.join(', ')})`, own.length, 4);
  printVerdict('its requests for the summary that list shows', requests.length - own.length, 1);
}

export async function benchManyTargets() {
  const release = await Release.create(undefined, 'helm4');
  const service = { namespace: release.name, name: release.name };
  const crds = Array.from({ length: 200 }, (_, index) =>
    crdOf(`item${index}s`, `${release.name}.example.com`, { service }, 'x'.repeat(250_000)),
  );
  // The API server keeps one schema for versions that are alike, which would halve the size.
  for (const { spec } of crds)
    spec.versions[1].schema = { openAPIV3Schema: { type: 'object', description: 'y'.repeat(250_000) } };
  await severalAtOnce(crds, ({ kind, metadata, spec }) => release.objects.create(kind, metadata.name, { spec }));

  const samples = { 20: [], 200: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const count of [20, 200]) {
      const names = crds.slice(0, count).map(({ metadata }) => metadata.name);
      const args = [
        ...reconcileOf({ ...release, secretName: `tls-${count}` }),
        ...names.map((name) => `--crd=${name}`),
      ];
      const wipe = { spec: { conversion: { webhook: { clientConfig: { caBundle: null } } } } };
      await severalAtOnce(names, (name) => release.objects.patch('CustomResourceDefinition', name, wipe));
      // With its watches open, as in the release Job.
      const patching = await cost([...args, '--linger', '1s']);
      const idle = await cost(args);
      samples[count].push({ patching: patching.wall, idle: idle.wall, peak: Math.max(patching.peak, idle.peak) });
    }
  }
  const [few, many] = [columns(samples[20]), columns(samples[200])];
  const rows = Object.entries({ 20: few, 200: many }).map(([count, { patching, idle, peak }]) => [
    count,
    spread(patching),
    spread(idle),
    spread(peak, 0),
  ]);
  printTable(
    'CRD targets of 500 KB each',
    ['Targets', 'Patching all, s', 'Nothing to do, s', 'Peak memory, MiB'],
    rows,
  );
  for (const field of ['patching', 'idle'])
    printVerdict(`time for ten times as many, ${field}`, median(many[field]) / median(few[field]), 10, 'x');
  const { memory } = parse(readFileSync(join(CHART, 'values.yaml'), 'utf8')).jobs.resources.limits;
  printVerdict('peak memory', Math.max(...many.peak), parseInt(memory), ' MiB');
}

export async function benchImage() {
  const fromArchive = (file, filter) =>
    run('sh', ['-c', `tar -xOf "$1" "$2" | ${filter}`, 'sh', process.env.IMAGE_ARCHIVE, file]);
  const [{ Layers }] = JSON.parse((await fromArchive('manifest.json', 'cat')).stdout);
  printHeading('The image');
  printVerdict('our layer, uncompressed', Number((await fromArchive(Layers.at(-1), 'wc -c')).stdout) / 1e6, 3, ' MB');
}
