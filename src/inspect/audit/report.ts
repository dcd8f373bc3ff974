import { KINDS } from '../../cluster/targets/kinds.ts';
import { formatTime } from '../../lib/time.ts';
import { isUnverified } from '../../plan/model/finding.ts';
import type { Audit, AuditedEntry, Reported } from './result.ts';

interface EntryRow extends Omit<AuditedEntry, 'kind' | 'fieldManager' | 'expires' | 'findings'> {
  kind: string;
  fieldManager: string | null;
  expires: string | null;
  findings: Reported[];
}

/** The JSON of `audit`. Fields may be added, but never changed or removed. */
export interface AuditReport {
  healthy: boolean;
  entries: EntryRow[];
  /** Those that belong to no entry. */
  findings: Reported[];
  untested: string[];
}

function entryRow(entry: AuditedEntry): EntryRow {
  const { kind, fieldManager = null, expires, findings } = entry;
  return {
    ...entry,
    kind: KINDS[kind].kind,
    fieldManager,
    expires: expires === undefined ? null : formatTime(expires),
    findings: findings.map(({ impact, ...finding }) => ({ ...finding, message: `${finding.message} ${impact}` })),
  };
}

export function auditReport({ verdict, entries, unread, untested }: Audit): AuditReport {
  return { healthy: !isUnverified(verdict), entries: entries.map(entryRow), findings: unread, untested };
}
