import { setTimeout as sleep } from 'node:timers/promises';
import { startProbe } from '../support/probe.ts';
import { logLines, until } from '../support/process.ts';
import { api } from '../support/release.ts';
import { CHOSEN_HELMS, NO_LINGER, ours, recreateTarget, removeLeftovers, tracked } from './releases.ts';
import { printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, spread } from './samples.ts';
import { installPlugin } from '../support/convert.ts';
import { converting, Switching, withUs } from '../support/switching.ts';

export async function benchWatch() {
  const release = await ours('helm4', { ...NO_LINGER, watch: { enabled: true } });
  await release.install({}, ['--wait']);
  await release.untilQuiet();
  const [{ status }] = await release.objects.list('Pod', 'app.kubernetes.io/component=watch');
  const resident = async () => {
    const metrics = await (await fetch(`http://${status.podIP}:8080/metrics`)).text();
    return Number(/^process_resident_memory_bytes (.*)/m.exec(metrics)[1]) / 2 ** 20;
  };
  const [times, memory] = [[], []];
  for (let repair = 1; repair <= 1000; repair++) {
    await release.wipeBundle();
    times.push(1000 * (await seconds(() => until('the bundle', release.bundle, { every: 3 }))));
    // Each wipe should find it at rest, as a real one would.
    await sleep(100);
    if (repair % 100 === 0) memory.push(await resident());
  }
  const recreated = [];
  for (let round = 0; round < 3 * ROUNDS; round++) {
    await recreateTarget(release);
    recreated.push(1000 * (await seconds(() => until('the bundle', release.bundle, { every: 3 }))));
    await sleep(500);
  }
  const row = [spread(times, 0), spread(recreated, 0), memory.map((value) => value.toFixed(0)).join(', ')];
  printTable(
    'watch, over 1,000 wiped bundles',
    ['Repair, ms', 'Of a target that is created again, ms', 'Resident MiB after each 100'],
    [row],
  );
  printVerdict('median repair', median(times), 250, ' ms');
  printVerdict('longest repair of a target that is created again', Math.max(...recreated), 1000, ' ms');
  // Memory rises and falls with the garbage collector, so peaks are compared.
  printVerdict(
    'peak memory of the second half, to the first',
    Math.max(...memory.slice(5)) / Math.max(...memory.slice(0, 5)),
    1.1,
    'x',
  );
}

export async function benchExpired() {
  const release = await ours('helm4', { ...NO_LINGER, reload: { nudge: true } });
  await release.install();
  await release.untilQuiet();
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await release.cli(['rotate', '--cert-validity', '3s', '--no-probe-pods']);
    await release.withHastyKubelet(() => release.untilPodsServeSecret());
    await release.untilOutcome('refused');
    const probe = startProbe(api, release.probeNamespace);
    const created = Date.now();
    const issued = logLines(await release.runCronJob()).find(({ action }) => action === 'Issue');
    const lastRefused = Math.max(...(await probe.finish()).refused.map(({ at }) => at));
    times.push([lastRefused - created, lastRefused - Date.parse(issued.time)].map((time) => time / 1000));
  }
  const [fromJob, fromWrite] = [0, 1].map((index) => times.map((pair) => pair[index]));
  printTable(
    'An expired certificate, with the nudge: until the last refusal',
    ["From the Job's creation, s", 'From its write, s'],
    [[spread(fromJob), spread(fromWrite)]],
  );
  printVerdict("from the Job's creation", Math.max(...fromJob), 5, ' s');
}

export async function benchByHand() {
  const release = await ours('helm4', NO_LINGER);
  await release.install();
  await release.untilQuiet();
  const [repairs, rotations] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    await release.cli(['rotate', '--cert-validity', '3s', '--no-probe-pods']);
    await release.withHastyKubelet(() => release.untilPodsServeSecret());
    await release.untilOutcome('refused');
    const probe = startProbe(api, release.probeNamespace);
    const typed = Date.now();
    await release.cli(['reconcile']);
    repairs.push((Math.max(...(await probe.finish()).refused.map(({ at }) => at)) - typed) / 1000);
    rotations.push(await seconds(() => release.cli(['rotate', '--ca', '--leaked'])));
  }
  printTable(
    'By hand, with no flag for the nudge',
    ['reconcile of an expired certificate, until the last refusal, s', 'rotate --ca --leaked, s'],
    [[spread(repairs), spread(rotations)]],
  );
  printVerdict('the longest repair', Math.max(...repairs), 5, ' s');
  printVerdict('the longest rotation', Math.max(...rotations), 20, ' s');
}

async function gapOf(release, action) {
  const probe = startProbe(api, release.probeNamespace);
  await action();
  const times = (await probe.finish()).refused.map(({ at }) => at);
  return times.length > 0 ? (Math.max(...times) - Math.min(...times) + 50) / 1000 : 0;
}

const byInclude = (release) => release.upgrade(withUs());

async function byConvert(release) {
  const { helmProgram, objects, secretName } = release;
  if (helmProgram === 'helm3')
    await objects.patch('Secret', secretName, { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } });
  await release.upgrade({ source: 'cert-manager' }, [...converting(helmProgram), '--wait']);
}

async function goBack(release, way) {
  if (way === 'convert' && release.helmProgram === 'helm3')
    await release.follow(await release.leave(['--to-revision=1']));
  else await release.helm(['rollback', release.name, '1']);
}

export async function benchLeavingGenCa() {
  await installPlugin();
  const rows = [];
  for (const helm of CHOSEN_HELMS) {
    for (const [way, switchOver] of Object.entries({ include: byInclude, convert: byConvert })) {
      const [there, back] = [[], []];
      // Helm 4 leaves the old bundle in place, so it has no gap whose length could vary.
      for (let round = 0; round < (helm === 'helm3' ? ROUNDS : 1); round++) {
        const release = await tracked(Switching.install(undefined, helm));
        there.push(await gapOf(release, () => switchOver(release)));
        back.push(await gapOf(release, () => goBack(release, way)));
        await removeLeftovers();
      }
      rows.push({ helm, way, there, back });
    }
  }
  printTable(
    'The upgrade from a genCA chart: how long requests are refused',
    ['Helm', 'By', 'The switch, s', 'The way back, s'],
    rows.map(({ helm, way, there, back }) => [helm, way, spread(there), spread(back)]),
  );
  const byIncludeGaps = rows.filter(({ way }) => way === 'include').flatMap(({ there }) => there);
  printVerdict('the longest switch by the include', Math.max(...byIncludeGaps), 2, ' s');
  printVerdict('the longest way back', Math.max(...rows.flatMap(({ back }) => back)), 0, ' s');
}
