import { tryAdmission } from '../support/probe.ts';
import { until } from '../support/process.ts';
import { api } from '../support/release.ts';
import { baseline, CHOSEN_HELMS, ours, removeLeftovers, WITH_WATCH } from './releases.ts';
import { carryingOn, printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, spread } from './samples.ts';

/** An upgrade without Jobs takes about a second and varies most, so each round has several. */
const CONTENDERS = {
  defaults: { title: 'webhook-certs', create: ours, upgrades: 3 },
  watch: { title: 'webhook-certs, with watch', create: (helm) => ours(helm, WITH_WATCH), upgrades: 3 },
  'every-job': {
    title: 'webhook-certs, skipWhenUnchanged=false',
    create: (helm) => ours(helm, { hooks: { skipWhenUnchanged: false } }),
  },
  certgen: { title: 'certgen shape', create: (helm) => baseline(helm, 'certgen') },
  'no-hooks': {
    title: 'webhook-certs, hooks.enabled=false',
    create: (helm) => ours(helm, { hooks: { enabled: false } }),
    upgrades: 7,
  },
  genca: { title: 'genCA', create: (helm) => baseline(helm, 'genCA'), upgrades: 7 },
};

/** CONTENDERS=no-hooks,certgen,genca chooses some. A goal gets its verdict when all of its sides ran. */
function chosen() {
  const known = Object.keys(CONTENDERS);
  const names = process.env.CONTENDERS?.split(',') ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no contender "${unknown}": choose from ${known.join(', ')}.`);
  return names;
}

/** Helm reads every stored revision, so each timed upgrade meets exactly one. */
async function timeUpgrade(release) {
  for (const { metadata } of await release.objects.list('Secret', 'owner=helm,status=superseded'))
    await release.objects.delete('Secret', metadata.name);
  return seconds(() => release.upgrade({}, ['--wait']));
}

/** Adds one round to `times`. */
async function measure(name, helm, times) {
  const { create, upgrades = 1 } = CONTENDERS[name];
  const release = await create(helm);
  const isAdmitted = async () => (await tryAdmission(api, release.probeNamespace)).outcome === 'admitted';
  const [install, firstAdmitted] = await Promise.all([
    seconds(() => release.install({}, ['--wait'])),
    seconds(() => until('an admitted request', isAdmitted)),
  ]);
  times.install.push(install);
  // The certgen shape's certificate is made beforehand, so its requests say nothing of that tool.
  if (name !== 'certgen') times.firstAdmitted.push(firstAdmitted);
  await release.untilQuiet();
  for (let count = 0; count < upgrades; count++) times.upgrade.push(await timeUpgrade(release));
}

function printVerdicts({ defaults, watch, 'every-job': everyJob, certgen, 'no-hooks': noHooks, genca }) {
  const ratio = (times, base) => median(times) / median(base);
  for (const [what, times] of Object.entries({ 'the fill policy': defaults, watch })) {
    if (times && everyJob)
      printVerdict(
        `upgrade with ${what}, to one that runs every Job`,
        ratio(times.upgrade, everyJob.upgrade),
        0.5,
        'x',
      );
  }
  if (noHooks && certgen)
    printVerdict('install without hooks, to the certgen shape', ratio(noHooks.install, certgen.install), 0.8, 'x');
  if (noHooks && genca)
    printVerdict('upgrade without hooks, to genCA', ratio(noHooks.upgrade, genca.upgrade), 1.5, 'x');
}

export async function benchHelm() {
  const names = chosen();
  for (const helm of CHOSEN_HELMS) {
    const times = Object.fromEntries(names.map((name) => [name, { install: [], firstAdmitted: [], upgrade: [] }]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const name of round % 2 ? names.toReversed() : names) {
        await carryingOn(`a round of ${name} with ${helm}`, () => measure(name, helm, times[name]));
        await removeLeftovers();
      }
    }
    const rows = Object.entries(times).map(([name, { install, firstAdmitted, upgrade }]) => [
      CONTENDERS[name].title,
      spread(install),
      spread(firstAdmitted),
      spread(upgrade, 2),
    ]);
    const header = ['Chart', 'Install, s', 'First admitted, s', 'No-change upgrade, s'];
    printTable(helm, header, rows);
    printVerdicts(times);
  }
}
