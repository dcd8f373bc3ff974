// Steps and findings as commands print them, in JSON and in tables.
import { table } from '../lib/table.ts';
import type { Finding, Note } from '../plan/model/finding.ts';
import type { Step } from '../plan/steps.ts';

export type StepRow = Pick<Step, 'action' | 'object'> & Note;
/** The public fields of a finding. Its reason may also be one that `convert` left. */
export type FindingRow = Pick<Finding, 'level' | 'message'> & { reason: string };

export function stepRows(steps: Step[]): StepRow[] {
  return steps.flatMap(({ action, object, notes }) =>
    notes.map(({ reason, message }) => ({ action, object, reason, message })),
  );
}

export function findingRows(findings: FindingRow[]): FindingRow[] {
  return findings.map(({ level, reason, message }) => ({ level, reason, message }));
}

export function planTables(steps: StepRow[], findings: FindingRow[]): string[] {
  const stepCells = steps.map(({ action, object, reason, message }) => [action, object, reason, message]);
  const findingCells = findings.map(({ level, reason, message }) => [level, reason, message]);
  return [
    ...(steps.length > 0 ? [table([['STEP', 'OBJECT', 'REASON', 'DETAIL'], ...stepCells])] : []),
    ...(findings.length > 0 ? [table([['FINDING', 'REASON', 'DETAIL'], ...findingCells])] : []),
  ];
}
