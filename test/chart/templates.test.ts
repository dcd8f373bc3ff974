import assert from 'node:assert/strict';
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { CHART, CONFIG_MAP_RULES, HELMS, ofKind, parentChart, render } from '../support/charts.ts';
import { temporaryFolder } from '../support/process.ts';
import { chartOf, identity, releasedChart } from './support.ts';

const FILES = globSync('**/*.{yaml,tpl,txt,json}', { cwd: CHART });
const read = (file) => readFileSync(join(CHART, file), 'utf8');
const [, PREFIX] = read('Chart.yaml').match(/webhook-certs\/templates: (.+)/);
const PUBLIC = ['serviceName', 'secretName', 'volume', 'volumeMount', 'clientConfig'];

test('no line of the chart is over 120 columns, apart from the version in its prefixes', () => {
  const lines = FILES.flatMap((file) => read(file).replaceAll(PREFIX, 'webhook-certs').split('\n'));
  assert.ok(lines.length > 1000);
  assert.deepEqual(
    lines.filter((line) => line.length > 120),
    [],
  );
});

test("every template but the public ones has this version's prefix", () => {
  const names = FILES.flatMap((file) => [...read(file).matchAll(/define "(.+?)"/g)].map(([, name]) => name));
  assert.deepEqual(
    names.filter((name) => !name.startsWith(`${PREFIX}.`)),
    ['resources', ...PUBLIC].map((name) => `webhook-certs.${name}`),
  );
});

test('the include renders every template that a file of the chart renders', () => {
  const own = FILES.filter((file) => file.endsWith('.yaml')).flatMap(
    (file) => read(file).match(/"dependency" \. "template" "(\w+)"/)?.[1] ?? [],
  );
  const [, listed] = read('templates/include/_resources.tpl').match(/range list([^}]+)-}}/);
  assert.deepEqual(listed.match(/\w+/g).sort(), own.sort());
});

test('the schema uses only keywords that the include checks', () => {
  const keywordsOf = (schema) => [
    ...Object.keys(schema),
    ...[schema.items, schema.additionalProperties, ...Object.values({ ...schema.properties, ...schema.definitions })]
      .filter(Boolean)
      .flatMap(keywordsOf),
  ];
  const checker = read('templates/include/_schema.tpl');
  const unchecked = keywordsOf(JSON.parse(read('values.schema.json'))).filter(
    (keyword) => !checker.includes(`.${keyword}`) && !checker.includes(`"${keyword}"`),
  );
  assert.deepEqual(unchecked, ['$schema', 'title']);
});

test('--show-only gives the rights of the release', async () => {
  for (const helm of HELMS) {
    const objects = await render({}, { helm, flags: ['--show-only', 'templates/rbac/release.yaml'] });
    assert.deepEqual(
      objects.map(({ kind }) => kind),
      ['ServiceAccount', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'],
    );
  }
});

test('a value may call a public template', async () => {
  const objects = await render({
    service: { name: '{{ .Release.Name }}-hook' },
    secret: { name: '{{ include "webhook-certs.serviceName" . }}-pair' },
  });
  assert.equal(ofKind(objects, 'Deployment')[0].spec.template.spec.volumes[0].secret.secretName, 'demo-hook-pair');
});

/** A later version of the chart, which names its volume differently. */
function laterChart() {
  const chart = temporaryFolder();
  cpSync(CHART, chart, { recursive: true });
  for (const file of FILES) {
    const text = read(file).replaceAll(PREFIX, 'webhook-certs.later');
    writeFileSync(join(chart, file), text.replace('(print .tag "-tls")', '"-later"'));
  }
  return chart;
}

/** It calls every public template, and has the dependency call them too. */
function parentOf(name, dependency) {
  const calls = PUBLIC.map((each) => `${each}: {{ include "webhook-certs.${each}" .Subcharts.${name} | toJson }}\n`);
  const values = { webhook: { image: 'server' }, webhooks: [{ name: 'a.example.com', rules: CONFIG_MAP_RULES }] };
  return chartOf({
    name,
    dependencies: { [name]: dependency },
    values: { [name]: values },
    template: `apiVersion: v1\nkind: Proof\nmetadata: {name: ${name}}\n${calls.join('')}`,
  });
}

describe('in an umbrella with two versions, each renders what it renders alone', { concurrency: 2 }, async () => {
  const sorted = (objects) => objects.toSorted((a, b) => identity(a).localeCompare(identity(b)));
  const ours = parentOf('ours', CHART);
  const nested = (chart) => chartOf({ name: 'middle', dependencies: { inner: chart } });
  const versions = { 'the first release': await releasedChart(), 'a later one': laterChart() };
  for (const helm of HELMS) {
    for (const [version, chart] of Object.entries(versions)) {
      test(`${helm}, beside ${version}`, async () => {
        const other = parentOf('other', chart);
        const alone = await Promise.all([ours, other].map((chart) => render({}, { helm, chart })));
        if (version === 'a later one') assert.match(alone[1].text, /other-later/);
        // The shortest path wins, and then the first in the alphabet.
        for (const dependencies of [
          { a: ours, b: other },
          { a: other, b: ours },
          { a: other, b: nested(ours) },
        ]) {
          const objects = await render({}, { helm, chart: chartOf({ name: 'umbrella', dependencies }) });
          assert.deepEqual(sorted(objects), sorted(alone.flat()));
        }
      });
    }
  }
});

test('an include works beside a parent that has the first release, in both orders', async () => {
  const including = parentChart('examples/parent-chart');
  const other = parentOf('other', await releasedChart());
  for (const [helm, dependencies] of [
    ['helm3', { a: other, b: including }],
    ['helm4', { b: including, c: other }],
  ]) {
    const objects = await render({}, { helm, chart: chartOf({ name: 'umbrella', dependencies }) });
    assert.deepEqual(ofKind(objects, 'CronJob').length, 2);
    assert.match(objects.text, /secretName: "demo-b-webhook-tls"/);
  }
});
