// usage: npm run set-version -- VERSION
// Sets the version everywhere, and refreshes chart/files.
import { copyFileSync, globSync, readFileSync, writeFileSync } from 'node:fs';

const [version = '', ...more] = process.argv.slice(2);
if (!/^\d+\.\d+\.\d+(-[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?$/.test(version) || more.length > 0) {
  console.error('Give one version, as in: npm run set-version -- 1.2.3');
  process.exit(2);
}

function replaceIn(patterns: string[], old: RegExp, replacement: string): void {
  for (const path of globSync(patterns)) writeFileSync(path, readFileSync(path, 'utf8').replace(old, replacement));
}

const current = RegExp.escape(JSON.parse(readFileSync('package.json', 'utf8')).version);
const versionAfter = (start: RegExp): RegExp => new RegExp(`(?<=${start.source})${current}\\b`, 'gm');

replaceIn(['package.json', 'package-lock.json'], versionAfter(/"name": "webhook-certs",\s+"version": "/), version);
replaceIn(['chart/Chart.yaml', 'helm-plugin/plugin.yaml'], versionAfter(/^(?:version|appVersion): /), version);
replaceIn(['chart/Chart.yaml'], versionAfter(/source-version: /), version);
replaceIn(['chart/templates/context/_version.tpl'], versionAfter(/sourceVersion := "/), version);

// The manual and the examples name it in images, archives, dependencies, tags and Helm's flag.
replaceIn(
  ['README.md', 'CONTRIBUTING.md', 'chart/README.md', 'docs/*.md', 'examples/**/{*.yaml,*.md,Dockerfile}'],
  versionAfter(/webhook-certs[\w-]*[:@-]|^ +(?:version|tag): |--version |\bv/),
  version,
);

// Templates cannot read these two where Helm keeps them.
for (const name of ['values.yaml', 'values.schema.json']) copyFileSync(`chart/${name}`, `chart/files/${name}`);
