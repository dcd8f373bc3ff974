import type { Note } from './model/finding.ts';
import type { CaRecord } from './model/record.ts';
import type { Situation } from './situation.ts';

/** A revised record, with what to log about the revision. */
export interface RecordChange {
  record: CaRecord;
  notes: Note[];
}

export type RecordRule = (record: CaRecord, situation: Situation) => RecordChange;

export function applyRules(rules: RecordRule[], start: RecordChange, situation: Situation): RecordChange {
  return rules.reduce(({ record, notes }, rule) => {
    const change = rule(record, situation);
    return { record: change.record, notes: [...notes, ...change.notes] };
  }, start);
}
