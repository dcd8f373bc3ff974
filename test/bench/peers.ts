// webhook-certs beside kube-webhook-certgen and cert-manager. It also draws docs/benchmark.svg.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { VALIDATING } from '../support/api.ts';
import { ROOT, until } from '../support/process.ts';
import { CONTENDERS, HAS_CERTGEN, residentMiB } from './contenders.ts';
import { drawChart } from './drawing.ts';
import { timeInstall, timeUpgrade } from './helm.ts';
import { installed, probed } from './refusals.ts';
import { CHOSEN_HELMS, removeLeftovers } from './releases.ts';
import { printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, spread } from './samples.ts';

const [UPGRADES, WIPES] = [2, 20];
/** The refusals do not depend on the Helm, and the chart shows one. */
const MAIN_HELM = CHOSEN_HELMS.at(-1);

const MEASURES = [
  ...CHOSEN_HELMS.flatMap((helm) => [
    { key: `first ${helm}`, title: `From an empty cluster to the first admitted request, ${helm}`, unit: 's', helm },
    { key: `upgrade ${helm}`, title: `An upgrade that changes nothing, ${helm}`, unit: 's', helm },
  ]),
  { key: 'rotation', title: 'Requests refused in a change of CA' },
  { key: 'wipes', title: `Requests refused while the caBundle is wiped ${WIPES} times` },
  { key: 'memory', title: 'Resident memory', unit: 'MiB' },
];

async function timeRound(contender, helm, note) {
  const release = await contender.create(helm);
  const preparing = await seconds(() => contender.prepare?.());
  const { firstAdmitted } = await timeInstall(release, contender.isStandIn);
  if (!contender.isStandIn) note(`first ${helm}`, preparing + firstAdmitted);
  await release.untilQuiet();
  for (let count = 0; count < UPGRADES; count++) note(`upgrade ${helm}`, await timeUpgrade(release));
  await removeLeftovers();
  await contender.remove?.();
}

/** Until the pods serve the new certificate, which is whenever the kubelet delivers it. */
async function rotation({ rotate }, release) {
  const [old] = await release.served();
  return probed(release, async () => {
    await rotate(release);
    await until('a new certificate', async () => !(await release.served()).includes(old), {
      every: 1000,
      limit: 300_000,
    });
  });
}

function wipes(release) {
  const wipe = [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: '' }];
  async function wipeOften() {
    for (let count = 0; count < WIPES; count++) {
      await release.objects.patch(VALIDATING, release.name, wipe);
      // Out of step with the probe, so that the wipes meet it at every phase.
      await sleep(503);
    }
  }
  return probed(release, wipeOften, 'stop');
}

async function countRefusals(notes) {
  const running = [];
  for (const [name, contender] of Object.entries(CONTENDERS).filter(([, { isStandIn }]) => !isStandIn)) {
    await contender.prepare?.();
    running.push({ contender, note: notes[name], release: await installed(contender.create(MAIN_HELM)) });
  }
  for (const { contender, note } of running) note('memory', await residentMiB(contender));
  // Side by side, since each mostly waits for the kubelet.
  await Promise.all(
    running.map(async ({ contender, note, release }) => note('rotation', await rotation(contender, release))),
  );
  for (const { note, release } of running) note('wipes', await wipes(release));
  await removeLeftovers();
  for (const { contender } of running) await contender.remove?.();
}

const valueOf = (samples) => median(samples.map((sample) => sample.refused ?? sample));

function labelOf(samples, { unit }) {
  if (!unit) return `${samples[0].refused} of ${samples[0].sent}`;
  return `${valueOf(samples).toFixed(unit === 's' ? 1 : 0)} ${unit}`;
}

function report(results) {
  const columns = Object.entries(CONTENDERS).map(([name, { title }]) => ({ title, samples: results[name] }));
  const cellOf = (samples, measure) =>
    !samples ? 'n/a' : measure.helm ? `${spread(samples)} s` : labelOf(samples, measure);
  printTable(
    'Beside other tools',
    ['', ...columns.map(({ title }) => title)],
    MEASURES.map((measure) => [measure.title, ...columns.map(({ samples }) => cellOf(samples[measure.key], measure))]),
  );

  const { defaults, certgen, certManager } = results;
  for (const key of CHOSEN_HELMS.map((helm) => `upgrade ${helm}`))
    printVerdict(`${key}, to certgen's`, valueOf(defaults[key]) / valueOf(certgen[key]), 0.6, 'x');
  for (const { key } of MEASURES)
    printVerdict(`${key}, against cert-manager's`, valueOf(defaults[key]), valueOf(certManager[key]));

  // The manual's chart has the real tools only.
  if (!HAS_CERTGEN) return;
  const panels = MEASURES.filter(({ helm = MAIN_HELM }) => helm === MAIN_HELM).map((measure) => ({
    title: measure.title.replace(`, ${MAIN_HELM}`, ''),
    bars: columns.map(({ title, samples: { [measure.key]: samples } }) => ({
      name: title,
      value: valueOf(samples),
      label: labelOf(samples, measure),
    })),
  }));
  const caption = `Shorter is better. Default values, Helm ${MAIN_HELM.at(-1)}, one node. Times are medians of ${ROUNDS} rounds.`;
  writeFileSync(join(ROOT, 'docs', 'benchmark.svg'), drawChart(panels, caption));
}

export async function benchPeers() {
  const names = Object.keys(CONTENDERS);
  const results = Object.fromEntries(names.map((name) => [name, {}]));
  const notes = Object.fromEntries(
    names.map((name) => [name, (key, sample) => (results[name][key] ??= []).push(sample)]),
  );
  for (const helm of CHOSEN_HELMS)
    for (let round = 0; round < ROUNDS; round++)
      for (const name of round % 2 ? names.toReversed() : names) await timeRound(CONTENDERS[name], helm, notes[name]);
  await countRefusals(notes);
  report(results);
}
