// Every entry of the cluster, with its verdict, its manager and what to do.
import { Survey } from '../../cluster/pods/survey.ts';
import { PodViewer } from '../../cluster/pods/viewer.ts';
import { asResult } from '../../cluster/route/called-services.ts';
import { traceRoutes } from '../../cluster/route/trace.ts';
import { TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import { judgeRoute } from '../../plan/judge/route.ts';
import { asSentence, expiryOf, findingsOf } from '../../plan/judge/verdict.ts';
import { destinationName } from '../../plan/model/entry.ts';
import { rankOf, worstOf, type Verdict } from '../../plan/model/finding.ts';
import type { Route } from '../../plan/model/route.ts';
import { listReleases } from '../../settings/release/find.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import { whyForbidden } from '../../settings/release/runners.ts';
import { adviceOn } from './advice/advice.ts';
import type { Case, Examined } from './advice/case.ts';
import { toolsFor, type ChosenCluster } from './advice/tools.ts';
import { takeSample } from './call-counts.ts';
import { usualWindow } from './expiry.ts';
import { isIgnored, type Ignored } from './ignore.ts';
import { impactOf } from './impact.ts';
import { Investigator } from './investigate.ts';
import { judgeKeeping, withKeepers, type ManagedEntry } from './keepers.ts';
import type { Audit, AuditedEntry, Reported } from './result.ts';
import { judgeSystemReach, systemReachOf } from './system-writes.ts';
import { hearApiServer } from './testimony.ts';
import { untestedOf, type Gaps } from './untested.ts';
import { findWanted, type Selection } from './wanted.ts';

export interface AuditRequest extends Selection {
  expiresWithin: number;
  /** It then holds as it is, however short a certificate's life. */
  isWindowGiven: boolean;
  ignored: Ignored[];
  probesUrls: boolean;
  /** The printed commands go to the same one. */
  cluster: ChosenCluster;
  now: () => number;
  onProgress: (doing: string) => void;
}

/** If not all can be listed, `gap` says why. Those of the audited namespace may still be. */
async function readReleases(client: Client, namespace?: string): Promise<{ releases: FoundRelease[]; gap?: string }> {
  const listed = await listReleases(client, namespace).catch(asResult);
  if (listed instanceof ApiError) return { releases: [], gap: listed.message };
  const { releases, forbidden } = listed;
  return { releases, gap: forbidden.length > 0 ? whyForbidden(forbidden, namespace) : undefined };
}

async function followRoutes(
  survey: Survey,
  found: ManagedEntry[],
  request: AuditRequest,
): Promise<{ routes: Route<ManagedEntry>[]; gaps: Gaps }> {
  if (found.length === 0) return { routes: [], gaps: {} };
  const { client } = survey;
  const { expiresWithin, isWindowGiven, onProgress } = request;
  const [sample, { releases, gap }, traces] = await Promise.all([
    found.some(({ target }) => target.kind !== 'apiService') ? takeSample(client) : undefined,
    readReleases(client, request.namespace),
    traceRoutes(survey, found, {
      probesPods: true,
      probesUrls: request.probesUrls,
      probesAddresses: client.transport.isInCluster,
      readsPods: true,
      asksControlPlane: true,
      onAnswer: (answered, asked) => onProgress(`Asking the servers: ${answered} of ${asked}`),
    }),
  ]);
  const entries = withKeepers(found, releases);
  const now = request.now();
  const judged = traces.map((trace, index) => {
    const entry = entries[index] ?? trace.entry;
    return judgeRoute(
      { ...trace, entry },
      { now, ...(isWindowGiven ? { expiresWithin } : usualWindow(entry, expiresWithin)) },
    );
  });
  onProgress("Reading the counts of the API server's calls");
  const { routes, inDoubt } = await hearApiServer(survey, judged, typeof sample === 'string' ? undefined : sample);
  const calls = typeof sample === 'string' ? sample : undefined;
  return { routes, gaps: { calls, runners: gap, inDoubt: inDoubt.map(({ entry }) => entry.name) } };
}

/** Adds the risks that lie off the route. */
async function examine(survey: Survey, route: Route<ManagedEntry>, gaps: Gaps): Promise<Examined> {
  const systemReach = await systemReachOf(route.entry, survey.facts);
  const risks = [judgeSystemReach(route.entry, systemReach), judgeKeeping(route, gaps.runners === undefined)];
  return { ...route, systemReach, findings: [...route.findings, ...risks.filter((risk) => risk !== undefined)] };
}

const verdictBy = (findings: Reported[]): Verdict =>
  worstOf(findings.filter(({ ignored }) => !ignored).map(({ level }) => level));

function toAudited(about: Case, ignored: Ignored[]): AuditedEntry {
  const { route } = about;
  const { entry } = route;
  const findings = findingsOf(route).map((finding) => ({
    level: finding.level,
    reason: finding.reason,
    message: finding.message,
    impact: impactOf(entry, finding, route.systemReach.leasesIn.length > 0),
    ...adviceOn(finding, about),
    ignored: isIgnored(ignored, finding.reason, [entry.target.name, entry.name]),
  }));
  return {
    ...entry.target,
    entry: entry.name,
    server: destinationName(entry),
    // Conversion and aggregation have no other.
    failurePolicy: entry.scope?.failurePolicy ?? 'Fail',
    manager: entry.manager,
    fieldManager: entry.fieldManager,
    expires: expiryOf(route),
    verdict: verdictBy(findings),
    findings,
  };
}

async function advise(survey: Survey, routes: Examined[], request: AuditRequest): Promise<AuditedEntry[]> {
  const now = request.now();
  const [investigator, tools] = [new Investigator(survey, now), toolsFor(request.cluster)];
  const byHost = Map.groupBy(routes, ({ entry }) => entry.host);
  const audited = routes.map(async (route) => {
    const peers = byHost.get(route.entry.host) ?? [];
    return toAudited({ route, peers, tools, now, ...(await investigator.cluesFor(route)) }, request.ignored);
  });
  return (await Promise.all(audited)).sort((a, b) => rankOf(a.verdict) - rankOf(b.verdict));
}

export async function auditCluster(client: Client, request: AuditRequest): Promise<Audit> {
  const { names, ignored, onProgress } = request;
  onProgress('Reading the targets');
  const listing = await findWanted(client, request);

  onProgress(`Reading the Services of ${listing.entries.length} entries`);
  const survey = new Survey(
    client,
    new PodViewer(client, { mayForward: true, isOutside: !client.transport.isInCluster }),
  );
  const { routes, gaps } = await followRoutes(survey, listing.entries, request);

  onProgress('Looking for the causes');
  const examined = await Promise.all(routes.map((route) => examine(survey, route, gaps)));
  const entries = await advise(survey, examined, request);
  const unread = TARGET_KINDS.flatMap((kind) => listing.unread.get(kind) ?? [])
    .map(asSentence)
    .map(({ fix = '', ...finding }) => ({
      ...finding,
      fix,
      commands: [],
      ignored: isIgnored(ignored, finding.reason, []),
    }));
  return {
    verdict: verdictBy([...entries.flatMap(({ findings }) => findings), ...unread]),
    entries,
    unread,
    untested: untestedOf(routes, gaps),
    isBlind: listing.targetNames.size === 0 && unread.length >= (names.length > 0 ? 1 : TARGET_KINDS.length),
  };
}
