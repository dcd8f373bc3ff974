// Runs what `audit` tells a person to run, in a real shell.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { attempt, MAIN, temporaryFolder } from './process.ts';

const programs = temporaryFolder();

/** Puts a shell script on the PATH of the commands. */
export function addProgram(name, script) {
  writeFileSync(join(programs, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
addProgram('webhook-certs', `exec '${process.execPath}' '${MAIN}' "$@"`);

/** It traces every word, so that a key would show even if it only passed through a variable. */
export async function attemptCommand(command, { env, shell = 'sh', cwd } = {}) {
  const PATH = programs + delimiter + process.env.PATH;
  const result = await attempt(shell, ['-xc', command], { env: { PATH, ...env }, cwd });
  assert.doesNotMatch(result.output, /PRIVATE KEY|MIGHAgEAMBMG|TUlHSEFnRUFNQk1H/);
  return result;
}

/** Each must pass. Returns what they printed. */
export async function runCommands(commands, options?) {
  let printed = '';
  for (const command of commands) {
    const { code, stdout, output } = await attemptCommand(command, options);
    assert.equal(code, 0, `${command}\n${output}`);
    printed += stdout;
  }
  return printed;
}

/** Those in the text of `audit`, as a person would copy them. */
export const printedCommands = (text) => [...text.matchAll(/^ {4}Run:\n((?: {6}.*\n)+)/gm)].map(([, lines]) => lines);

/** The command that a fix quotes for a person to weigh, by its first words. */
export function quotedCommand(fix, start) {
  const [, command] = new RegExp(`"(${start}.*?)"[.)]`).exec(fix) ?? assert.fail(`no "${start}" in: ${fix}`);
  return command;
}
