import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { load as parse } from 'js-yaml';
import { CHART, HELMS, render } from '../support/charts.ts';
import { chartOf } from './support.ts';

const read = (path) => readFileSync(join(CHART, path), 'utf8');
const DEFAULTS = parse(read('values.yaml'));
const isMap = (value) => value?.constructor === Object;
/** Null takes these defaults away, as it does in any chart. */
const REMOVABLE = ['podSecurityContext', 'securityContext', 'resources', 'exemptNamespaces'];

test('the templates see the same defaults and schema as Helm; if not, cp chart/values.* chart/files', () => {
  for (const file of ['values.yaml', 'values.schema.json']) assert.equal(read(`files/${file}`), read(file));
});

/** Sets every value at that depth to null, but for those that `keeps` picks. */
function nullsAt(depth, keeps, values = DEFAULTS, path = []) {
  const entries = Object.entries(values).flatMap(([key, value]) => {
    if (REMOVABLE.includes(key) || key === 'global') return [];
    if (depth === 0) return keeps([...path, key]) ? [] : [[key, null]];
    return isMap(value) ? [[key, nullsAt(depth - 1, keeps, value, [...path, key])]] : [];
  });
  return Object.fromEntries(entries);
}

const NEEDED = { service: { name: 'a' }, targets: { crds: ['b'] } };
const WAYS = {
  alone: { chart: CHART, wrap: (values) => values, needed: {} },
  'as a subchart': { chart: chartOf({ dependencies: { certs: CHART } }), wrap: (certs) => ({ certs }), needed: NEEDED },
};

describe('null gives the default, at every depth', { concurrency: 2 }, () => {
  for (const helm of HELMS) {
    for (const [way, { chart, wrap, needed }] of Object.entries(WAYS)) {
      test(`${helm}, ${way}`, async () => {
        const expected = [...(await render(wrap(needed), { helm, chart }))];
        const keeps = (path) => path.reduce((values, key) => values?.[key], needed) !== undefined;
        for (const depth of [0, 1, 2]) {
          const objects = await render([wrap(needed), wrap(nullsAt(depth, keeps))], { helm, chart });
          assert.deepEqual([...objects], expected, `depth ${depth}`);
        }
      });
    }

    test(`${helm}, but it takes away a security context, resources and exempt namespaces`, async () => {
      const { text } = await render(
        {
          podSecurityContext: null,
          securityContext: { readOnlyRootFilesystem: null },
          jobs: { resources: { limits: null } },
          webhook: { resources: null },
          webhookConfiguration: { exemptNamespaces: null },
        },
        { helm },
      );
      assert.doesNotMatch(text, /runAsNonRoot|readOnlyRootFilesystem|limits|kube-system/);
      assert.match(text, /allowPrivilegeEscalation/);
    });
  }
});
