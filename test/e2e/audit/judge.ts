// Runs audit on an incident, follows its advice, and sends requests.
//
// An incident sets its scene up, and returns:
// - `fails`: what the API server says of a request;
// - `reason`, `cause` and `advice`: what the first finding must be, and say;
// - `byHand`: how a person follows that advice, if it must have no commands;
// - `meanwhile`: what a controller does while the commands run;
// - `keeps`: what the repair must leave as it is;
// - `ends`: what a request gets afterwards, if the webhook is then gone.
import assert from 'node:assert/strict';
import { runCommands } from '../../support/fixes.ts';
import { attempt, MAIN, until } from '../../support/process.ts';
import { Scene } from './scene.ts';

export async function judge(t, setUp) {
  const scene = await Scene.create();
  t.after(() => scene.remove());
  const { fails, reason, cause = /./, advice, byHand, meanwhile, keeps, ends = /^$/ } = await setUp(scene);
  const isFailing = async () => fails.test((await scene.request()) ?? '');
  await until('a request to fail', isFailing, { every: 300 });

  // The endpoints may be behind the pods at first, which is another fault.
  const finding = await until(
    `audit to find ${reason}`,
    async () => {
      const { code, stdout, output } = await attempt(process.execPath, [
        MAIN,
        'audit',
        scene.target[1],
        '--fail-on=warning',
        '-o',
        'json',
      ]);
      assert.equal(code, 1, output);
      const [first] = JSON.parse(stdout).entries[0].findings;
      assert.equal(first.reason, reason, stdout);
      return first;
    },
    { limit: 30_000, every: 1000 },
  );
  assert.match(finding.message, cause);
  assert.match(finding.fix, advice);
  assert.equal(finding.commands.length > 0, !byHand, JSON.stringify(finding));

  const kept = await keeps?.();
  await Promise.all([byHand?.(finding.fix) ?? runCommands(finding.commands), meanwhile?.()]);
  await scene.untilRequests(10, ends, 'pass');
  assert.deepEqual(await keeps?.(), kept);
}
