// Users' text stays text: it is kept, or the render fails and names the value.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { CHART, helmHookOf, HELMS, ofKind, render, renderError, tryRender } from '../support/charts.ts';
import { temporaryFolder } from '../support/process.ts';
import { assertTextStaysText, TEXT_VALUES } from '../support/text-values.ts';
import { chartOf } from './support.ts';

const including = (values) =>
  chartOf({
    dependencies: { certs: CHART },
    template: `{{ include "webhook-certs.resources" (dict "context" $ "values" ${values}) }}`,
  });
const PASSING = including('.Values.passed');
const NEEDED = { service: { name: 'hook' }, targets: { crds: ['theirs'] } };

describe('awkward text in every value', { concurrency: 2 }, () => {
  const ways = {
    'helm4, the chart alone': [(values) => tryRender(values), { seed: 1 }],
    'helm3, the include': [
      (passed) => tryRender({ passed }, { chart: PASSING, helm: 'helm3' }),
      { seed: 11, expandsTemplates: false },
    ],
  };
  for (const [way, [tryWith, options]] of Object.entries(ways)) {
    test(way, async () => {
      const { refused, kept } = await assertTextStaysText(tryWith, options);
      const untried = TEXT_VALUES.filter((place) => !refused.has(place) && !kept.has(place));
      assert.deepEqual(untried, []);
      const free = /^(common|pod|env|rotation|certificate.subject|webhook.args|tolerations)/;
      assert.deepEqual(
        [...refused].filter(({ name }) => free.test(name)),
        [],
      );
    });
  }
});

for (const helm of HELMS) {
  test(`${helm}: a badly decoded apostrophe leaves the uninstall's Job a hook, in a dependency too`, async () => {
    const commonAnnotations = { keep: 'me', owner: 'Bobâ\u0080\u0099s team', '<<': 'two\n\n' };
    const certs = { ...NEEDED, commonAnnotations, secret: { deleteOnUninstall: true } };
    const objects = await render({ certs }, { helm, chart: chartOf({ dependencies: { certs: CHART } }) });
    const cleanup = ofKind(objects, 'Job').find(({ metadata }) => metadata.name.includes('-cleanup-'));
    assert.equal(helmHookOf(cleanup), 'post-delete');
    for (const { metadata } of objects) assert.partialDeepStrictEqual(metadata.annotations, commonAnnotations);
  });

  test(`${helm}: a template that cannot be parsed is named`, async () => {
    assert.match(await renderError({ secret: { caName: '{{ oops' } }, { helm }), /secret\.caName/);
  });
}

test('text that is not UTF-8 is refused by name', async () => {
  const file = join(temporaryFolder(), 'latin1');
  writeFileSync(file, 'café', 'latin1');
  const expected = /env\[0\].value is not UTF-8 text/;
  const flagsFor = (prefix) => ['--set', `${prefix}env[0].name=A`, '--set-file', `${prefix}env[0].value=${file}`];
  assert.match(await renderError({}, { flags: flagsFor('') }), expected);
  assert.match(await renderError({ passed: NEEDED }, { chart: PASSING, flags: flagsFor('passed.') }), expected);
});

test("a parent's fromYaml that failed is not taken for values", async () => {
  const values = { passed: NEEDED, notes: { owner: 'Bobâ\u0080\u0099s team' } };
  const broken = '(toJson .Values.notes | fromYaml)';
  assert.match(await renderError(values, { chart: including(broken) }), /not valid YAML: .*control characters/);
  assert.match(
    await renderError(values, { chart: including(`(set .Values.passed "podAnnotations" ${broken})`) }),
    /podAnnotations comes from a fromYaml that failed: .*control characters/,
  );
});
