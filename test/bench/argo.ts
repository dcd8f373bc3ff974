import { Application } from '../support/argo-application.ts';
import { ArgoCd } from '../support/argo-cd.ts';
import { ours, WITH_WATCH } from './releases.ts';
import { printTable, printVerdict } from './report.ts';
import { median, ROUNDS, seconds, spread } from './samples.ts';

const EXAMPLE = 'the example Application';
const CONTENDERS = {
  [EXAMPLE]: {},
  'with watch': WITH_WATCH,
};

async function timeSyncs(argo, values, rounds) {
  const app = new Application(argo, await ours('helm3'));
  app.writeValues(values);
  const first = await seconds(() => app.syncedAfter(app.create));
  const unchanged = [];
  for (let round = 0; round < rounds; round++) {
    await app.untilGreen();
    unchanged.push(await seconds(() => app.sync()));
  }
  await app.delete();
  return { first, unchanged };
}

export async function benchArgoCd() {
  const argo = new ArgoCd();
  const times = {};
  try {
    await argo.start();
    // The other has no goal, and only shows where the time goes.
    for (const [name, values] of Object.entries(CONTENDERS))
      times[name] = await timeSyncs(argo, values, name === EXAMPLE ? ROUNDS : 1);
  } finally {
    await argo.stop();
  }
  const rows = Object.entries(times).map(([name, { first, unchanged }]) => [name, first.toFixed(1), spread(unchanged)]);
  printTable('Argo CD', ['Values', 'First sync, s', 'No-change sync, s'], rows);
  printVerdict('no-change sync of the example', median(times[EXAMPLE].unchanged), 15, ' s');
}
