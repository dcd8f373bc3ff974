// Copies of the project, and what tells one version from another.
import { cpSync, globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, temporaryFolder } from './process.ts';

/** A copy of all that names the version, after `npm run set-version`. */
export async function copyWithVersion(version, from = ROOT) {
  const cwd = temporaryFolder();
  const paths = ['*.md', 'package*.json', 'Dockerfile', 'chart', 'docs', 'examples', 'helm-plugin', 'scripts', 'src'];
  for (const path of globSync(paths, { cwd: from })) cpSync(join(from, path), join(cwd, path), { recursive: true });
  await run(process.execPath, [join(ROOT, 'scripts', 'set-version.ts'), version], { cwd });
  return cwd;
}

/** Gives that copy's chart the template names of a packaged one, and returns its folder. */
export async function stampChart(cwd) {
  await run(process.execPath, [join(ROOT, 'scripts', 'stamp-chart.ts')], { cwd });
  return join(cwd, 'chart');
}

/** The text of each file that the patterns match, by its path. */
export function filesIn(cwd, patterns) {
  const paths = globSync(patterns, { cwd }).filter((path) => statSync(join(cwd, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(cwd, path), 'utf8')]));
}
