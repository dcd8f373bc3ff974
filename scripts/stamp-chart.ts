// usage: node scripts/stamp-chart.ts
// Puts the version into the names of the chart's internal templates. They are global in Helm, and an umbrella may hold
// several versions. Run it only in a copy of the project.
import { globSync, readFileSync, writeFileSync } from 'node:fs';

const SOURCE_PREFIX = /\b_certs\b/g;

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
for (const path of globSync(['chart/Chart.yaml', 'chart/templates/**/*.{tpl,yaml,txt}']))
  writeFileSync(path, readFileSync(path, 'utf8').replace(SOURCE_PREFIX, `webhook-certs.v${version}`));
