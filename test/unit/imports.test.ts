import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/process.ts';

const FILES = globSync('src/**/*.ts', { cwd: ROOT });
const matchesIn = (file, pattern) =>
  [...readFileSync(join(ROOT, file), 'utf8').matchAll(pattern)].map(([, each]) => each);

test('no file of the source imports itself through others, not even for a type', () => {
  const done = new Set();
  function visit(file, path) {
    assert.ok(!path.includes(file), [...path, file].join(' imports '));
    if (done.has(file)) return;
    for (const each of matchesIn(file, /from '(\..+\.ts)'/g)) visit(join(dirname(file), each), [...path, file]);
    done.add(file);
  }
  for (const file of FILES) visit(file, []);
  assert.ok(done.size > 100);
});

test('no two exported types have one name', () => {
  const names = FILES.flatMap((file) => matchesIn(file, /^export (?:interface|type|class) (\w+)/gm));
  assert.ok(names.length > 100);
  assert.deepEqual(
    names.filter((name, index) => names.indexOf(name) !== index),
    [],
  );
});
