import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { HELMS, render } from '../support/charts.ts';
import { VERSION } from '../support/process.ts';
import { copyWithVersion, filesIn, stampChart } from '../support/versions.ts';

const PREFIX = `webhook-certs.v${VERSION}`;
const chart = await stampChart(await copyWithVersion(VERSION));

test('each internal template gets the version, and Chart.yaml names that prefix', () => {
  const files = filesIn(chart, '**');
  assert.equal(load(files['Chart.yaml']).annotations['webhook-certs/templates'], PREFIX);
  const internal = filesIn(chart, ['templates/*/**', 'templates/NOTES.txt']);
  const names = Object.values(internal).flatMap((text) => text.match(/(?<=define ")[^"]+/g) ?? []);
  assert.ok(names.length > 100);
  assert.deepEqual(
    names.filter((name) => !name.startsWith(`${PREFIX}.`)),
    [],
  );
  assert.doesNotMatch(Object.values(files).join(), /"_certs/);
});

test('the stamped chart renders what the source does, with the names of its metrics', async () => {
  const values = { watch: { podMonitor: { enabled: true }, alerts: { enabled: true } } };
  for (const helm of HELMS) {
    const { text } = await render(values, { helm, chart });
    assert.match(text, /webhook_certs_stale_pods/);
    assert.equal(text, (await render(values, { helm })).text);
  }
});
