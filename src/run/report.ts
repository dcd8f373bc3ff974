// Findings, in the log and in Events.
import { isFailure, type Finding, type Reason } from '../plan/model/finding.ts';
import { recordEvent } from './apply.ts';
import type { Release } from './release.ts';

/** Helm shows no log of a hook that passes, so these warnings would otherwise go unseen. */
const WARNINGS_WITH_EVENTS: Reason[] = ['RenewalTooRare', 'Immutable', 'PortMissing', 'StalePod'];

const hasEvent = (finding: Finding): boolean =>
  isFailure(finding) || (finding.level === 'warning' && WARNINGS_WITH_EVENTS.includes(finding.reason));

export async function reportFindings(release: Release, findings: Finding[]): Promise<void> {
  const { log, deadline } = release;
  for (const finding of findings) {
    const { level, reason, message } = finding;
    log[isFailure(finding) ? 'error' : level === 'warning' ? 'warn' : 'info'](message, { reason });
  }
  deadline.allowReport();
  for (const finding of findings.filter(hasEvent)) {
    await recordEvent(release, { type: 'Warning', reason: finding.reason, message: finding.message });
  }
}
