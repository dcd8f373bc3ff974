// Each version stands for one chart and one program, and several can share an umbrella.
import assert from 'node:assert/strict';
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { load } from 'js-yaml';
import { CONFIG_MAP_RULES, HELMS, ofKind, parentChart, render, renderError } from '../support/charts.ts';
import { ROOT, temporaryFolder, VERSION } from '../support/process.ts';
import { FIRST_RELEASE, LAST_RELEASE, RELEASED, WORKING_TREE } from '../support/released.ts';
import { copyWithVersion, filesIn, stampChart } from '../support/versions.ts';
import { chartOf, identity } from './support.ts';

const SOURCES = {
  chart: ['chart/**'],
  program: ['src/**', 'helm-plugin/**', 'package*.json', 'Dockerfile', 'scripts/build.js'],
};

/** The names by which Helm, a registry and a node tell each part's versions apart. */
function versionsIn(folder) {
  const { version, appVersion, annotations } = load(readFileSync(join(folder, 'chart', 'Chart.yaml'), 'utf8'));
  const description = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return { chart: [version, annotations['webhook-certs/templates']], program: [appVersion, description.version] };
}

/** The parts in `folder` that differ from the release's, and go by one of its names. */
function impostors(folder, released) {
  const [ours, theirs] = [folder, released.folder].map(versionsIn);
  return Object.keys(SOURCES).filter(
    (part) =>
      ours[part].some((name) => theirs[part].includes(name)) &&
      !isDeepStrictEqual(filesIn(folder, SOURCES[part]), filesIn(released.folder, SOURCES[part])),
  );
}

test("what differs from a release does not have that release's version; if it does, npm run set-version", () => {
  for (const released of RELEASED) assert.deepEqual(impostors(ROOT, released), [], released.name);
});

test('that check tells a release from a copy with one more line', () => {
  const released = LAST_RELEASE;
  const copy = temporaryFolder();
  cpSync(released.folder, copy, { recursive: true, filter: (path) => !path.endsWith('.tar') });
  assert.deepEqual(impostors(copy, released), []);
  appendFileSync(join(copy, 'src', 'main.ts'), '\n');
  assert.deepEqual(impostors(copy, released), ['program']);
  appendFileSync(join(copy, 'chart', 'templates', 'NOTES.txt'), '\n');
  assert.deepEqual(impostors(copy, released), ['chart', 'program']);
});

/** A later version of the chart, as it is packaged, which names its volume differently. */
async function laterChart() {
  const chart = await stampChart(await copyWithVersion('99.0.0'));
  const file = join(chart, 'templates', 'context', '_names.tpl');
  writeFileSync(file, readFileSync(file, 'utf8').replace('(print .tag "-tls")', '"-later"'));
  return chart;
}

/** It calls every public template, and has the dependency call them too. */
function parentOf(name, dependency) {
  const calls = ['serviceName', 'secretName', 'volume', 'volumeMount', 'clientConfig'].map(
    (each) => `${each}: {{ include "webhook-certs.${each}" .Subcharts.${name} | toJson }}\n`,
  );
  const values = { webhook: { image: 'server' }, webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES }] };
  return chartOf({
    name,
    dependencies: { [name]: dependency },
    values: { [name]: values },
    template: `apiVersion: v1\nkind: Proof\nmetadata: {name: ${name}}\n${calls.join('')}`,
  });
}

const ordersOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, index) => ordersOf(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
const nested = (chart) => chartOf({ name: 'middle', dependencies: { inner: chart } });

/** Of two definitions of a template, the one with the shortest path wins, and then the first in the alphabet. */
const umbrellaOf = (charts) =>
  chartOf({ name: 'umbrella', dependencies: Object.fromEntries(charts.map((chart, index) => [`p${index}`, chart])) });

describe('in an umbrella, each version renders what it renders alone', { concurrency: 2 }, async () => {
  const sorted = (objects) => objects.toSorted((a, b) => identity(a).localeCompare(identity(b)));
  // The parents' names have one length, so that the order decides.
  const [ours, last] = [WORKING_TREE, LAST_RELEASE].map(({ chart }, index) => parentOf(`v${index}`, chart));
  const later = parentOf('vx', await laterChart());
  const packaged = parentOf('vp', await stampChart(await copyWithVersion(VERSION)));
  const laterSource = parentOf('vs', join(await copyWithVersion('99.0.0'), 'chart'));

  async function assertEachRendersAlone(helm, parents, layouts) {
    const alone = await Promise.all(parents.map((chart) => render({}, { helm, chart })));
    for (const layout of layouts)
      assert.deepEqual(sorted(await render({}, { helm, chart: umbrellaOf(layout) })), sorted(alone.flat()));
    return alone;
  }

  for (const helm of HELMS) {
    test(`${helm}: the last release and the working tree, in every order`, async () => {
      const pair = [last, ours];
      await assertEachRendersAlone(helm, pair, [...ordersOf(pair), [last, nested(ours)]]);
    });

    test(`${helm}: the first release, which names no prefix, is told to update`, async () => {
      const chart = umbrellaOf([ours, parentOf('vf', FIRST_RELEASE.chart)]);
      assert.match(await renderError({}, { helm, chart }), /has version 0\.1\.0, which cannot share .* Update it/);
    });

    test(`${helm}: beside a later one`, async () => {
      const pair = [later, ours];
      const [{ text }] = await assertEachRendersAlone(helm, pair, [...ordersOf(pair), [later, nested(ours)]]);
      assert.match(text, /vx-later/);
    });

    test(`${helm}: packaged, beside the last release, a later one and the source of a later one`, async () => {
      const all = [packaged, last, later, laterSource];
      await assertEachRendersAlone(helm, all, [all, all.toReversed()]);
    });

    test(`${helm}: the sources of two versions are refused`, async () => {
      for (const layout of ordersOf([ours, laterSource]))
        assert.match(await renderError({}, { helm, chart: umbrellaOf(layout) }), /copies of the chart's source.*99\.0/);
    });
  }
});

test(`an include works beside a parent that has ${LAST_RELEASE.name}, in both orders`, async () => {
  const including = parentChart('examples/parent-chart');
  const other = parentOf('other', LAST_RELEASE.chart);
  for (const [helm, dependencies] of [
    ['helm3', { a: other, b: including }],
    ['helm4', { b: including, c: other }],
  ]) {
    const objects = await render({}, { helm, chart: chartOf({ name: 'umbrella', dependencies }) });
    assert.deepEqual(ofKind(objects, 'CronJob').length, 2);
    assert.match(objects.text, /secretName: "demo-b-webhook-tls"/);
  }
});
