// Every entry of the cluster, with its verdict, its manager and what to do.
import { Survey } from '../../cluster/pods/survey.ts';
import { PodViewer } from '../../cluster/pods/viewer.ts';
import { findEntries, type EntryListing, type Keep } from '../../cluster/route/entries.ts';
import { traceRoutes } from '../../cluster/route/trace.ts';
import { TARGET_KINDS, type TargetKind } from '../../cluster/targets/kinds.ts';
import type { Client } from '../../kube/client.ts';
import { InputError } from '../../lib/errors.ts';
import { isUnderOurCa } from '../../pki/issue.ts';
import { judgeRoute } from '../../plan/judge/route.ts';
import { asSentence, expiryOf, findingsOf, verdictOf } from '../../plan/judge/verdict.ts';
import { destinationName, type TargetEntry } from '../../plan/model/entry.ts';
import { rankOf, worstOf, type Finding, type Verdict } from '../../plan/model/finding.ts';
import type { Route } from '../../plan/model/route.ts';
import { adviceFor, type ManagedEntry } from './advice.ts';
import { certificateOf, readCertificateStates, type CertificateState } from './cert-manager.ts';
import { impactOf } from './impact.ts';
import { managementOf, type Manager } from './manager.ts';

export interface AuditRequest {
  /** Those of targets or entries. With none it covers the cluster. */
  names: string[];
  /** Keeps the entries that call a Service there. */
  namespace?: string;
  expiresWithin: number;
  probesUrls: boolean;
  now: () => number;
  onProgress: (doing: string) => void;
}

export interface AuditedEntry {
  kind: TargetKind;
  name: string;
  entry: string;
  server: string;
  failurePolicy: string;
  manager: Manager;
  expires?: number;
  verdict: Verdict;
  findings: (Finding & { fix: string; impact: string })[];
}

export interface Audit {
  verdict: Verdict;
  /** The worst first. */
  entries: AuditedEntry[];
  /** One for each kind of target that could not be read. */
  unread: Finding[];
  /** Not one kind could be read, or not one of the named targets. */
  isBlind: boolean;
}

/** A connection or a login that fails is one error, not a finding for each kind. */
function checkReachable({ unread }: EntryListing<unknown>): void {
  const failures = [...unread.values()].filter(({ reason }) => reason === 'Unreachable');
  if (failures.length === TARGET_KINDS.length) throw new Error(failures[0]?.fix);
}

/** A name is a target's, or else an entry's, as the API server's errors give it. Only that needs the right to list. */
async function findWanted(client: Client, { names, namespace }: AuditRequest): Promise<EntryListing<ManagedEntry>> {
  const isNamed = ({ name, target }: TargetEntry): boolean =>
    names.length === 0 || names.includes(target.name) || names.includes(name);
  const keep: Keep<ManagedEntry> = (entry, metadata) =>
    isNamed(entry) && (namespace === undefined || entry.service?.namespace === namespace)
      ? [{ ...entry, ...managementOf(entry, metadata) }]
      : [];
  const byTarget = await findEntries(client, keep, names);
  checkReachable(byTarget);
  const others = names.filter((name) => !byTarget.targetNames.has(name));
  if (others.length === 0 || byTarget.unread.size > 0) return byTarget;

  const all = await findEntries(client, keep);
  const missing = others.filter((name) => !all.entries.some((entry) => entry.name === name));
  if (missing.length === 0) return all;
  throw new InputError(
    `No webhook, configuration, CRD or APIService is named ${missing.map((name) => JSON.stringify(name)).join(' or ')}. ` +
      'Run audit without a name to see all.',
  );
}

function toAudited(route: Route<ManagedEntry>, certificates: Map<string, CertificateState>): AuditedEntry {
  const { entry } = route;
  // A wiped or overwritten caBundle has lost its manager, but our certificate still shows what would mend it.
  const isOurs = entry.manager === 'unknown' && route.servers.some(({ chain }) => chain && isUnderOurCa(chain));
  const advised = isOurs ? { ...entry, manager: 'webhook-certs' as const } : entry;
  const certificate = certificates.get(certificateOf(entry) ?? '');
  return {
    ...entry.target,
    entry: entry.name,
    server: destinationName(entry),
    // Conversion and aggregation have no other.
    failurePolicy: entry.scope?.failurePolicy ?? 'Fail',
    manager: entry.manager,
    expires: expiryOf(route),
    verdict: verdictOf(route),
    findings: findingsOf(route).map((finding) => ({
      ...finding,
      impact: impactOf(entry, finding),
      fix: adviceFor(advised, finding, certificate),
    })),
  };
}

export async function auditCluster(client: Client, request: AuditRequest): Promise<Audit> {
  const { names, onProgress } = request;
  onProgress('Reading the targets');
  const listing = await findWanted(client, request);

  onProgress(`Reading the Services of ${listing.entries.length} entries`);
  const viewer = new PodViewer(client, { mayForward: true, isOutside: !client.transport.isInCluster });
  const traces = await traceRoutes(new Survey(client, viewer), listing.entries, {
    probesPods: true,
    probesUrls: request.probesUrls,
    readsPods: true,
    onAnswer: (answered, asked) => onProgress(`Asking the servers: ${answered} of ${asked}`),
  });
  const moment = { now: request.now(), expiresWithin: request.expiresWithin };
  const routes = traces.map((trace) => judgeRoute(trace, moment));

  const troubled = routes.filter((route) => verdictOf(route) !== 'ok');
  const certificates = await readCertificateStates(
    client,
    troubled.flatMap(({ entry }) => certificateOf(entry) ?? []),
  );
  const entries = routes.map((route) => toAudited(route, certificates));
  const unread = TARGET_KINDS.flatMap((kind) => listing.unread.get(kind) ?? []).map(asSentence);
  return {
    verdict: worstOf([...entries.map(({ verdict }) => verdict), ...unread.map(({ level }) => level)]),
    entries: entries.sort((a, b) => rankOf(a.verdict) - rankOf(b.verdict)),
    unread,
    isBlind: listing.targetNames.size === 0 && unread.length >= (names.length > 0 ? 1 : TARGET_KINDS.length),
  };
}
