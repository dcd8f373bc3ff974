import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { CHART, HELMS, ofKind, render } from '../support/charts.ts';

const FILES = globSync('**/*.{yaml,tpl,txt,json}', { cwd: CHART });
const read = (file) => readFileSync(join(CHART, file), 'utf8');
const [, PREFIX] = read('Chart.yaml').match(/webhook-certs\/templates: (.+)/);
const PUBLIC = ['serviceName', 'secretName', 'volume', 'volumeMount', 'clientConfig'];

test('no line of the chart is over 120 columns', () => {
  const lines = FILES.flatMap((file) => read(file).split('\n'));
  assert.ok(lines.length > 1000);
  assert.deepEqual(
    lines.filter((line) => line.length > 120),
    [],
  );
});

test('every template but the public ones has the prefix that Chart.yaml names', () => {
  const names = FILES.flatMap((file) => [...read(file).matchAll(/define "(.+?)"/g)].map(([, name]) => name));
  assert.deepEqual(
    names.filter((name) => !name.startsWith(`${PREFIX}.`)),
    ['resources', ...PUBLIC].map((name) => `webhook-certs.${name}`),
  );
});

test('only one helper calls toYaml, which drops what it cannot write', () => {
  assert.deepEqual(
    FILES.filter((file) => /toYaml/i.test(read(file))),
    ['templates/helpers/_text.tpl'],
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
  assert.equal(ofKind(objects, 'Deployment').at(-1).spec.template.spec.volumes[0].secret.secretName, 'demo-hook-pair');
});
