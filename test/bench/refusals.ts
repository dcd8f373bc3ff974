// Counted apart from the timed upgrades, since the probe takes much of a small machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProbe } from '../support/probe.ts';
import { api } from '../support/release.ts';
import { baseline, CHOSEN_HELMS, ours, recreateTarget, removeLeftovers, WITH_WATCH } from './releases.ts';
import { carryingOn, printTable, printVerdict } from './report.ts';

/** How long requests are counted after a target is created again. */
const WINDOW_SECONDS = 5;

export async function installed(creating) {
  const release = await creating;
  await release.install({}, ['--wait']);
  // The kubelet refreshes the volumes of a pod that has only just started; real upgrades meet older ones.
  await Promise.all([release.untilQuiet(), release.untilOutcome('admitted'), sleep(5000)]);
  return release;
}

/** The requests from the start of `action` until the probe's `end`: "finish" waits for a recovery, "stop" does not. */
export async function probed(release, action, end = 'finish') {
  const probe = startProbe(api, release.probeNamespace);
  try {
    await action();
  } catch (error) {
    await probe.stop();
    throw error;
  }
  const { admitted, refused, unchecked } = await probe[end]();
  if (admitted.length + refused.length === 0) throw new Error('The webhook was asked about no request.');
  return { refused: refused.length, sent: admitted.length + refused.length + unchecked.length };
}

const upgradeOf = (release, values = {}, flags = []) =>
  probed(release, () => release.upgrade(values, ['--wait', ...flags]));

const cellOf = (count) => (count ? `${count.refused} of ${count.sent}` : 'failed');
const mostRefused = (counts) => Math.max(...counts.map((count) => count?.refused ?? NaN));

/** Side by side, for counts that do not depend on how fast a pod starts: those that must be 0, and that of genCA. */
const withBothHelms = (what, measure) =>
  Promise.all(CHOSEN_HELMS.map((helm) => carryingOn(`${what} with ${helm}`, () => measure(helm))));

async function refusalsOfOurs() {
  const counts = {};
  for (const [title, values] of Object.entries({
    'webhook-certs': {},
    'webhook-certs, with watch': WITH_WATCH,
    'webhook-certs, hooks.enabled=false': { hooks: { enabled: false } },
  }))
    counts[title] = await withBothHelms(title, async (helm) => upgradeOf(await installed(ours(helm, values))));
  return counts;
}

export async function benchRefusals() {
  // genCA refuses until the kubelet refreshes its volumes, which takes about as long as all of ours.
  const [goals, genCA] = await Promise.all([
    refusalsOfOurs(),
    withBothHelms('refusals of genCA', async (helm) => upgradeOf(await installed(baseline(helm, 'genCA')))),
  ]);
  printTable(
    'Requests refused because of one no-change upgrade',
    ['Chart', ...CHOSEN_HELMS],
    Object.entries({ ...goals, genCA }).map(([title, counts]) => [title, ...counts.map(cellOf)]),
  );
  for (const [title, counts] of Object.entries(goals)) printVerdict(`refused with ${title}`, mostRefused(counts), 0);
}

const EVENTS = {
  added: 'An upgrade adds an entry',
  forced: 'A forced upgrade',
  recreated: `The target is created again: the next ${WINDOW_SECONDS} s`,
};

async function writeWithoutBundle(helm, fill) {
  const release = await installed(ours(helm, { admissionPolicies: { fill } }));
  const grown = { webhooks: [release.webhook('first'), release.webhook('second')] };
  const force = helm === 'helm3' ? ['--force'] : ['--force-replace', '--server-side=false'];
  const [added, forced] = [await upgradeOf(release, grown), await upgradeOf(release, grown, force)];
  await release.untilQuiet();
  const recreate = () => recreateTarget(release).then(() => sleep(WINDOW_SECONDS * 1000));
  return { added, forced, recreated: await probed(release, recreate, 'stop') };
}

export async function benchFillPolicy() {
  const unfilled = [];
  for (const helm of CHOSEN_HELMS) {
    unfilled.push(await carryingOn(`no fill policy with ${helm}`, () => writeWithoutBundle(helm, false)));
    await removeLeftovers();
  }
  const filled = await withBothHelms('the fill policy', (helm) => writeWithoutBundle(helm, true));
  printTable(
    'Requests refused when a target is written without its bundle',
    ['Event', ...['watch', 'the fill policy'].flatMap((remedy) => CHOSEN_HELMS.map((helm) => `${helm}, ${remedy}`))],
    Object.entries(EVENTS).map(([event, title]) => [
      title,
      ...[...unfilled, ...filled].map((counts) => cellOf(counts?.[event])),
    ]),
  );
  for (const event of Object.keys(EVENTS))
    printVerdict(`refused with the policy, ${event}`, mostRefused(filled.map((counts) => counts?.[event])), 0);
}
