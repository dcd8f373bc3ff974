// Failures that need real pods to show, and the way out of each.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { JOBS_ONLY } from '../support/charts.ts';
import { attempt, until } from '../support/process.ts';
import { Release } from '../support/release.ts';

const REGISTERING = {
  webhookConfiguration: { name: '', registerAfterReady: true },
  webhook: { replicas: 1 },
  jobs: { linger: '0s' },
};
const configurationsOf = (release) => release.objects.list(VALIDATING, `app.kubernetes.io/instance=${release.name}`);

test('after an install that failed in its pre hook, an Event has the cause, and the uninstall passes', async (t) => {
  const release = await Release.alone(t, 'helm4', REGISTERING);
  await release.fails('install', {
    issuer: { type: 'ca', secretName: 'mistyped' },
    secret: { deleteOnUninstall: true },
  });
  const events = await release.objects.list('Event');
  assert.ok(events.some(({ source, message }) => source.component === 'webhook-certs' && /mistyped/.test(message)));
  await release.helm(['uninstall', release.name]);
  assert.deepEqual(await configurationsOf(release), []);
});

test('a registered configuration passes to Helm and back, and goes with a release that cannot run a hook', async (t) => {
  const release = await Release.alone(t, 'helm3', REGISTERING);
  await release.install();
  const [{ metadata }] = await configurationsOf(release);

  await release.upgrade({ webhookConfiguration: { registerAfterReady: false } });
  const kept = (await configurationsOf(release)).map(({ metadata }) => [metadata.uid, metadata.ownerReferences]);
  assert.deepEqual(kept, [[metadata.uid, undefined]]);
  await release.upgrade();
  await release.untilOutcome('admitted');

  const mistyped = { image: { tag: 'mistyped', pullPolicy: 'Never' }, jobs: { timeoutSeconds: 120 } };
  await release.fails('upgrade', mistyped, ['--timeout', '2s']);
  // The Job's own deadline would read DeadlineExceeded.
  assert.match((await release.helm(['uninstall', release.name], attempt)).output, /unregister.*BackoffLimitExceeded/);
  await release.helm(['uninstall', release.name, '--no-hooks']);
  await until('the garbage collector', async () => (await configurationsOf(release)).length === 0);
});

test('--wait-for-jobs ends with the release Job, whose pod keeps the cause', async (t) => {
  const release = await Release.alone(t, 'helm4', {
    ...JOBS_ONLY,
    example: { enabled: true },
    webhook: { replicas: 1 },
    jobs: { backoffLimit: 0 },
  });
  const output = await release.fails('install', { targets: { crds: ['mistyped.example.com'] } }, [
    '--wait',
    '--wait-for-jobs',
  ]);
  assert.match(output, /-release not ready. status: Failed/);
  assert.doesNotMatch(output, /deadline exceeded/);
  const [{ status }] = await release.objects.list('Pod', `job-name=${release.name}-release`);
  assert.match(
    status.containerStatuses[0].state.terminated.message,
    /"level":"error".*mistyped.example.com does not exist/,
  );
});
