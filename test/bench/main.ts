// PARTS=idle,image chooses parts; ROUNDS and HELM shorten a run. It exits 1 if a measurement failed.
import { availableParallelism, cpus } from 'node:os';
import { api } from '../support/release.ts';
import { benchArgoCd } from './argo.ts';
import { benchAudit } from './audit.ts';
import { benchConvert } from './convert.ts';
import { benchByHand, benchExpired, benchLeavingGenCa, benchWatch } from './healing.ts';
import { benchHelm } from './helm.ts';
import { benchList } from './list.ts';
import { benchPeers } from './peers.ts';
import { benchPolicyCost } from './policy-cost.ts';
import { benchIdleRun, benchImage, benchManyTargets } from './process.ts';
import { benchFillPolicy, benchRefusals } from './refusals.ts';
import { removeLeftovers } from './releases.ts';
import { carryingOn, printSummary } from './report.ts';
import { seconds } from './samples.ts';
import { benchTimeout } from './timeout.ts';

// The CRDs come last: they weigh on the API server for good.
const PARTS = {
  peers: benchPeers,
  image: benchImage,
  convert: benchConvert,
  timeout: benchTimeout,
  idle: benchIdleRun,
  helm: benchHelm,
  refusals: benchRefusals,
  fill: benchFillPolicy,
  policies: benchPolicyCost,
  genca: benchLeavingGenCa,
  expired: benchExpired,
  'by-hand': benchByHand,
  watch: benchWatch,
  argo: benchArgoCd,
  list: benchList,
  audit: benchAudit,
  crds: benchManyTargets,
};

const names = process.env.PARTS?.split(',') ?? Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined)
  throw new Error(`There is no part "${unknown}": choose from ${Object.keys(PARTS).join(', ')}.`);

const { gitVersion } = await api.must('GET', '/version');
console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}, Kubernetes ${gitVersion}. Median (least–most).`,
);
for (const name of names) {
  const time = await seconds(() => carryingOn(`the part "${name}"`, PARTS[name]).then(removeLeftovers));
  console.log(`\n(The part "${name}" took ${time.toFixed(0)} s.)`);
}
printSummary();
