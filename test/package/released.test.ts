// What a release offered to scripts and to programs is still on offer.
import assert from 'node:assert/strict';
import { globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { ROOT, run, temporaryFolder } from '../support/process.ts';
import { assertKeeps, flagsOf, helpOf, LAST_RELEASE, WORKING_TREE } from '../support/released.ts';

const packageOf = ({ folder }) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

async function reasonsOf({ folder }) {
  const [file] = globSync(join(folder, 'src', '**', '*.ts')).filter((each) =>
    readFileSync(each, 'utf8').includes('export const REASONS'),
  );
  return (await import(file)).REASONS;
}

/** It compiles only if code that was written for the release's types compiles with ours. */
const TYPE_CHECK = `
import type * as Before from './before/dist/reloader.js';
import type * as After from './after/dist/reloader.js';

type Public<T> = { [Key in keyof T]: T[Key] };
// As function types, parameters are compared strictly. Those of methods are not.
type Strict<T> = { [Key in keyof T]: T[Key] extends (...args: infer A) => infer R ? (...args: A) => R : T[Key] };
declare function given<T>(): T;

export const options: After.ReloaderOptions = given<Before.ReloaderOptions>();
export const optionNames: keyof After.ReloaderOptions = given<keyof Before.ReloaderOptions>();
export const serverOptions: Before.ServerTlsOptions = given<After.ServerTlsOptions>();
export const parameters: ConstructorParameters<typeof After.CertificateReloader> =
  given<ConstructorParameters<typeof Before.CertificateReloader>>();
export const generic: Public<Before.CertificateReloader> = given<After.CertificateReloader>();
export const strict: Strict<Before.CertificateReloader> = given<Strict<After.CertificateReloader>>();
// @ts-expect-error: this passes only if the imports have real types
export const wrong: number = given<After.CertificateReloader>().certificate.subject;
`;

describe(`the interface of ${LAST_RELEASE.name}`, () => {
  test('each flag of each command has the same type and default, and every choice that it had', async () => {
    const commands = [...(await helpOf(LAST_RELEASE)).matchAll(/^ {2}webhook-certs (\w+)/gm)].map(([, name]) => name);
    assert.ok(commands.includes('reconcile'));
    for (const command of commands) {
      const [before, after] = await Promise.all([LAST_RELEASE, WORKING_TREE].map((each) => flagsOf(each, command)));
      assert.equal(before['log-level'].fallback, '"info"');
      for (const [name, { choices, ...rest }] of Object.entries(before)) {
        const what = `${command} --${name}`;
        assert.deepEqual({ what, type: after[name]?.type, fallback: after[name]?.fallback }, { what, ...rest });
        // A flag that lists no choices takes any text.
        if (choices.length === 0) assert.deepEqual(after[name].choices, [], what);
        assertKeeps(choices, after[name].choices, `choices of ${what}`);
      }
    }
  });

  test('every reason code is still there', async () => {
    assertKeeps(await reasonsOf(LAST_RELEASE), await reasonsOf(WORKING_TREE), 'reason codes');
  });

  test('every entry of the package leads to the same exports', async () => {
    const [before, after] = [LAST_RELEASE, WORKING_TREE].map(packageOf);
    assert.partialDeepStrictEqual(after, { name: before.name, type: before.type, bin: before.bin });
    assertKeeps(Object.keys(before.exports), Object.keys(after.exports), 'entries');
    const cwd = temporaryFolder();
    const script = `console.log(JSON.stringify(Object.keys(await import(process.argv[1]))))`;
    for (const [name, { folder }] of Object.entries({ before: LAST_RELEASE, after: WORKING_TREE })) {
      mkdirSync(join(cwd, name, 'node_modules'), { recursive: true });
      symlinkSync(folder, join(cwd, name, 'node_modules', before.name));
    }
    for (const entry of Object.keys(before.exports).filter((each) => !each.endsWith('.json'))) {
      const args = ['--input-type=module', '--eval', script, join(before.name, entry)];
      const namesIn = async (name) => JSON.parse((await run(process.execPath, args, { cwd: join(cwd, name) })).stdout);
      assertKeeps(await namesIn('before'), await namesIn('after'), `exports of ${entry}`);
    }
  });

  test('code that was written for its types still compiles', async () => {
    const cwd = temporaryFolder();
    symlinkSync(LAST_RELEASE.folder, join(cwd, 'before'));
    symlinkSync(ROOT, join(cwd, 'after'));
    writeFileSync(join(cwd, 'check.mts'), TYPE_CHECK);
    const types = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node', '--skipLibCheck'];
    await run(
      join(ROOT, 'node_modules/.bin/tsc'),
      ['--noEmit', '--strict', '--module', 'nodenext', ...types, 'check.mts'],
      { cwd },
    );
  });
});
