// Code blocks of the manual, so that tests run what the reader is told to.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { HELM_ENV } from './charts.ts';
import { MAIN, ROOT, run, temporaryFolder, VERSION } from './process.ts';

const blocksOf = (path) =>
  [...readFileSync(join(ROOT, path), 'utf8').matchAll(/^( *)```(\w*)\n(.*?)^\1```$/gms)].map(
    ([, indent, language, text]) => ({ language, text: text.replace(new RegExp(`^${indent}`, 'gm'), '') }),
  );

/** The one block of the page whose first line is the comment `# title`. */
export function blockOf(page, title) {
  const blocks = blocksOf(join('docs', page)).filter(({ text }) => text.startsWith(`# ${title}\n`));
  assert.equal(blocks.length, 1, `docs/${page} must have one block "${title}"`);
  return blocks[0].text;
}

/** Runs a script in a shell in which `helm` is that Helm and `webhook-certs` is the working tree's program. */
export function runScript(script, helm, { env, cwd } = {}) {
  const bin = temporaryFolder();
  for (const [name, command] of Object.entries({ helm, 'webhook-certs': `"${process.execPath}" "${MAIN}"` }))
    writeFileSync(join(bin, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  return run('bash', ['-euo', 'pipefail', '-c', script], {
    cwd,
    env: { ...HELM_ENV, ...env, PATH: bin + delimiter + process.env.PATH },
  });
}

export const runBlocks = (page, titles, helm, env) =>
  runScript(titles.map((title) => blockOf(page, title)).join(''), helm, { env, cwd: temporaryFolder() });

/** The tests run every command of these pages, but for those in CANNOT_RUN. */
export const FOLLOWED_PAGES = ['README.md', 'docs/guide.md'];

export const CANNOT_RUN = {
  [`docker build --tag webhook-certs:${VERSION} .`]:
    'There is no Docker engine. test/cluster/build-image builds the same Dockerfile with buildah.',
  [`docker build --tag example.com/webhook-certs:${VERSION} --push .`]: 'There is no Docker engine.',
  [`kind load docker-image webhook-certs:${VERSION}`]: 'The cluster is not kind. The image is imported into its node.',
  'npm test': 'It would run itself.',
  'npm run demo': 'It starts a second cluster, which cannot run beside the first on a small machine.',
};

const NOT_SHELL = ['yaml', 'json', 'text', 'python', 'ts'];

/** Every command in the page's shell blocks, each on one line and without its comment. */
export const commandsOf = (path) =>
  blocksOf(path)
    .filter(({ language }) => !NOT_SHELL.includes(language))
    .flatMap(({ text }) => text.replace(/ *\\\n */g, ' ').split('\n'))
    .map((line) => line.replace(/(^| +)#.*/, ''))
    .filter(Boolean);

/** npm cannot reach its registry from inside the cluster, so the package tests run its commands. */
const partThatRuns = (command) => (command.startsWith('npm ') ? 'package' : 'e2e');

export const commandsToRun = (path, part) =>
  commandsOf(path).filter((command) => !Object.hasOwn(CANNOT_RUN, command) && partThatRuns(command) === part);
