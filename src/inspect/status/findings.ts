// The findings that `status` adds to those of the plan. No I/O.
import * as v from 'valibot';
import { someOf, unique } from '../../lib/lists.ts';
import { formatTime } from '../../lib/time.ts';
import { issuerOf } from '../../plan/issuers/issuers.ts';
import { findingsOf } from '../../plan/judge/verdict.ts';
import { isAboutTrust, rankOf, type Finding } from '../../plan/model/finding.ts';
import { podName } from '../../plan/model/observed.ts';
import type { Route, Server } from '../../plan/model/route.ts';
import { staleAdvice, type Summary } from '../../plan/model/summary.ts';
import { isAboutToExpire } from '../../plan/pods/stale.ts';
import type { CertificateSituation, Situation } from '../../plan/situation.ts';
import { servicesOf, targetName } from '../../settings/names.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { whyPeersAreApart } from '../peers.ts';
import type { FindingRow } from '../plan-rows.ts';
import type { ReleaseEntry, ReleaseRoutes } from '../routes.ts';

type EntryFinding = Finding & { entry: ReleaseEntry };

/** One fault is one finding. Where the plan has reported a pod's certificate, its finding stands: it knows the remedy. */
function withoutPlanned(route: Route<ReleaseEntry>, planned: Finding[]): Route<ReleaseEntry> {
  // The plan knows nothing of an entry that is no target.
  if (route.entry.howToAdd !== undefined) return route;
  const isPlanned = ({ name, finding }: Server): boolean =>
    finding !== undefined &&
    (isAboutTrust(finding.reason) || finding.reason === 'StalePod') &&
    planned.some(({ pod, level }) => pod === name && rankOf(level) <= rankOf(finding.level));
  const servers = route.servers.map((server) => (isPlanned(server) ? { ...server, finding: undefined } : server));
  return { ...route, servers };
}

function findingsOfRoute(route: Route<ReleaseEntry>): EntryFinding[] {
  const { entry } = route;
  const { howToAdd, isInjected } = entry;
  const findings = findingsOf(route).map((finding) => ({
    ...finding,
    entry,
    fix: isAboutTrust(finding.reason) ? howToAdd : finding.fix,
  }));
  if (howToAdd === undefined || isInjected === true || findings.some(({ fix }) => fix === howToAdd)) return findings;
  const message = 'Its caBundle does not follow a change of the CA.';
  return [...findings, { level: 'warning', reason: 'NotATarget', message, fix: howToAdd, entry }];
}

/** Entries that share a finding are named in one. A warning that the plan has already is left out. */
export function routeFindings({ routes }: ReleaseRoutes, planned: Finding[]): Finding[] {
  const isRepeated = ({ level, reason }: EntryFinding): boolean =>
    level === 'warning' && planned.some((each) => each.reason === reason);
  const findings = routes
    .flatMap((route) => findingsOfRoute(withoutPlanned(route, planned)))
    .filter((finding) => !isRepeated(finding));
  return [...Map.groupBy(findings, ({ message, fix = '' }) => message + fix).values()].flatMap((alike) => {
    if (!alike[0]) return [];
    const { level, reason, message, fix } = alike[0];
    const entries = someOf(alike.map(({ entry }) => `${entry.name} of ${targetName(entry.target)}`));
    const isUnseen = level === 'unknown' || reason === 'UrlUnseen';
    const text = [message, fix].filter(Boolean).join(' ');
    return {
      level: level === 'error' ? 'error' : 'warning',
      reason,
      message: `${isUnseen ? 'This is not verified: ' : 'Entry '}${entries}. ${text}`,
      unverified: isUnseen ? text : undefined,
    };
  });
}

export const unreadFinding = (message: string): Finding => ({
  level: 'warning',
  reason: 'Forbidden',
  message,
  unverified: message,
});

/** Those that no entry calls. An old CA is kept for their sake all the same. */
export function unseenPods(
  { observed: { pods }, settings }: CertificateSituation,
  { routes }: ReleaseRoutes,
): Finding[] {
  // A pod may serve several certificates, each behind its own Service.
  const own = routes.filter(({ entry }) => servicesOf(settings).includes(entry.service?.name ?? ''));
  const called = own.flatMap(({ servers }) => servers.map(({ name }) => name));
  const unseen = unique(pods.pods.filter(({ ready, chain }) => ready && !chain).map(podName)).filter(
    (name) => !called.includes(name),
  );
  if (!settings.probePods || unseen.length === 0) return [];
  const message = `What these ready pods serve could not be seen, so it is not verified: ${unseen.join(', ')}.`;
  return [{ level: 'warning', reason: 'PodUnseen', message, unverified: message }];
}

/** For pods that are out of this run's sight: what the release's own runs last saw of them. */
export function publishedFindings(summary: Summary | undefined, situation: Situation): Finding[] {
  const stale = summary?.staleCertificate;
  if (!stale) return [];
  const isUnhealthy = situation.certificates.some((each) => isAboutToExpire(Date.parse(stale.notAfter), each));
  const message = `${staleAdvice(stale)} The release's Events name it.`;
  return [{ level: 'warning', reason: 'StalePod', message, isUnhealthy }];
}

/** An adopted certificate is kept until it is due, which can be in ten years. */
export function adoptedFindings({ observed: { serving }, settings, now }: CertificateSituation): Finding[] {
  const leaf = serving?.chain?.[0];
  if (!leaf || serving.issuedByUs || !issuerOf(settings).makesCertificate) return [];
  const isInHistory = serving.isInHelmsHistory;
  if (!isInHistory && leaf.notAfter - now <= settings.certificate.validity) return [];
  const message = [
    `The certificate was adopted, and lasts until ${formatTime(leaf.notAfter)}.`,
    isInHistory
      ? "Helm rendered it, so its key is in Helm's history."
      : "If Helm rendered it, its key is in Helm's history.",
    `To replace it now: webhook-certs rotate -n ${settings.namespace}${settings.addedBy ? '' : ` --service ${settings.service}`} --secret ${settings.secret}`,
  ].join(' ');
  return [{ level: 'warning', reason: 'Adopted', message }];
}

export function peerFindings(found: FoundRelease): Finding[] {
  const message = whyPeersAreApart(found);
  return message ? [{ level: 'warning', reason: 'OtherManager', message }] : [];
}

const CONVERT_WARNINGS = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(v.object({ reason: v.string(), message: v.string() })),
);

/** Helm hides what `convert` prints, so it leaves its warnings on our objects. */
export function convertFindings({ runners }: FoundRelease): FindingRow[] {
  const text = runners.find(({ convertWarnings }) => convertWarnings)?.convertWarnings;
  const parsed = v.safeParse(CONVERT_WARNINGS, text);
  return parsed.success ? parsed.output.map((warning) => ({ level: 'warning', ...warning })) : [];
}
