// usage: node scripts/set-registry.ts REGISTRY
// Makes REGISTRY the chart's default, and so that of `convert` in the next build. Run it only in a copy of the project.
import { readFileSync, writeFileSync } from 'node:fs';

const HOST_AND_PATH = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d+)?(\/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*$/;
const DEFAULT_REGISTRY = /(?<=^image:\n(?: .*\n)*? {2}registry: ).*/m;

const [registry = ''] = process.argv.slice(2);
if (!HOST_AND_PATH.test(registry)) {
  console.error(`"${registry}" is no registry. Give a host and any path in lower case, as in example.com/team.`);
  process.exit(2);
}

for (const path of ['chart/values.yaml', 'chart/files/values.yaml']) {
  const values = readFileSync(path, 'utf8');
  if (!DEFAULT_REGISTRY.test(values)) throw new Error(`${path} has no image.registry.`);
  writeFileSync(path, values.replace(DEFAULT_REGISTRY, `'${registry}'`));
}
