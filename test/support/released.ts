// The released commits, built from git history. What they do is what the working tree is expected to do.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { IMAGE } from './charts.ts';
import { ROOT, run, start, temporaryFolder } from './process.ts';

const versionIn = (folder, name, tag) => ({
  name,
  folder,
  main: join(folder, 'dist', 'main.js'),
  chart: join(folder, 'chart'),
  image: { ...IMAGE, tag },
});

export const WORKING_TREE = versionIn(ROOT, 'the working tree', IMAGE.tag);

export const RELEASED = execFileSync(join(ROOT, 'test', 'released', 'build'), { encoding: 'utf8' })
  .trim()
  .split('\n')
  .map((folder) => versionIn(folder, basename(folder), `released-${basename(folder)}`));

/** Only the last release's interface is promised. The Secrets of each still open, and an upgrade from each works. */
export const LAST_RELEASE = RELEASED.at(-1);
export const [FIRST_RELEASE] = RELEASED;

/** A copy of the parent chart in `folder`, with `chart` as its dependency. */
export function parentWith(folder, chart) {
  const copy = temporaryFolder();
  cpSync(folder, copy, { recursive: true });
  cpSync(chart, join(copy, 'charts', 'webhook-certs'), { recursive: true });
  return copy;
}

/** More may have been added, but nothing that the release had is gone. */
export function assertKeeps(before, after, what) {
  const kept = new Set(after);
  const lost = [...new Set(before)].filter((each) => !kept.has(each));
  assert.deepEqual(lost, [], `The ${what} lack: ${lost.join(', ')}\nThey have: ${[...kept].join(', ')}`);
}

export const helpOf = async ({ main }, ...command) =>
  (await run(process.execPath, [main, ...command, '--help'])).stdout;

/** By name, as the command's help gives them. */
export async function flagsOf(version, command) {
  const [options] = (await helpOf(version, command, '--show-hidden')).split(/^Examples:/m);
  const blocks = options.split(/^ {2,6}(?:-\w, )?--(?=[\w-]+(?: {2}|$))/m).slice(1);
  return Object.fromEntries(
    blocks.map((block) => {
      const text = block.replace(/\s+/g, ' ');
      const flag = {
        type: /\[(string|boolean)\]/.exec(text)?.[1],
        fallback: /\[default: (.*?)\]/.exec(text)?.[1],
        choices: JSON.parse(`[${/\[choices: (.*?)\]/.exec(text)?.[1] ?? ''}]`),
      };
      return [text.split(' ')[0], flag];
    }),
  );
}

/** Starts that version's program on a Subject, with only flags that every version has. */
export function startOn({ main }, subject, command, flags = []) {
  const names = ['--namespace', subject.name, '--service', 'svc', '--secret', 'tls', '--settle', '0s'];
  return start(process.execPath, [main, command, ...names, ...subject.targetFlags, ...flags], {
    env: { KUBECONFIG: subject.kubeconfig },
  });
}

/** Scripts branch on the values of these. Of any other text, only the type is promised. */
const CODES = ['action', 'reason', 'level', 'state', 'kind', 'algorithm'];

/** One line for each field, such as `.steps[].reason=Missing`. */
export function* fieldsOf(value, path = '') {
  if (Array.isArray(value)) {
    yield `${path}[]`;
    for (const item of value) yield* fieldsOf(item, `${path}[]`);
  } else if (value && typeof value === 'object') {
    for (const [key, inner] of Object.entries(value)) yield* fieldsOf(inner, `${path}.${key}`);
    if (value.notAfter)
      yield `${path} lasts ${Math.round((Date.parse(value.notAfter) - Date.parse(value.notBefore)) / 864e5)} days`;
  } else if (typeof value === 'string' && !CODES.includes(path.split('.').at(-1))) {
    yield `${path}: ${/^[0-9a-f]{64}$/.test(value) ? 'fingerprint' : /^\d{4}-\S+Z$/.test(value) ? 'time' : 'text'}`;
  } else {
    yield `${path}=${value}`;
  }
}
