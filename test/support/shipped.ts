// What holds for the program in each form that it is shipped in: the npm package, the Helm plugin and the image.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { podOf } from './charts.ts';
import { isOurs, objectsIn } from './convert.ts';
import { ROOT, VERSION } from './process.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');

/** Every pod of ours in the converted manifests runs this version's image from that registry. */
export function assertImageFrom(registry, manifests) {
  const pods = objectsIn(manifests).filter(isOurs).map(podOf).filter(Boolean);
  const images = pods.flatMap(({ spec }) => spec.containers.map(({ image }) => image));
  assert.deepEqual([...new Set(images)], [`${registry}/webhook-certs:${VERSION}`]);
}

/** Our licence is in `folder`, and beside the bundle in `dist` are those of all the libraries that it holds. */
export function assertLicences(folder, dist) {
  assert.equal(read(folder, 'LICENSE'), read(ROOT, 'LICENSE'));
  const licences = read(dist, 'THIRD-PARTY-LICENSES.txt');
  // esbuild heads the code of each file with its path.
  const paths = read(dist, 'main.js').matchAll(/^\/\/ \S*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);
  const libraries = new Set([...paths].map(([, name]) => name));
  assert.ok(libraries.has('yargs'));
  assert.deepEqual(
    [...libraries].filter((name) => !new RegExp(`^${RegExp.escape(name)} \\d`, 'm').test(licences)),
    [],
  );
  assert.ok(licences.includes(read(ROOT, 'node_modules', 'yargs', 'LICENSE').trim()));
}
