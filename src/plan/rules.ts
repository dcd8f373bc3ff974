import type { Note } from './model/finding.ts';
import type { TrustState } from './model/trust.ts';
import type { Situation } from './situation.ts';

/** A revised trust record, with what to log about the revision. */
export interface TrustChange {
  state: TrustState;
  notes: Note[];
}

export type TrustRule = (state: TrustState, situation: Situation) => TrustChange;

export function applyRules(rules: TrustRule[], start: TrustChange, situation: Situation): TrustChange {
  return rules.reduce(({ state, notes }, rule) => {
    const change = rule(state, situation);
    return { state: change.state, notes: [...notes, ...change.notes] };
  }, start);
}
