// The whole course of a run, for --dry-run and status: each step's effect is imagined, and planned on from.
import { createSecretKey } from 'node:crypto';
import type { KeyPair } from '../pki/certificate.ts';
import { imagineCertificate } from '../pki/imagined.ts';
import type { Settings } from '../settings/settings.ts';
import type { Finding } from './model/finding.ts';
import { certificateIn, type Observed, type ServingSecret, type Target } from './model/observed.ts';
import { withNewCa } from './model/record.ts';
import { makePlan } from './plan.ts';
import type { RunMemory, RunRequest } from './situation.ts';
import type { Plan, Step } from './steps.ts';

const MOST_ROUNDS = 20;

function afterIssue(step: Step & { action: 'Issue' }, isFirst: boolean, now: number): ServingSecret {
  const { request, names, signer, keys, tokens } = step;
  const leaf = imagineCertificate({ ...request, id: '(new leaf)', names, isCa: false, issuer: signer.chain[0] });
  return {
    chain: [leaf, ...signer.chain],
    cas: step.cas,
    layout: keys,
    copies: keys,
    privateKeys: [],
    issuedByUs: true,
    marks: 'issued',
    isEmpty: false,
    mayTakeOver: false,
    isFirst,
    isProtected: true,
    tokens,
    changedAt: now,
  };
}

function afterUpdate(step: Step & { action: 'UpdateSecret' }, serving: ServingSecret): ServingSecret {
  return {
    ...serving,
    isProtected: true,
    mayHaveOtherKeeper: false,
    copies: step.keys,
    privateKeys: serving.privateKeys.filter((key) => !step.keep.includes(key)),
    cas: step.cas ?? serving.cas,
    metadata: undefined,
  };
}

function afterPatch(target: Target, step: Step & { action: 'PatchBundle' }): Target {
  if (target !== step.target) return target;
  const entries = target.entries.map((entry) => {
    const change = step.changes.find((each) => each.entry === entry);
    return change ? { ...entry, caBundle: change.caBundle, cas: change.cas, skipsVerification: false } : entry;
  });
  return { ...target, entries };
}

/** Undefined when what follows depends on others, such as the pods. */
function imagine(observed: Observed, step: Step, now: number): Observed | undefined {
  if (step.action === 'StoreTrust') {
    const ca: KeyPair | undefined = step.newCa && {
      chain: [imagineCertificate({ ...step.newCa, id: '(new)', names: [], isCa: true })],
      key: createSecretKey(Buffer.alloc(1)),
    };
    return { ...observed, recordDamage: undefined, record: ca ? withNewCa(step.record, ca) : step.record };
  }
  if (step.action === 'StoreBundle') {
    return { ...observed, bundleSecret: { name: step.name, caBundle: step.caBundle, cas: step.cas } };
  }
  if (step.action === 'PatchBundle') {
    return { ...observed, targets: observed.targets.map((target) => afterPatch(target, step)) };
  }
  if (step.action !== 'Issue' && step.action !== 'UpdateSecret') return undefined;
  const { serving } = certificateIn(observed, step);
  const written =
    step.action === 'Issue' ? afterIssue(step, !serving?.chain, now) : serving && afterUpdate(step, serving);
  const certificates = observed.certificates.map((each) =>
    each.secret === step.secret ? { ...each, serving: written } : each,
  );
  return { ...observed, certificates };
}

export function previewPlan(
  start: Observed,
  settings: Settings,
  memory: RunMemory,
  now: number,
  request: RunRequest,
): Plan {
  const steps: Step[] = [];
  const atOnce = { ...request, isImagined: true };
  let observed: Observed | undefined = start;
  let plan = makePlan(observed, settings, memory, now, atOnce);
  for (let round = 0; plan.steps.length > 0 && round < MOST_ROUNDS; round++) {
    steps.push(...plan.steps);
    for (const step of plan.steps) observed &&= imagine(observed, step, now);
    if (!observed) break;
    plan = makePlan(observed, settings, { ...memory, hasWritten: true }, now, atOnce);
  }
  // The pods cannot have reloaded a certificate that is only imagined. A real run waits for them.
  const isIssued = steps.some(({ action }) => action === 'Issue');
  const findings = plan.findings.map((finding): Finding => {
    const isAwaited = isIssued && finding.reason === 'CaKept' && (finding.waitUntil ?? 0) > now;
    return isAwaited ? { ...finding, level: 'info' } : finding;
  });
  return { ...plan, steps, findings };
}
