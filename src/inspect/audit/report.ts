import { KINDS } from '../../cluster/targets/kinds.ts';
import { formatTime } from '../../lib/time.ts';
import { isUnverified, type Finding } from '../../plan/model/finding.ts';
import type { Audit, AuditedEntry } from './audit.ts';

interface EntryRow extends Omit<AuditedEntry, 'kind' | 'expires' | 'findings'> {
  kind: string;
  expires: string | null;
  findings: Finding[];
}

/** The JSON of `audit`. Fields may be added, but never changed or removed. */
export interface AuditReport {
  healthy: boolean;
  entries: EntryRow[];
  /** Those that belong to no entry. */
  findings: Finding[];
}

function entryRow(entry: AuditedEntry): EntryRow {
  const { kind, expires, findings } = entry;
  return {
    ...entry,
    kind: KINDS[kind].kind,
    expires: expires === undefined ? null : formatTime(expires),
    findings: findings.map(({ level, reason, message, impact, fix }) => ({
      level,
      reason,
      message: `${message} ${impact}`,
      fix,
    })),
  };
}

export function auditReport({ verdict, entries, unread }: Audit): AuditReport {
  return { healthy: !isUnverified(verdict), entries: entries.map(entryRow), findings: unread };
}
