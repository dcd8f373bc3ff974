import { tryAdmission } from '../support/probe.ts';
import { until } from '../support/process.ts';
import { api } from '../support/release.ts';
import { baseline, CHOSEN_HELMS, LAST_RELEASE, ours, released, removeLeftovers, SKIPPING } from './releases.ts';
import { carryingOn, printTable, printVerdict } from './report.ts';
import { mean, median, relativeError, ROUNDS, seconds, spread } from './samples.ts';

/** An upgrade without Jobs takes about a second and varies most, so each round has several. */
const CONTENDERS = {
  hooks: { title: 'webhook-certs', create: ours, canSkip: true },
  released: { title: `webhook-certs at ${LAST_RELEASE.name}`, create: released, canSkip: true },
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
async function timeUpgrade(release, values = {}) {
  for (const { metadata } of await release.objects.list('Secret', 'owner=helm,status=superseded'))
    await release.objects.delete('Secret', metadata.name);
  return seconds(() => release.upgrade(values, ['--wait']));
}

/** Adds one round to `times`. */
async function measure(name, helm, times) {
  const { create, canSkip, upgrades = 1 } = CONTENDERS[name];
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
  // This one starts no release Job, so the next need not wait for one.
  if (canSkip) times.skipping.push(await timeUpgrade(release, SKIPPING));
  for (let count = 0; count < upgrades; count++) times.upgrade.push(await timeUpgrade(release));
}

/**
 * By means, since the kubelet makes times come in steps of a second, and a median moves by a whole step or not at all.
 * The standard error shows whether there were enough rounds.
 */
function compareWithLastRelease(what, times, before) {
  const ratio = mean(times) / mean(before);
  const error = ratio * Math.hypot(relativeError(times), relativeError(before));
  const means = `means of ${mean(times).toFixed(2)} and ${mean(before).toFixed(2)} s`;
  printVerdict(`${what}, to ${LAST_RELEASE.name} (${means}, standard error ${error.toFixed(3)}x)`, ratio, 1.05, 'x');
}

function printVerdicts({ hooks, released: before, certgen, 'no-hooks': noHooks, genca }) {
  const ratio = (times, base) => median(times) / median(base);
  if (hooks && before) {
    compareWithLastRelease('install', hooks.install, before.install);
    compareWithLastRelease('upgrade', hooks.upgrade, before.upgrade);
    compareWithLastRelease('upgrade with skipWhenUnchanged', hooks.skipping, before.skipping);
  }
  if (noHooks && certgen)
    printVerdict('install without hooks, to the certgen shape', ratio(noHooks.install, certgen.install), 0.8, 'x');
  if (noHooks && genca)
    printVerdict('upgrade without hooks, to genCA', ratio(noHooks.upgrade, genca.upgrade), 1.5, 'x');
}

export async function benchHelm() {
  const names = chosen();
  for (const helm of CHOSEN_HELMS) {
    const times = Object.fromEntries(
      names.map((name) => [name, { install: [], firstAdmitted: [], upgrade: [], skipping: [] }]),
    );
    for (let round = 0; round < ROUNDS; round++) {
      for (const name of round % 2 ? names.toReversed() : names) {
        await carryingOn(`a round of ${name} with ${helm}`, () => measure(name, helm, times[name]));
        await removeLeftovers();
      }
    }
    const rows = Object.entries(times).map(([name, { install, firstAdmitted, upgrade, skipping }]) => [
      CONTENDERS[name].title,
      spread(install),
      spread(firstAdmitted),
      spread(upgrade, 2),
      spread(skipping, 2),
    ]);
    const header = ['Chart', 'Install, s', 'First admitted, s', 'No-change upgrade, s', 'With skipWhenUnchanged, s'];
    printTable(helm, header, rows);
    printVerdicts(times);
  }
}
