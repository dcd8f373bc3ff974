import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load } from 'js-yaml';
import { ofKind, podOf, render } from '../support/charts.ts';
import { attempt, ROOT, VERSION } from '../support/process.ts';
import { copyWithVersion, filesIn } from '../support/versions.ts';

const LATER = '98.76.54-rc.3';

test('set-version leaves the old version only in the changelog, and the chart asks for the new image', async () => {
  const copy = await copyWithVersion(LATER);
  const { 'package-lock.json': lock, 'package.json': description, ...others } = filesIn(copy, '**');
  const old = new RegExp(`(?<![\\d.])${RegExp.escape(VERSION)}(?!\\.?\\d)`);
  assert.deepEqual(
    Object.keys(others).filter((path) => path !== 'CHANGELOG.md' && old.test(others[path])),
    [],
  );
  // Libraries may have our version too, and must keep it.
  const expected = JSON.parse(filesIn(ROOT, 'package-lock.json')['package-lock.json']);
  expected.version = expected.packages[''].version = LATER;
  assert.deepEqual(JSON.parse(lock), expected);
  assert.equal(JSON.parse(description).version, LATER);
  assert.partialDeepStrictEqual(load(others['chart/Chart.yaml']), {
    version: LATER,
    appVersion: LATER,
    annotations: { 'webhook-certs/source-version': LATER },
  });
  const [cronJob] = ofKind(await render({}, { chart: join(copy, 'chart') }), 'CronJob');
  assert.equal(podOf(cronJob).spec.containers[0].image, `webhook-certs:${LATER}`);
  assert.deepEqual(filesIn(await copyWithVersion(VERSION, copy), '**'), filesIn(await copyWithVersion(VERSION), '**'));
});

test('it refreshes chart/files, and changes nothing when it is given no version', async () => {
  const cwd = await copyWithVersion(VERSION);
  appendFileSync(join(cwd, 'chart', 'values.yaml'), '# changed\n');
  const before = filesIn(cwd, '**');
  const { code, stderr } = await attempt(process.execPath, ['scripts/set-version.ts', 'v1'], { cwd });
  assert.deepEqual([code, filesIn(cwd, '**')], [2, before]);
  assert.match(stderr, /Give one version/);
  assert.match(filesIn(await copyWithVersion(LATER, cwd), 'chart/files/*')['chart/files/values.yaml'], /# changed\n$/);
});
