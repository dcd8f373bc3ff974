// Small charts made on the spot, and ways to look at what they render.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load as parse, dump as stringify } from 'js-yaml';
import { podOf } from '../support/charts.ts';
import { temporaryFolder } from '../support/process.ts';

/** `dependencies` maps each alias to a chart's folder. Each has the condition `<alias>.enabled`. */
export function chartOf({ name = 'parent', dependencies = {}, values = {}, template = '' }) {
  const chart = temporaryFolder();
  const listed = Object.entries(dependencies).map(([alias, folder]) => {
    const { name } = parse(readFileSync(join(folder, 'Chart.yaml'), 'utf8'));
    cpSync(folder, join(chart, 'charts', name), { recursive: true });
    return { name, version: '*', alias, condition: `${alias}.enabled` };
  });
  mkdirSync(join(chart, 'templates'));
  writeFileSync(
    join(chart, 'Chart.yaml'),
    stringify({ apiVersion: 'v2', name, version: '1.0.0', dependencies: listed }),
  );
  writeFileSync(join(chart, 'values.yaml'), stringify(values));
  writeFileSync(join(chart, 'templates', 'all.yaml'), template);
  return chart;
}

export const identity = ({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`;

/** The command line of each run, which leaves out the webhook's server. */
export const runsOf = (objects) =>
  objects
    .map((object) => podOf(object)?.spec.containers[0])
    .filter((container) => container?.name === 'webhook-certs')
    .map(({ args }) => args);
