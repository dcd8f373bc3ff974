// What `check` and `helm test` conclude: one result for each entry and server.
import { InputError } from '../../lib/errors.ts';
import { isAboutTrust, isUnverified, rankOf, type Finding, type Verdict } from '../../plan/model/finding.ts';
import type { Route } from '../../plan/model/route.ts';
import { recordEvent } from '../../run/apply.ts';
import { newSurvey } from '../../run/observe-pods.ts';
import { observe } from '../../run/observe.ts';
import type { Release } from '../../run/release.ts';
import { targetName } from '../../settings/names.ts';
import { followRelease, type ReleaseEntry } from '../routes.ts';

/** In the JSON of `check`. Fields may be added, but never changed or removed. */
export interface CheckResult {
  target: string;
  entry?: string;
  server?: string;
  ok: boolean;
  reason?: Finding['reason'];
  /** Why not, or what is at risk. */
  message?: string;
  fix?: string;
}

export interface Check {
  verdict: Verdict;
  results: CheckResult[];
}

/** An account that may not read the Service can still verify its pods, and that is enough. */
const fails = ({ level, reason }: Finding): boolean => isUnverified(level) && reason !== 'ServiceUnseen';

function resultOf(entry: ReleaseEntry, server: string | undefined, findings: Finding[]): CheckResult {
  const worstFirst = findings.toSorted((a, b) => rankOf(a.level) - rankOf(b.level));
  const finding = worstFirst.find(fails) ?? worstFirst[0];
  const where = { target: targetName(entry.target), entry: entry.name, server };
  if (!finding) return { ...where, ok: true };
  const { reason, message, fix } = finding;
  const howToAdd = entry.howToAdd && isAboutTrust(reason) ? `${where.target}: ${entry.howToAdd}` : undefined;
  return { ...where, ok: !fails(finding), reason, message, fix: howToAdd ?? fix };
}

function resultsOf({ entry, findings, servers }: Route<ReleaseEntry>): CheckResult[] {
  if (servers.length === 0) return [resultOf(entry, undefined, findings)];
  return servers.map(({ name, finding }) => resultOf(entry, name, finding ? [...findings, finding] : findings));
}

/** A release that `isInstalled` may well have no target, as for a metrics certificate. Flags without one are a mistake. */
export async function checkRelease(release: Release, { isInstalled }: { isInstalled: boolean }): Promise<Check> {
  const { observed } = await observe(release);
  const { verdict, routes, brokenTargets, unread } = await followRelease(release, observed, newSurvey(release));
  for (const message of unread) release.log.warn(message, { reason: 'Forbidden' });
  const results = [
    ...brokenTargets.map(({ target, message }) => ({ target: targetName(target), ok: false, message })),
    ...routes.flatMap(resultsOf),
  ];
  if (results.length === 0 && (!isInstalled || observed.record?.hadTargets))
    throw new InputError('There is no target to check: name one, such as with --validating-webhook.');
  return { verdict, results };
}

/** Helm deletes the pod of `helm test`, so the first failed check is kept in an Event. */
export async function recordRefusal(release: Release, results: CheckResult[]): Promise<void> {
  const failed = results.find(({ ok }) => !ok);
  if (!failed || release.settings.role.isByHand) return;
  const { target, entry, server, message = '' } = failed;
  const where = [target, entry, server].filter(Boolean).join(', ');
  await recordEvent(release, {
    type: 'Warning',
    reason: 'Failed',
    message: `The check of ${where} failed: ${message}`,
  });
}
