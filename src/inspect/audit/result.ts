// What an audit comes to.
import type { TargetKind } from '../../cluster/targets/kinds.ts';
import type { Finding, Verdict } from '../../plan/model/finding.ts';
import type { Advice } from './advice/case.ts';
import type { Manager } from './manager.ts';

export interface Reported extends Pick<Finding, 'level' | 'reason' | 'message'>, Advice {
  /** It counts for no verdict. */
  ignored: boolean;
}

export interface AuditedEntry {
  kind: TargetKind;
  name: string;
  entry: string;
  server: string;
  failurePolicy: string;
  manager: Manager;
  /** The name under which a controller writes the caBundle. */
  fieldManager?: string;
  expires?: number;
  verdict: Verdict;
  findings: (Reported & { impact: string })[];
}

export interface Audit {
  verdict: Verdict;
  /** The worst first. */
  entries: AuditedEntry[];
  /** One for each kind of target that could not be read. */
  unread: Reported[];
  /** A sentence for each test that was left out, mostly for lack of a right. */
  untested: string[];
  /** Not one kind could be read, or not one of the named targets. */
  isBlind: boolean;
}
