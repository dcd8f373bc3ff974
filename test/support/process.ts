import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = join(import.meta.dirname, '..', '..');
export const MAIN = join(ROOT, 'dist', 'main.js');
export const { version: VERSION } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** `done` rejects if the program is missing. */
export function start(command, args, { input, env, cwd } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, cwd });
  const result = { child, stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      result[stream] += text;
      result.output += text;
    });
  }
  child.stdin.on('error', () => undefined).end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve(Object.assign(result, { code, signal })));
  });
  return Object.assign(result, { done });
}

export const attempt = (command, args, options) => start(command, args, options).done;

export async function run(command, args, options) {
  const result = await attempt(command, args, options);
  assert.equal(result.code, 0, `${command} ${args.join(' ')}\n${result.output}`);
  return result;
}

/** Polls until `check` gives something truthy without throwing. The limit only turns a hang into a failure. */
export async function until(what, check, { limit = 120_000, every = 100 } = {}) {
  const deadline = Date.now() + limit;
  for (;;) {
    let failure;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause: failure });
    await sleep(every);
  }
}

export const untilTime = (time) => until(`the clock to pass ${time}`, () => Date.now() > new Date(time).getTime());

const folders = [];
process.on('exit', () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'webhook-certs-')));
  return folders.at(-1);
}

export const randomName = (prefix) => `${prefix}-${crypto.randomUUID().slice(0, 6)}`;

export const logLines = (text) =>
  text
    .split('\n')
    .filter((line) => line.startsWith('{"time"'))
    .map((line) => JSON.parse(line));
