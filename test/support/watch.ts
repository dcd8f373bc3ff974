import { logLines, until } from './process.ts';

/** Resolves once the watch is ready. It ends with the test. */
export async function startWatch(t, subject, flags = []) {
  const running = subject.start('watch', ['--metrics-port', '0', ...flags]);
  t.after(() => running.child.kill('SIGKILL'));
  const { port } = await until('its port', () => logLines(running.stderr)[0]);
  const page = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  await until('it to be ready', async () => (await page('/readyz')).ok);
  return Object.assign(running, { page, port });
}
