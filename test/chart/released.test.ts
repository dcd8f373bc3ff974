// Values and parent charts that were written for a release give the same objects with the working tree's chart.
import assert from 'node:assert/strict';
import { cpSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { load } from 'js-yaml';
import { CHART, helmHookOf, HELMS, podOf, render } from '../support/charts.ts';
import { makeCa } from '../support/pki.ts';
import { ROOT, temporaryFolder } from '../support/process.ts';
import { assertKeeps, parentWith, LAST_RELEASE, RELEASED } from '../support/released.ts';

const readYaml = (...path) => load(readFileSync(join(...path), 'utf8'));
const nameOf = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name}`;
const caBundle = (await makeCa()).cert;

/** The release's own examples, and our cases for it and for the releases before it. */
function casesOf(released) {
  const { folder } = released;
  const ours = RELEASED.slice(0, RELEASED.indexOf(released) + 1).flatMap(({ name }) =>
    Object.entries(readYaml(ROOT, 'test', 'released', 'values', `${name}.yaml`)),
  );
  const examples = globSync(join(folder, 'examples', 'values', '*.yaml')).map((file) => {
    const values = readYaml(file);
    if (values.issuer?.type === 'static') values.issuer.caBundle = caBundle;
    return [`the example ${basename(file)}`, values];
  });
  const cases = [...ours, ...examples];
  // This example is for a dependency, whose parent names the Service.
  return cases.map(([name, values]) => [
    name,
    name.includes('conversion') ? { ...values, service: { name: 'hook' } } : values,
  ]);
}

/** Each value's path, and `path=choice` for each of its choices. */
function* pathsInSchema(schema, definitions, path = '') {
  const { properties = {}, items, enum: choices = [] } = definitions[schema.$ref?.split('/').at(-1)] ?? schema;
  if (path) yield path;
  for (const choice of choices) yield `${path}=${choice}`;
  if (items) yield* pathsInSchema(items, definitions, path);
  for (const [key, inner] of Object.entries(properties)) yield* pathsInSchema(inner, definitions, `${path}.${key}`);
}

function* pathsIn(value, path = '') {
  yield path;
  if (Array.isArray(value)) for (const item of value) yield* pathsIn(item, path);
  else if (typeof value !== 'object') yield `${path}=${value}`;
  else for (const [key, inner] of Object.entries(value ?? {})) yield* pathsIn(inner, `${path}.${key}`);
}

/** What an upgrade cannot change, or what routes requests to the pods that are already running. */
function fixedFields(object) {
  const { kind, spec, roleRef, type, webhooks } = object;
  const ports = kind === 'Service' ? spec.ports : undefined;
  const clientConfigs = webhooks?.map(({ name, clientConfig }) => [name, clientConfig]);
  return { selector: spec?.selector, clusterIP: spec?.clusterIP, ports, roleRef, type, clientConfigs };
}

/** One line for each right, as `namespace group resource verb name`. */
const rightsIn = (objects) =>
  objects
    .filter(({ kind }) => kind === 'Role' || kind === 'ClusterRole')
    .flatMap(({ metadata, rules }) =>
      rules.flatMap(({ apiGroups, resources, verbs, resourceNames = ['*'] }) =>
        [apiGroups, resources, verbs, resourceNames].reduce(
          (lines, words) => lines.flatMap((line) => words.map((word) => `${line} ${word || 'core'}`)),
          [metadata.namespace ?? 'cluster'],
        ),
      ),
    );

function assertNoNewRight(before, after) {
  for (const select of [() => true, (object) => !helmHookOf(object)]) {
    const held = new Set(rightsIn(before.filter(select)));
    const isHeld = (right) => held.has(right) || held.has(right.replace(/\S+$/, '*'));
    assert.deepEqual(
      rightsIn(after.filter(select)).filter((right) => !isHeld(right)),
      [],
      'new rights for the Jobs',
    );
  }
  // Whoever installed the release could create its kinds, and had to hold the rights that it granted.
  const mayCreate = ({ kind }) =>
    before.some((each) => each.kind === kind) ||
    rightsIn(before).some((right) => right.includes(` ${kind.toLowerCase()}s create `));
  assert.deepEqual(after.filter((object) => !mayCreate(object)).map(nameOf), [], 'new rights for the installer');
}

/** The flags, but for the namespace, which a Job may as well take from where it runs. */
const flagsOf = (object) =>
  podOf(object)?.spec.containers[0].args?.filter((arg) => !arg.startsWith('--namespace')) ?? [];
const usersTextIn = (object) => JSON.stringify(object).match(/\bmy[-_.][\w.-]+/g) ?? [];

/** Where `watch` runs, it does the release Job's work. It needs no warning of a schedule either. */
function withoutWhatWatchReplaces(before, after) {
  if (!after.some((object) => flagsOf(object)[0] === 'watch')) return { objects: before, isKept: () => true };
  const objects = before.filter((object) => !flagsOf(object).includes('--phase=release'));
  return { objects, isKept: (text) => !/^--(delete-job|renewal)=|-release$/.test(text) };
}

/** What holds whatever the defaults are. */
function assertSameRoutes(before, after) {
  const { objects, isKept } = withoutWhatWatchReplaces(before, after);
  assertKeeps(objects.map(nameOf), after.map(nameOf), 'objects');
  for (const old of objects) {
    const now = after.find((each) => nameOf(each) === nameOf(old));
    assert.deepEqual(fixedFields(now), fixedFields(old), nameOf(old));
    assert.equal(helmHookOf(now), helmHookOf(old), nameOf(old));
    assertKeeps(flagsOf(old).filter(isKept), flagsOf(now), `flags of ${nameOf(old)}`);
    assertKeeps(usersTextIn(old).filter(isKept), usersTextIn(now), `values in ${nameOf(old)}`);
  }
}

function assertSameRelease(before, after) {
  assertSameRoutes(before, after);
  assertNoNewRight(before, after);
}

/** `helm upgrade --reuse-values` renders the new templates with the old chart's defaults. */
function withDefaultsOf({ chart }) {
  const copy = temporaryFolder();
  cpSync(CHART, copy, { recursive: true });
  cpSync(join(chart, 'values.yaml'), join(copy, 'values.yaml'));
  return copy;
}

/** A parent that prints each public template. */
function printingParent({ chart }) {
  const source = readFileSync(globSync(join(chart, 'templates', '**', '_public.tpl'))[0], 'utf8');
  // The example of a parent chart calls `resources`, which takes another argument.
  const names = [...source.matchAll(/define "([^"]+)"/g)]
    .map(([, name]) => name)
    .filter((name) => name !== 'webhook-certs.resources');
  assert.ok(names.length >= 5);
  const lines = [
    ...names.map((name) => `${name}: {{ include "${name}" .Subcharts.certs | toJson }}`),
    'with-path: {{ include "webhook-certs.clientConfig" (list .Subcharts.certs "/validate") | toJson }}',
  ];
  const folder = temporaryFolder();
  const dependencies = [{ name: 'webhook-certs', alias: 'certs', version: '*' }];
  mkdirSync(join(folder, 'templates'));
  writeFileSync(
    join(folder, 'Chart.yaml'),
    JSON.stringify({ apiVersion: 'v2', name: 'parent', version: '1.0.0', dependencies }),
  );
  writeFileSync(
    join(folder, 'templates', 'printed.yaml'),
    [
      'apiVersion: v1',
      'kind: ConfigMap',
      'metadata: {name: printed}',
      'data:',
      ...lines.map((line) => `  ${line}`),
    ].join('\n'),
  );
  return folder;
}

/** The changelog's values for those who want what the last release did. Each set of values is laid over them. */
const AS_BEFORE = {
  admissionPolicies: { fill: false, guard: false },
  watch: { enabled: false },
  hooks: { skipWhenUnchanged: false },
  reload: { restart: { deployments: [] } },
};

// The interface is that of the last release, which took the values of those before it.
/** As on a cluster. Offline, the release took `guard: auto` for off. */
const SEES_GUARD = ['--api-versions', 'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy'];

describe(`values written for ${LAST_RELEASE.name}`, () => {
  const cases = casesOf(LAST_RELEASE);
  const reused = withDefaultsOf(LAST_RELEASE);

  test('the cases set every value and every choice of its schema', () => {
    const schema = JSON.parse(readFileSync(join(LAST_RELEASE.chart, 'values.schema.json'), 'utf8'));
    assertKeeps(
      pathsInSchema(schema, schema.definitions),
      cases.flatMap(([, values]) => [...pathsIn(values)]),
      'cases',
    );
  });

  test('its values.yaml in place of ours, as --reuse-values puts it, changes only the defaults that it had', async () => {
    const expected = await render(AS_BEFORE);
    for (const helm of HELMS) assert.deepEqual([...(await render({}, { helm, chart: reused }))], [...expected]);
  });

  cases.forEach(([name, values], index) => {
    const helm = HELMS[index % HELMS.length];
    test(`${name}, also with the defaults that --reuse-values leaves (${helm})`, async () => {
      const before = await render(values, { helm, flags: SEES_GUARD, chart: LAST_RELEASE.chart });
      assertSameRelease(before, await render([AS_BEFORE, values], { helm, flags: SEES_GUARD }));
      assertSameRelease(before, await render(values, { helm, flags: SEES_GUARD, chart: reused }));
      assertSameRoutes(before, await render(values, { helm }));
    });
  });

  for (const helm of HELMS) {
    test(`its example of a parent chart (${helm})`, async () => {
      const folder = join(LAST_RELEASE.folder, 'examples', 'parent-chart');
      const renderWith = (chart) => {
        const parent = parentWith(folder, chart);
        // As `helm dependency update` would, after the version was raised.
        const description = readYaml(parent, 'Chart.yaml');
        description.dependencies[0].version = '*';
        writeFileSync(join(parent, 'Chart.yaml'), JSON.stringify(description));
        return render({}, { helm, flags: SEES_GUARD, chart: parent });
      };
      const before = await renderWith(LAST_RELEASE.chart);
      assertSameRoutes(before, await renderWith(CHART));
      assertSameRelease(before, await renderWith(reused));
    });
  }

  test('its named templates print the same text', async () => {
    const parent = printingParent(LAST_RELEASE);
    const base = { service: { selector: { app: 'a' } }, targets: { validatingWebhooks: ['hook'] } };
    const named = {
      service: { name: '{{ .Release.Name }}-hook', port: 8443 },
      secret: { name: 'mine', mountPath: '/certs' },
      clientAuth: { configMapName: 'client-ca', key: 'client.crt' },
    };
    for (const [certs, release] of [
      [{}, 'demo'],
      [{}, '0.a-release-whose-name-is-as-long-as-helm-allows-it'],
      [{ fullnameOverride: 'other' }, 'demo'],
      [named, 'demo'],
      [{ issuer: { type: 'static', caBundle }, secret: { name: 'mine' } }, 'demo'],
    ]) {
      const [before, after] = await Promise.all(
        [LAST_RELEASE.chart, CHART].map((chart) =>
          render([{ certs: base }, { certs }], { release, chart: parentWith(parent, chart) }),
        ),
      );
      const printed = (objects) => objects.find(({ metadata }) => metadata.name === 'printed').data;
      assert.deepEqual(printed(after), printed(before));
      assertSameRoutes(before, after);
    }
  });
});
