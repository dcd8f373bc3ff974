// When a watch that replaces the hooks is ready. Its first readiness ends `helm --wait`, so it must show what the hooks
// would have waited for. From then on it shows only whether trust is whole.
import { covers } from '../../lib/addresses.ts';
import { SECOND } from '../../lib/time.ts';
import { isFailure, type Finding, type Reason } from '../../plan/model/finding.ts';
import { certificateIn, podName, type Observed } from '../../plan/model/observed.ts';
import { stalePods } from '../../plan/pods/stale.ts';
import type { RunMemory, RunRequest } from '../../plan/situation.ts';
import type { Plan } from '../../plan/steps.ts';
import { ownedTargets } from '../../plan/targets/ownership.ts';
import { serviceHost, servicesOf } from '../../settings/names.ts';
import { perCertificate, type Settings } from '../../settings/settings.ts';

/** Pods that the chart does not render may be scaled to zero, or be out of our reach, so their wait has an end. */
const ANSWER_PATIENCE = 30 * SECOND;

/** A certificate that is merely near its end is still trusted. */
const HARMLESS: Reason[] = ['Expiring', 'StalePod'];

export interface Pass {
  observed: Observed;
  plan: Plan;
  settings: Settings;
  memory: Pick<RunMemory, 'startedAt' | 'patchedAt'>;
  now: number;
}

const isWaiting = ({ waitUntil = 0 }: Finding, now: number): boolean => waitUntil > now;

/** Holds the upgrade that adds a Service until the pods serve its name, so that the next one may move the targets. */
function namesAwaited(observed: Observed, settings: Settings): Finding[] {
  const { serving, pods } = certificateIn(observed, settings);
  if (!serving?.chain || serving.isFirst) return [];
  const { chain, changedAt } = serving;
  const hosts = [...servicesOf(settings).map((service) => serviceHost({ ...settings, service })), ...settings.urlHosts];
  return stalePods(pods, chain).flatMap((pod): Finding[] => {
    const lacked = hosts.filter((host) => covers(chain[0].names, host) && !covers(pod.chain[0].names, host));
    const message = `Pod ${podName(pod)} does not serve ${lacked.join(', ')} yet.`;
    const waitUntil = changedAt + settings.reloadGrace;
    return lacked.length > 0 ? [{ level: 'warning', reason: 'StalePod', message, waitUntil }] : [];
  });
}

/** Each API server calls webhooks by its own cache of the targets, which we cannot see. */
function settling({ settings, memory: { patchedAt = -Infinity }, now }: Pass): Finding[] {
  const waitUntil = patchedAt + settings.settle;
  const message = 'The API servers are taking the new caBundle in.';
  return waitUntil > now ? [{ level: 'info', reason: 'Settling', message, waitUntil }] : [];
}

export class Readiness {
  /** Undefined while it is ready. */
  whyNot: string | undefined = 'No pass has ended yet.';
  #isStarting = true;
  #podStartingAt = -Infinity;

  /** What to ask of the next pass, which at the start also calls the Service. */
  get request(): RunRequest {
    return { waitForWebhook: this.#isStarting };
  }

  recordFailure(message: string): void {
    this.whyNot = message;
  }

  /** Returns the plan's findings, with the waits of the start. */
  recordPass(pass: Pass): Finding[] {
    const { observed, settings, plan, now } = pass;
    const { pods } = certificateIn(observed, settings).pods;
    if (pods.some(({ terminating }) => !terminating) && !pods.some(({ ready }) => ready)) this.#podStartingAt = now;
    const others = plan.findings.filter(({ reason }) => reason !== 'NotAnswering');
    const waits = this.#isStarting
      ? [
          ...this.#answerAwaited(pass),
          ...perCertificate(settings).flatMap((each) => namesAwaited(observed, each)),
          ...settling(pass),
        ]
      : [];
    const obstacle =
      others.find((finding) => this.#breaksTrust(finding)) ??
      waits.find((finding) => isFailure(finding) || isWaiting(finding, now));
    this.whyNot = obstacle?.message ?? (plan.steps.length > 0 ? 'It was stopped with writes left to do.' : undefined);
    if (this.whyNot === undefined) this.#isStarting = false;
    return [...others, ...waits];
  }

  #breaksTrust(finding: Finding): boolean {
    // A new CA that waits breaks nothing, but `--wait` must not end before the rotation that it asked for.
    if (finding.reason === 'Settling') return this.#isStarting;
    // It stands back for a run with another issuer, and so mends nothing.
    if (finding.reason === 'OtherManager') return true;
    return isFailure(finding) && !HARMLESS.includes(finding.reason);
  }

  /** A ready pod is not enough: the Service's routes follow it a moment later. */
  #answerAwaited({ observed, plan, settings, memory: { startedAt } }: Pass): Finding[] {
    const finding = plan.findings.find(({ reason }) => reason === 'NotAnswering');
    if (!finding) return [];
    if (settings.waitForWebhook) return [{ ...finding, waitUntil: startedAt + settings.timeout }];
    const isCalled = ownedTargets(observed, settings).some(({ entries }) => entries.some(({ service }) => service));
    if (!isCalled || certificateIn(observed, settings).pods.unlisted) return [];
    return [{ ...finding, level: 'warning', waitUntil: Math.max(startedAt, this.#podStartingAt) + ANSWER_PATIENCE }];
  }
}
