// The planner: from one observation to the writes that are safe now. It is pure, and a healthy release gets no steps.
//
// The order of the parts is what keeps requests from being refused. A part runs only when those before it have
// nothing left to write, and after any write the loop observes again.
import { uniqueBy } from '../lib/lists.ts';
import type { Settings } from '../settings/settings.ts';
import { planBundles } from './ca/bundle.ts';
import { keptCaFindings } from './ca/dropping.ts';
import { unknownCaFindings } from './ca/found.ts';
import type { Observed } from './model/observed.ts';
import type { CaRecord } from './model/record.ts';
import { OPTIONAL } from './optional/points.ts';
import { nudgesForWaits } from './pods/nudges.ts';
import { readinessFindings } from './pods/readiness.ts';
import { planReload, reloadDeadlines } from './pods/reload.ts';
import { wrongPortFindings } from './pods/wrong-port.ts';
import { whyStop } from './preconditions.ts';
import { planRecord } from './record.ts';
import { endOf } from './serving/acceptance.ts';
import { immutableFindings, renewalFindings, userExpiryFindings } from './serving/expiry.ts';
import { planServing } from './serving/serving.ts';
import { assess, type CertificateSituation, type RunMemory, type RunRequest, type Situation } from './situation.ts';
import { joinOutcomes, type Outcome, type Plan } from './steps.ts';
import { asUnreadable, contestedTargets } from './targets/contested.ts';
import { targetFindings } from './targets/findings.ts';
import { withSkipWarning } from './targets/skipped-verification.ts';

type Part = (record: CaRecord, situation: Situation) => Outcome;

/**
 * The first certificate goes last: a program that knows of no other then never sees it leave a CA that others are under.
 * Certificates may share pods, workloads and findings, and each of those is taken once.
 */
function forEachCertificate(part: (record: CaRecord, situation: CertificateSituation) => Outcome): Part {
  return (record, { certificates }) => {
    const { steps, findings } = joinOutcomes(certificates.toReversed().map((each) => part(record, each)));
    return { steps: uniqueBy(steps, ({ object }) => object), findings: uniqueBy(findings, ({ message }) => message) };
  };
}

const checkExpiry = forEachCertificate((_, situation) => ({
  findings: [...userExpiryFindings(situation), ...renewalFindings(situation)],
}));

const checkHealth: Part = (record, situation) => ({
  findings: [
    ...keptCaFindings(record, situation),
    ...unknownCaFindings(record, situation),
    ...(checkExpiry(record, situation).findings ?? []),
    ...immutableFindings(situation),
    ...readinessFindings(record, situation),
  ],
});

/** These follow the record, which is always stored first. */
const PARTS: Part[] = [
  OPTIONAL.beforeBundles,
  planBundles,
  ...[OPTIONAL.beforeServing, planServing, planReload, OPTIONAL.afterReload].map(forEachCertificate),
  OPTIONAL.afterPods,
  checkHealth,
];

function certificateDeadlines(record: CaRecord, situation: CertificateSituation): (number | undefined)[] {
  const { settings, observed, chain } = situation;
  return [
    chain && endOf(chain, record) - settings.certificate.renewBefore,
    observed.serving && observed.serving.changedAt + settings.reloadGrace,
    ...reloadDeadlines(record, situation),
  ];
}

function nextDeadline(record: CaRecord, { settings, certificates, now }: Situation): number {
  const deadlines = [
    ...certificates.flatMap((each) => certificateDeadlines(record, each)),
    ...record.ownCas.map(({ chain: [ca] }) => ca.notAfter - settings.ca.renewBefore),
    ...record.trusted.flatMap((ca) => [ca.dropAfter, ca.signedUntil, ca.certificate.notAfter]),
    ...record.unknownCas.flatMap((ca) => [ca.dropAfter, ca.signedUntil]),
  ];
  return Math.min(...deadlines.filter((time): time is number => time !== undefined && time > now));
}

function planFor(situation: Situation): Plan {
  const stop = whyStop(situation);
  if (stop) return { steps: [], findings: [stop], nextDeadline: Infinity };
  const other = OPTIONAL.instead(situation);
  if (other) return other;

  const { record, step } = planRecord(situation);
  const plan: Plan = {
    steps: step ? [step] : [],
    findings: [...targetFindings(situation), ...OPTIONAL.findings(situation)],
    nextDeadline: nextDeadline(record, situation),
  };
  for (const part of PARTS) {
    if (plan.steps.length > 0) break;
    const { steps = [], findings = [] } = part(record, situation);
    plan.steps = steps.map(withSkipWarning);
    plan.findings.push(...findings);
  }
  plan.findings.push(...wrongPortFindings(plan.findings, situation));
  if (plan.steps.length === 0)
    plan.steps =
      forEachCertificate((_, each) => ({ steps: nudgesForWaits(plan.findings, record, each) }))(record, situation)
        .steps ?? [];
  return plan;
}

export function makePlan(
  observed: Observed,
  settings: Settings,
  memory: RunMemory,
  now: number,
  request: RunRequest = {},
): Plan {
  const plan = planFor(assess(observed, settings, memory, now, request));
  const contested = contestedTargets(plan.steps, memory, now);
  if (contested.size === 0) return plan;
  // A target that someone else keeps overwriting is planned around, as if it could not be read.
  const without = planFor(assess(asUnreadable(observed, contested), settings, memory, now, request));
  return { ...without, nextDeadline: Math.min(without.nextDeadline, ...contested.values()) };
}
