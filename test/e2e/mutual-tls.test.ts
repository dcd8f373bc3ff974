// Pods that verify each other, with a kubelet that is early to the server and late to its clients.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode } from '../support/api.ts';
import { IMAGE, IMAGE_NAME, parentChart } from '../support/charts.ts';
import { certificateOf, makeCa } from '../support/pki.ts';
import { attempt, MAIN, run, start, until } from '../support/process.ts';
import { distantCronJob, Release } from '../support/release.ts';

test('no request is refused, and no pod distrusts another', async (t) => {
  const release = await Release.create(t, 'helm4');
  const { objects } = release;
  release.chart = parentChart('test/fixtures/mutual-tls');
  const certs = { image: IMAGE, cronJob: distantCronJob(), reload: { grace: '15s' }, ca: { settle: '2s' } };
  release.baseValues = [{ image: IMAGE_NAME, certs }];
  const cli = (words, runner = run) => runner(process.execPath, [MAIN, ...words, '-n', release.name]);
  const podOf = async (app) => (await objects.list('Pod', `app=${app}`))[0].metadata.name;
  const fingerprintOf = async (app) => certificateOf(await objects.get('Secret', `${app}-tls`)).fingerprint256;
  const issuerOf = async (app) => certificateOf(await objects.get('Secret', `${app}-tls`)).issuer;

  for (const [selector, interval] of [
    ['app=server', 700],
    ['app in (first,second)', 4000],
  ]) {
    const hurry = async () => {
      for (const { metadata } of await objects.list('Pod', selector))
        await objects.patch('Pod', metadata.name, { metadata: { annotations: { hurry: String(Date.now()) } } });
    };
    const timer = setInterval(() => hurry().catch(() => undefined), interval);
    t.after(() => clearInterval(timer));
  }

  /** Until each has called with the certificates that the Secrets now hold. */
  async function assertCalls(...clients) {
    for (const client of clients) {
      const expected = `ok ${await fingerprintOf(client)} ${await fingerprintOf('server')}`;
      const log = await until(
        `${client} to call`,
        async () => {
          const text = await release.logOf(await podOf(client));
          return /failed/.test(text) || text.includes(expected) ? text : undefined;
        },
        { every: 500 },
      );
      assert.doesNotMatch(log, /failed/);
    }
  }

  const step = (name, action) => t.test(name, (t) => release.withoutRefusals(t, action));

  await release.install();
  await assertCalls('first');

  await step('in a renewal', async () => {
    await cli(['rotate']);
    await assertCalls('first');
  });

  await step('in a rotation of a leaked CA, which is killed as it goes', async () => {
    const [leaked, before] = [await release.trusted(), await issuerOf('first')];
    for (const [words, write] of [
      [['rotate', '--ca', '--leaked'], 'StoreTrust'],
      [['reconcile'], 'UpdateSecret'],
    ]) {
      const running = cli(words, start);
      await until(
        write,
        () => running.stderr.includes(write) || running.stderr.includes('Settling') || running.code !== undefined,
      );
      running.child.kill('SIGKILL');
    }
    await cli(['reconcile'], attempt);
    assert.notEqual(await issuerOf('first'), before);
    await assertCalls('first');
    await cli(['reconcile', '--drop-unseen']);
    assert.ok((await release.trusted()).every((ca) => !leaked.includes(ca)));
  });

  const company = { issuer: { type: 'ca', secretName: 'company' } };
  const dataOf = ({ cert, key }) => ({ data: encode({ 'tls.crt': cert, 'tls.key': key }) });

  await step('in an upgrade that adds a client, and moves to your CA', async () => {
    await objects.create('Secret', 'company', dataOf(await makeCa({ subject: '/CN=one' })));
    await release.upgrade({ clients: ['first', 'second'], certs: company });
    assert.deepEqual(await Promise.all(['server', 'first', 'second'].map(issuerOf)), Array(3).fill('CN=one'));
    await assertCalls('first', 'second');
  });

  await step('when a client is removed, and your CA changes', async () => {
    await release.upgrade({ clients: ['second'], certs: company });
    await objects.patch('Secret', 'company', dataOf(await makeCa({ subject: '/CN=two' })));
    await until('watch to move both', async () => (await issuerOf('server')) === 'CN=two', { every: 500 });
    assert.deepEqual([await issuerOf('second'), await issuerOf('first')], ['CN=two', 'CN=one']);
    await assertCalls('second');
  });
});
