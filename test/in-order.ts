// usage: node test/in-order.ts CONCURRENCY TIMEOUT_MS FILE...
// Like `node --test`, which sorts the files by name, but it starts them in the order given, and says what each took.
import { relative } from 'node:path';
import { run } from 'node:test';
import { spec } from 'node:test/reporters';

const [concurrency, timeout, ...files] = process.argv.slice(2);
const durations = [];

run({ files, concurrency: Number(concurrency), timeout: Number(timeout) })
  .on('test:summary', ({ file, success, duration_ms }) => {
    if (file) durations.push(`${Math.round(duration_ms / 1000)} s  ${relative('.', file)}`);
    if (!success) process.exitCode = 1;
  })
  .compose(spec)
  .on('end', () => console.log(durations.join('\n')))
  .pipe(process.stdout);
