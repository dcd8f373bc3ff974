// Through convert too, users' text stays text: it is kept, or the run fails and names the value.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import * as fc from 'fast-check';
import { AWKWARD_PIECES, awkwardText } from '../support/awkward-text.ts';
import { asValuesFile, ofKind, podOf, render, valuesFlags } from '../support/charts.ts';
import { certificate, configuration, convert, deployment, INJECT, issuer } from '../support/convert.ts';
import { objectsIn, toYaml, tryConvert } from '../support/convert.ts';
import { temporaryFolder } from '../support/process.ts';
import { assertTextStaysText } from '../support/text-values.ts';

const INPUT = toYaml(issuer(), certificate(), configuration());

/** The values whose text is free. The others have a form, and the chart's own test shows that it names them. */
const FREE = /^(common|pod|env|rotation|certificate.subject|tolerations|affinity|secret.annotations|jobs.volume)/;
// The schema's required choices make a nameless webhook, which is taken out again.
const modes = {
  free: { without: { test: (name) => !FREE.test(name) }, values: { hooks: { enabled: true }, webhooks: [] } },
};

async function tryWith(input, flags) {
  const { code, stdout, stderr } = await tryConvert(input, flags);
  if (code === 0) return { objects: objectsIn(stdout) };
  assert.deepEqual([code, stdout], [2, ''], stderr);
  return { error: stderr };
}

/** As Helm's manual has it: a backslash before each character that --set gives a meaning. */
function asSettings(value, key = '') {
  const escaped = (text) => text.replace(/[\\,.=[\]{}]/g, '\\$&');
  if (Array.isArray(value)) return value.flatMap((item, index) => asSettings(item, `${key}[${index}]`));
  if (typeof value !== 'object') return [`--set=${key}=${escaped(String(value))}`];
  return Object.entries(value).flatMap(([name, item]) => asSettings(item, `${key}${key && '.'}${escaped(name)}`));
}

describe('awkward text', () => {
  test('in every free value of a --values file', async () => {
    const { refused, kept } = await assertTextStaysText((values) => tryWith(INPUT, valuesFlags(values)), {
      modes,
      seed: 21,
      count: 2,
    });
    assert.deepEqual(
      [...refused].map(({ name, part }) => `${name} ${part}`),
      ['secret.annotations key'],
    );
    assert.ok(kept.size > 20);
  });

  test('in every free value of --set', async () => {
    // No command line can hold a NUL, and --set reads "null" as no text.
    const onCommandLine = (values) =>
      asSettings(values).map((flag) => flag.replaceAll('\0', '\ue000').replace(/=null$/, '=\ue001'));
    const tryBySet = async (values) => {
      const { objects, error } = await tryWith(INPUT, onCommandLine(values));
      const restored = JSON.stringify(objects)?.replaceAll('\ue000', '\\u0000').replaceAll('\ue001', 'null');
      return error ? { error } : { objects: JSON.parse(restored) };
    };
    const { kept } = await assertTextStaysText(tryBySet, { modes, seed: 22, count: 2 });
    assert.ok(kept.size > 20);
  });

  /** `text(n)` fills each free field. The ConfigMap passes through, and the target is edited. */
  const manifestsWith = (text) => [
    issuer(),
    certificate({
      commonName: text(0),
      subject: { organizations: [text(1)], localities: [text(2)], serialNumber: text(3) },
      secretTemplate: { annotations: { note: text(4) } },
    }),
    configuration({ ...INJECT, note: text(5) }, undefined, { matchConditions: [{ expression: text(6) }] }),
    deployment('hook', { tolerations: [{ key: text(7) }], nodeSelector: { pool: text(8) } }),
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { [text(9)]: text(10) } },
  ];

  test("in the Certificate's fields, and in the documents around it", async () => {
    const asJson = (objects) => objects.map(asValuesFile).join('\n');
    // The digest of a run's flags follows the subject.
    const withoutDigest = (objects) =>
      JSON.stringify(objects).replace(/(?<="webhook-certs\/digest":")[0-9a-f]{32}/g, '');
    const clean = withoutDigest((await tryWith(asJson(manifestsWith((index) => `text${index}x`)), [])).objects);
    const random = await fc.sample(fc.array(awkwardText, { minLength: 11, maxLength: 11 }), { seed: 23, numRuns: 4 });
    const everyPiece = Array.from({ length: 11 }, (_, index) => (index === 0 ? '<no value>' : AWKWARD_PIECES.join('')));
    for (const texts of [everyPiece, ...random]) {
      const expected = clean.replace(/"(--[^"]*?)?text(\d+)x"/g, (_, flag = '', index) =>
        // In a flag of ours, "$$" is how the kubelet is told to leave a "$" alone.
        JSON.stringify(flag ? flag + texts[index].replaceAll('$', () => '$$') : texts[index]),
      );
      for (const write of [asJson, (objects) => toYaml(...objects)]) {
        const { objects, error } = await tryWith(write(manifestsWith((index) => texts[index])), []);
        assert.deepEqual(error ?? JSON.parse(withoutDigest(objects)), JSON.parse(expected));
      }
    }
  });

  test('in what --print-values prints, as Helm reads it back, and in a warning', async () => {
    const text = AWKWARD_PIECES.join('');
    const podAnnotations = Object.fromEntries([...AWKWARD_PIECES, text].map((piece) => [piece, piece]));
    const printed = await convert(INPUT, ['--print-values', ...valuesFlags({ podAnnotations })]);
    const file = join(temporaryFolder(), 'printed.yaml');
    writeFileSync(file, printed.stdout);
    assert.partialDeepStrictEqual(podOf(ofKind(await render(file), 'CronJob')[0]).metadata.annotations, podAnnotations);

    const { objects } = await tryWith(`${INPUT}---\n${asValuesFile(issuer(text))}`, []);
    const [{ message }] = JSON.parse(ofKind(objects, 'CronJob')[0].metadata.annotations['webhook-certs/warnings']);
    assert.ok(message.startsWith(`Issuer hooks/${text} passes through`));
  });
});
