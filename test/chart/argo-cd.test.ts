// What the chart tells Argo CD. test/e2e/gitops.test.ts shows what a real one makes of it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { example, helmHookOf, JOBS_ONLY, ofKind, render } from '../support/charts.ts';

const WAVE = 'argocd.argoproj.io/sync-wave';
const argo = ({ metadata }, name) => metadata.annotations?.[`argocd.argoproj.io/${name}`];

for (const [what, values, expected] of [
  ['runs with the other objects', {}, ['Sync', '0']],
  ['runs in a wave that is asked for', { watch: { enabled: true }, jobs: { argoSyncWave: 2 } }, ['Sync', '2']],
  [
    'runs until the webhook is registered',
    { watch: { enabled: true }, webhookConfiguration: { registerAfterReady: true } },
    ['Sync', '0'],
  ],
  ['never runs before its account', { jobs: { argoSyncWave: -5 } }, ['Sync', '0']],
  ['follows its account to a later wave', { commonAnnotations: { [WAVE]: '4' } }, ['Sync', '4']],
  [
    'may go early with its account',
    { commonAnnotations: { [WAVE]: '-3' }, jobs: { argoSyncWave: -2 } },
    ['Sync', '-2'],
  ],
]) {
  test(`under Argo CD the release Job ${what}`, async () => {
    const job = ofKind(await render([JOBS_ONLY, values]), 'Job').find((each) => !helmHookOf(each));
    assert.deepEqual([argo(job, 'hook'), argo(job, 'sync-wave')], expected);
  });
}

test('a sync of the example has three steps and two Jobs', async () => {
  const objects = (await render(example('gitops'))).filter((object) => argo(object, 'hook') !== 'Skip');
  const stepOf = (object) => `${argo(object, 'hook') ?? 'Sync'} ${argo(object, 'sync-wave') ?? 0}`;
  assert.deepEqual(new Set(objects.map(stepOf)), new Set(['PreSync -10', 'Sync 0', 'PostSync -10']));
  assert.deepEqual(ofKind(objects, 'Job').map(stepOf).sort(), ['PostSync -10', 'PreSync -10']);
});

test("the CronJob is made anew by each sync, and keeps the user's sync options", async () => {
  const commonAnnotations = { 'argocd.argoproj.io/sync-options': 'Prune=confirm' };
  const [cronJob] = ofKind(await render({ commonAnnotations }), 'CronJob');
  assert.equal(argo(cronJob, 'sync-options'), 'Force=true,Replace=true,Prune=confirm');
});
