import { KINDS } from '../../cluster/targets/kinds.ts';
import { unlessForbidden } from '../../kube/errors.ts';
import { unique } from '../../lib/lists.ts';
import { formatTime } from '../../lib/time.ts';
import { isSame, type Certificate } from '../../pki/certificate.ts';
import { areSameCas } from '../../plan/ca/drift.ts';
import { whyUnseen } from '../../plan/ca/dropping.ts';
import { stageOf, type CaStage } from '../../plan/ca/stage.ts';
import { isFailure, type Finding, type Verdict } from '../../plan/model/finding.ts';
import {
  podName,
  withPods,
  type Observed,
  type ObservedCertificate,
  type ServingSecret,
  type Target,
} from '../../plan/model/observed.ts';
import { trustedCas } from '../../plan/model/record.ts';
import { assess, type Situation } from '../../plan/situation.ts';
import { ourEntries } from '../../plan/targets/ownership.ts';
import { newSurvey, observePods } from '../../run/observe-pods.ts';
import { observe } from '../../run/observe.ts';
import { previewChecked } from '../../run/preview.ts';
import { readPublished } from '../../run/publish.ts';
import type { Release } from '../../run/release.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import type { Settings } from '../../settings/settings.ts';
import { findingRows, stepRows, type FindingRow, type StepRow } from '../plan-rows.ts';
import { findObstacles, type Obstacles } from '../renewal/obstacles.ts';
import { judgeRenewal, type Renewal } from '../renewal/renewal.ts';
import { followRelease, type ReleaseRoutes } from '../routes.ts';
import { fillStatus, type FillStatus } from './fill-policy.ts';
import {
  adoptedFindings,
  convertFindings,
  peerFindings,
  publishedFindings,
  routeFindings,
  unreadFinding,
  unseenPods,
} from './findings.ts';

export interface CertificateRow {
  subject: string;
  fingerprint: string;
  algorithm?: string;
  notBefore: string;
  notAfter: string;
}

type ServingRow = CertificateRow & { names: readonly string[] };

interface TargetRow {
  kind: string;
  name: string;
  cluster?: string;
  state: 'current' | 'drifted' | 'foreign' | 'absent' | 'failed';
  entries: { name: string; host: string; cas: string[] }[];
}

/** The JSON of `status`. Fields may be added, but never changed or removed. */
export interface StatusReport {
  healthy: boolean;
  /** The worst among its entries. */
  verdict: Verdict;
  /** What could not be seen. While there is any, `healthy` means only that nothing was found wrong. */
  unverified: string[];
  certificate: ServingRow | null;
  additionalCertificates: { secret: string; certificate: ServingRow | null }[];
  cas: (CertificateRow & { state: 'signing' | 'trusted' | 'retired'; stage: CaStage['is']; dropAfter?: string })[];
  targets: TargetRow[];
  /** A pod that serves two certificates has a row for each. */
  pods: {
    name: string;
    secret: string;
    ready: boolean;
    current: boolean;
    fingerprint?: string;
    notAfter?: string;
    error?: string;
  }[];
  renewal: Renewal;
  admissionPolicies: { fill: FillStatus };
  steps: StepRow[];
  findings: FindingRow[];
}

function certificateRow({ subject, fingerprint, algorithm, notBefore, notAfter }: Certificate): CertificateRow {
  return { subject, fingerprint, algorithm, notBefore: formatTime(notBefore), notAfter: formatTime(notAfter) };
}

function servingRow(serving: ServingSecret | undefined): ServingRow | null {
  const leaf = serving?.chain?.[0];
  return leaf ? { ...certificateRow(leaf), names: leaf.names } : null;
}

function podRows({ secret, serving, pods }: ObservedCertificate): StatusReport['pods'] {
  return pods.pods.map((pod) => {
    const served = pod.chain?.[0];
    return {
      name: podName(pod),
      secret,
      ready: pod.ready,
      current: isSame(served, serving?.chain?.[0]),
      fingerprint: served?.fingerprint,
      notAfter: served && formatTime(served.notAfter),
      error: pod.error,
    };
  });
}

/** `state` is older and coarser than `stage`. */
const STATES = {
  found: 'trusted',
  pending: 'trusted',
  published: 'trusted',
  signing: 'signing',
  retired: 'retired',
} as const;

function caRows(situation: Situation): StatusReport['cas'] {
  const { record } = situation.observed;
  if (!record) return [];
  return record.trusted.map((ca) => {
    const stage = stageOf(ca, record, situation).is;
    const dropAfter = ca.dropAfter === undefined ? undefined : formatTime(ca.dropAfter);
    return { ...certificateRow(ca.certificate), state: STATES[stage], stage, dropAfter };
  });
}

