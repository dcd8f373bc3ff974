// What each of our modes costs in Helm's time. peers.ts compares the defaults with other tools.
import { tryAdmission } from '../support/probe.ts';
import { until } from '../support/process.ts';
import { api } from '../support/release.ts';
import { baseline, CHOSEN_HELMS, ours, removeLeftovers } from './releases.ts';
import { carryingOn, printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, spread } from './samples.ts';

/** An upgrade without Jobs takes about a second and varies most, so each round has several. */
const CONTENDERS = {
  defaults: { title: 'webhook-certs', create: ours, upgrades: 3 },
  'every-job': {
    title: 'webhook-certs, skipWhenUnchanged=false',
    create: (helm) => ours(helm, { hooks: { skipWhenUnchanged: false } }),
  },
  'no-hooks': {
    title: 'webhook-certs, hooks.enabled=false',
    create: (helm) => ours(helm, { hooks: { enabled: false } }),
    upgrades: 7,
  },
  genca: { title: 'genCA', create: (helm) => baseline(helm, 'genCA'), upgrades: 7 },
};

/** Helm reads every stored revision, so each timed upgrade meets exactly one. */
export async function timeUpgrade(release) {
  for (const { metadata } of await release.objects.list('Secret', 'owner=helm,status=superseded'))
    await release.objects.delete('Secret', metadata.name);
  return seconds(() => release.upgrade({}, ['--wait']));
}

/** Seconds until Helm returns, and until a request is admitted, unless it `neverAdmits`. */
export async function timeInstall(release, neverAdmits = false) {
  const isAdmitted = async () =>
    neverAdmits || (await tryAdmission(api, release.probeNamespace)).outcome === 'admitted';
  const [install, firstAdmitted] = await Promise.all([
    seconds(() => release.install({}, ['--wait'])),
    seconds(() => until('an admitted request', isAdmitted)),
  ]);
  return { install, firstAdmitted };
}

/** Adds one round to `times`. */
async function measure(name, helm, times) {
  const { create, upgrades = 1 } = CONTENDERS[name];
  const release = await create(helm);
  const { install, firstAdmitted } = await timeInstall(release);
  times.install.push(install);
  times.firstAdmitted.push(firstAdmitted);
  await release.untilQuiet();
  for (let count = 0; count < upgrades; count++) times.upgrade.push(await timeUpgrade(release));
}

function printVerdicts({ defaults, 'every-job': everyJob, 'no-hooks': noHooks, genca }) {
  const ratio = (times, base) => median(times.upgrade) / median(base.upgrade);
  printVerdict('upgrade, to one that runs every Job', ratio(defaults, everyJob), 0.5, 'x');
  printVerdict('upgrade without hooks, to genCA', ratio(noHooks, genca), 1.5, 'x');
}

export async function benchHelm() {
  const names = Object.keys(CONTENDERS);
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
