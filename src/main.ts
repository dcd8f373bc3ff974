#!/usr/bin/env node
import { EXIT } from './cli/command.ts';
import { exit } from './cli/exit.ts';
import { runProgram } from './cli/program.ts';

if (process.versions.node.localeCompare('24.5', 'en', { numeric: true }) < 0) {
  console.error(`webhook-certs needs Node.js 24.5 or later, and this is ${process.version}.`);
  process.exit(EXIT.wrongInput);
}

const stop = new AbortController();
// Only the first signal asks politely.
for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());

void runProgram(process.argv.slice(2), stop.signal).then(exit);