function targetRow(target: Target, observed: Observed, settings: Settings): TargetRow {
  const { record } = observed;
  const { kind, name, cluster } = target.ref;
  const identity = { kind: KINDS[kind].kind, name, cluster };
  if (target.state !== 'present') return { ...identity, state: target.state, entries: [] };
  const ours = ourEntries(target, settings, observed);
  const isCurrent = ours.every(({ cas }) => record !== undefined && areSameCas(cas, trustedCas(record)));
  const entries = ours.map((entry) => ({
    name: entry.name,
    host: entry.host,
    cas: entry.cas.map(({ fingerprint }) => fingerprint),
  }));
  return { ...identity, state: ours.length === 0 ? 'foreign' : isCurrent ? 'current' : 'drifted', entries };
}

/** Only the release's flags prove that it wants the policy: the record may have outlasted a rollback. */
function fillFindings({ state, message }: FillStatus, { bundleSecret }: Settings): Finding[] {
  if (state !== 'notInEffect') return [];
  return [{ level: 'warning', reason: 'PolicyNotInEffect', message, isUnhealthy: bundleSecret !== undefined }];
}

/** Only a watch's success is told by the summary. If that cannot be read, it stays unknown. */
export async function readRenewal(
  release: Release,
  found: FoundRelease,
  obstacles?: Obstacles,
): Promise<ReturnType<typeof judgeRenewal>> {
  const hasWatch = found.runners.some(({ kind }) => kind === 'Deployment');
  const summary = hasWatch ? await readPublished(release).catch(unlessForbidden) : undefined;
  return judgeRenewal(found, summary, release.now(), obstacles);
}

/** The plan and the routes are judged by the same answers of the pods, so they cannot disagree. */
async function observeWithRoutes(release: Release): Promise<{ observed: Observed; followed: ReleaseRoutes }> {
  const { observed: stored } = await observe(release);
  const survey = newSurvey(release);
  const observed = withPods(stored, await observePods(release, stored, {}, survey));
  return { observed, followed: await followRelease(release, observed, survey) };
}

export async function readStatus(release: Release, found: FoundRelease): Promise<StatusReport> {
  const { settings, memory } = release;
  const { observed, followed } = await observeWithRoutes(release);
  const plan = await previewChecked(release, observed, {});
  const fill = await fillStatus(release, observed);
  const { obstacles, unread } = await findObstacles(release.client, found, observed.targets);
  const { renewal, findings: ofRenewal } = await readRenewal(release, found, obstacles);
  const situation = assess(observed, settings, memory, release.now());
  const isBlind =
    observed.certificates.some(({ pods }) => whyUnseen(pods)) &&
    !plan.findings.some(({ reason }) => reason === 'StalePod');
  const lastSeen = isBlind ? await readPublished(release).catch(unlessForbidden) : undefined;
  // What the pods serve says nothing about a Secret that is not theirs.
  const findings: Finding[] = found.whyMissing
    ? [
        { level: 'error', reason: 'NoSuchRelease', message: found.whyMissing },
        ...plan.findings.filter(({ level }) => level === 'invalid'),
      ]
    : [
        ...plan.findings,
        ...routeFindings(followed, plan.findings),
        ...situation.certificates.flatMap((each) => unseenPods(each, followed)),
        ...publishedFindings(lastSeen, situation),
        ...ofRenewal,
        ...[...followed.unread, ...unread].map(unreadFinding),
        ...fillFindings(fill, settings),
        ...situation.certificates.flatMap(adoptedFindings),
        ...peerFindings(found),
      ];
  const [first, ...others] = observed.certificates;
  return {
    healthy: plan.steps.length === 0 && !findings.some((finding) => isFailure(finding) || finding.isUnhealthy),
    verdict: followed.verdict,
    unverified: unique(findings.flatMap(({ unverified }) => unverified ?? [])),
    certificate: servingRow(first?.serving),
    additionalCertificates: others.map(({ secret, serving }) => ({ secret, certificate: servingRow(serving) })),
    cas: caRows(situation),
    targets: observed.targets.map((target) => targetRow(target, observed, settings)),
    pods: observed.certificates.flatMap(podRows),
    renewal,
    admissionPolicies: { fill },
    steps: stepRows(plan.steps),
    findings: [...findingRows(findings), ...(found.whyMissing ? [] : convertFindings(found))],
  };
}
