// Builds dist/main.js, which runs by itself. Plain JavaScript, since npm runs it with whichever Node installs from git.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.js';

/** The text of each file of the chart, which `convert` renders. */
function chartJson() {
  const paths = readdirSync('chart', { recursive: true }).filter((path) => statSync(join('chart', path)).isFile());
  const files = paths.sort().map((path) => [path.replaceAll(sep, '/'), readFileSync(join('chart', path), 'utf8')]);
  return JSON.stringify(Object.fromEntries(files));
}

const { metafile } = await build({
  entryPoints: ['src/main.ts'],
  outfile: 'dist/main.js',
  bundle: true,
  platform: 'node',
  target: 'node24',
  // As CommonJS, the file runs under any name and in any folder.
  format: 'cjs',
  // From a library's ES modules, esbuild leaves out what we do not use.
  mainFields: ['module', 'main'],
  banner: { js: "'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
  define: {
    'import.meta.url': 'bundleUrl',
    'process.env.NODE_ENV': '"production"',
    CHART_JSON: JSON.stringify(chartJson()),
  },
  metafile: true,
});

writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(Object.keys(metafile.outputs['dist/main.js'].inputs)));
