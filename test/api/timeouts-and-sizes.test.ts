import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inlineCluster, kubeconfigText, writeFile } from '../support/api-server.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { logLines, MAIN, run } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const TIMEOUT = 5000;

async function behindProxy(t, options?) {
  const [subject, proxy] = [await Subject.create(options), await startProxy(t, sharedApi)];
  return { subject: Object.assign(subject, { kubeconfig: proxy.kubeconfig }), proxy };
}

async function timed(action) {
  const start = performance.now();
  return [await action(), performance.now() - start];
}

/** The two seconds are what is promised. A busy machine gets as much more as it needs to start and end a process. */
async function timesOut(subject, command, flags = [], env?) {
  const args = ['--timeout', `${TIMEOUT / 1000}s`, ...flags];
  const [result, took] = await timed(() => subject.run(command, args, { code: 1, env }));
  const [, slowness] = took < TIMEOUT + 2000 ? [] : await timed(() => run(process.execPath, [MAIN, '--version']));
  assert.ok(
    took >= TIMEOUT && took < TIMEOUT + 2000 + 2 * (slowness ?? 0),
    `${command} took ${took} ms\n${result.stderr}`,
  );
  return result;
}

test('--timeout ends a run with the cause, whatever hangs', { concurrency: 2 }, async (t) => {
  const cases = [];
  const add = (name, body) => cases.push(t.test(name, body));
  for (const command of ['reconcile', 'status', 'check', 'rotate', 'unregister', 'cleanup']) {
    add(`the API server, under ${command}`, async (t) => {
      const { subject, proxy } = await behindProxy(t);
      proxy.decide = ({ path }) => path.includes('/secrets/') && 'hang';
      assert.match(
        (await timesOut(subject, command, command === 'reconcile' ? ['--phase', 'routine'] : [])).stderr,
        /Timed out after 5s \(--timeout\) while waiting for the API server at https:\/\/127.0.0.1:\d+ to answer GET \S+secrets/,
      );
    });
  }
  add('retries', async (t) => {
    const { subject, proxy } = await behindProxy(t);
    proxy.decide = () => 'hang';
    const { stderr } = await timesOut(subject, 'reconcile', ['--request-timeout', '1s']);
    assert.match(stderr, /Timed out .* The last try: Cannot reach the API server .* no answer in 1s/);
  });
  add('a credential plugin', async () => {
    const subject = await Subject.create();
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sleep', args: ['600'] };
    subject.kubeconfig = writeFile(kubeconfigText(inlineCluster(sharedApi), { exec }));
    assert.match(
      (await timesOut(subject, 'status')).stderr,
      /waiting for the kubeconfig's credential plugin \\"sleep\\"/,
    );
  });
  add('another cluster, while a worker thread is busy', async (t) => {
    const [subject, proxy] = [await Subject.create(), await startProxy(t, sharedApi)];
    proxy.decide = () => 'hang';
    const server = `https://127.0.0.1:${proxy.port}`;
    await subject.addSecret('edge', {
      kubeconfig: kubeconfigText(inlineCluster({ ...sharedApi, server }), { token: 'x' }),
    });
    const flags = ['--remote-kubeconfig-secret', 'edge', '--remote-validating-webhook', 'any'];
    // Reading a pipe that nobody writes to holds the thread, as a DNS lookup without an answer does.
    const hold = writeFile(`const pipe = __filename + '.pipe';
      if (!require('fs').existsSync(pipe)) {
        require('child_process').execFileSync('mkfifo', [pipe]);
        require('fs').readFile(pipe, () => {});
      }`);
    const { stderr } = await timesOut(subject, 'reconcile', flags, { NODE_OPTIONS: `--require "${hold}"` });
    assert.match(stderr, new RegExp(`waiting for the API server at ${server} `));
  });
  for (const eventsHang of [false, true]) {
    add(`a target that never comes${eventsHang ? ', and its Event' : ''}`, async (t) => {
      const { subject, proxy } = await behindProxy(t, { withTarget: false });
      await subject.run('reconcile', ['--phase', 'pre']);
      proxy.decide = ({ path }) => eventsHang && path.endsWith('/events') && 'hang';
      const { report, stderr } = await timesOut(subject, 'reconcile', ['--target-wait', '1h']);
      assert.partialDeepStrictEqual(report.findings, [{ reason: 'TargetMissing' }]);
      const events = (await subject.objects.list('Event')).filter(({ reason }) => reason === 'TargetMissing');
      assert.deepEqual(
        [events.length, stderr.includes('Not every Event was recorded')],
        [eventsHang ? 0 : 1, eventsHang],
      );
    });
  }
  await Promise.all(cases);
});

test('too many names are refused with the limit, and as many as fit are read back', async () => {
  const subject = await Subject.create();
  const names = (count) => Array.from({ length: count }, (_, index) => `--dns-name=host-${index}.example.com`);
  assert.match(await subject.refuses(names(6000)), /would have 6004 names, which is over the limit of 50000 bytes/);
  await subject.reconcile(...names(2000));
  assert.deepEqual((await subject.reconcile(...names(2000))).steps, []);
});

test('a write that is too large says so, and is not tried again', async (t) => {
  const { subject, proxy } = await behindProxy(t);
  const isBundle = ({ isWrite, path }) => isWrite && path.includes('webhookconfigurations');
  proxy.decide = (request) => isBundle(request) && 413;
  const { stderr } = await subject.run('reconcile', [], { code: 1 });
  assert.match(logLines(stderr).find(({ level }) => level === 'error').message, /is too large for the API server/);
  assert.equal(proxy.requests.filter(isBundle).length, 1);
});
