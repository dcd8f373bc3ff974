import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { referencePages } from '../../scripts/reference.ts';
import { REFUSAL_REASONS, WARNING_REASONS } from '../../src/convert/report.ts';
import { REASONS } from '../../src/plan/model/finding.ts';
import { LEAVE_REASONS } from '../../src/run/leave/refusals.ts';
import { CANNOT_RUN, commandsOf, FOLLOWED_PAGES } from '../support/manual.ts';
import { MAIN, ROOT, run } from '../support/process.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

test('the references are in step with values.yaml, its schema and the flags; if not, npm run docs', async () => {
  for (const [path, text] of await referencePages()) assert.equal(readFileSync(path, 'utf8'), text);
});

test('the commands and flags in --help are those in the reference', async () => {
  const help = async (...args) => (await run(process.execPath, [MAIN, ...args, '--help'])).stdout;
  const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const commands = found(await help(), /^ {2}webhook-certs (\w+)/gm);
  const flags = found(
    (await Promise.all(commands.map((name) => help(name, '--show-hidden')))).join(),
    /^ {2}(?:-\w, | {4})?--(?!help|version|show-hidden)([\w-]+)/gm,
  );
  assert.deepEqual(commands, found(read('docs/commands.md'), /^## ([a-z]+)$/gm));
  assert.deepEqual(new Set(flags), new Set(found(read('docs/commands.md'), /^\| (?:`-\w`, )?`--([\w-]+)`/gm)));
});

test('every reason code is explained', () => {
  const codesByPage = {
    'docs/troubleshooting.md': REASONS,
    'docs/switching.md': LEAVE_REASONS,
    'docs/convert.md': [...REFUSAL_REASONS, ...WARNING_REASONS],
  };
  for (const [page, codes] of Object.entries(codesByPage)) {
    // A mention is not enough: the code must start a row or an item, alone or with others.
    const starts = read(page).match(/^[-|] (`\w+`(, )?)+ *[:|]/gm) ?? [];
    const explained = starts.flatMap((start) => start.match(/\w+/g));
    assert.deepEqual(
      codes.filter((code) => !explained.includes(code)),
      [],
      page,
    );
  }
});

test('every file that the architecture names exists', () => {
  const files = globSync('{src,chart,examples}/**', { cwd: ROOT });
  const named = read('docs/architecture.md').match(/(?<=`)[\w/-]+\.(ts|tpl|yaml)(?=`)/g);
  assert.ok(named.length > 0);
  assert.deepEqual(
    named.filter((name) => !files.some((file) => `/${file}`.endsWith(`/${name}`))),
    [],
  );
});

const PAGES = globSync('docs/*.md', { cwd: ROOT });
const proseOf = (page) => read(page).replace(/^( *)```.*?^\1```$/gms, '');

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(from, link) {
  const [file, anchor] = link.split('#');
  const path = file ? join(dirname(from), file) : from;
  return existsSync(join(ROOT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));
}

test('every link leads to a file and a heading', () => {
  const broken = [...globSync('*.md', { cwd: ROOT }), ...PAGES].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https:)([^)]+)/g)]
      .filter(([, link]) => !leadsSomewhere(page, link))
      .map(([, link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test('so does every mention of a page in the source, the chart, the examples and the tests', () => {
  const files = globSync('{src,chart,examples,test}/**/*.{ts,yaml,tpl,txt,md}', { cwd: ROOT });
  const links = files.flatMap((file) => read(file).match(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);
  assert.ok(links.length > 0);
  assert.deepEqual(
    links.filter((link) => !leadsSomewhere('README.md', link)),
    [],
  );
});

test('the README lists every page', () => {
  assert.deepEqual(
    PAGES.filter((page) => !read('README.md').includes(`(${page})`)),
    [],
  );
});

test('the values reference opens with ten values that exist', () => {
  const [first, all] = read('docs/values.md')
    .split('## All values')
    .map((part) => [...part.matchAll(/^\| `([\w.]+)`/gm)].map(([, name]) => name));
  assert.equal(first.filter((name) => all.includes(name)).length, 10);
  assert.equal(first.length, 10);
});

test('each command that is excused from running is still in the manual, and its npm script exists', () => {
  const shown = FOLLOWED_PAGES.flatMap(commandsOf);
  const { scripts } = JSON.parse(read('package.json'));
  for (const command of Object.keys(CANNOT_RUN)) {
    assert.ok(shown.includes(command), command);
    if (command.startsWith('npm ')) assert.ok(scripts[command.split(' ').at(-1)], command);
  }
});

test('the README and the guide show no command outside a block, where the tests would miss it', () => {
  for (const page of FOLLOWED_PAGES) {
    const shown = commandsOf(page);
    const mentioned = proseOf(page).match(/(?<=`)(helm|kubectl|npm|docker|webhook-certs) [^`]+(?=`)/g) ?? [];
    assert.deepEqual(
      mentioned.filter((start) => !shown.some((command) => command.startsWith(start))),
      [],
    );
  }
});
