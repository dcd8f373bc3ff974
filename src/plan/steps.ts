import type { Certificate, KeyPair } from '../pki/certificate.ts';
import type { IssueRequest } from '../pki/issue.ts';
import type { SecretKeys } from '../settings/settings.ts';
import type { Entry } from './model/entry.ts';
import type { Finding, Note } from './model/finding.ts';
import type { PresentTarget, Registration, Target, Workload } from './model/observed.ts';
import type { CaRecord } from './model/record.ts';
import type { Successor } from './model/successor.ts';

export interface Bundle {
  cas: Certificate[];
  /** Base64, as a target stores it. */
  caBundle: string;
}

/**
 * `secret` names a serving Secret, and `cas` is what its ca.crt is to hold; where it is unset, that stays as it is. `keep` names the private keys
 * to copy into the CA Secret first.
 */
export type Action =
  | { action: 'StoreTrust'; record: CaRecord; newCa?: IssueRequest }
  | ({ action: 'StoreBundle'; name: string } & Bundle)
  | { action: 'PatchBundle'; target: PresentTarget; changes: (Bundle & { entry: Entry })[]; trusted: string }
  | {
      action: 'Issue';
      secret: string;
      signer: KeyPair;
      names: string[];
      request: IssueRequest;
      keys: SecretKeys;
      cas: Certificate[];
      tokens: string[];
      keep: string[];
    }
  | {
      action: 'StoreSuccessor';
      secret: string;
      successor: Successor;
      keys: SecretKeys;
      cas?: Certificate[];
      keep: string[];
    }
  | { action: 'UpdateSecret'; secret: string; keys: SecretKeys; cas?: Certificate[]; keep: string[] }
  | { action: 'Register'; target: Target; registration: Registration; caBundles: string[] }
  | { action: 'Unregister'; target: PresentTarget }
  | { action: 'Nudge'; pod: string }
  | { action: 'Restart'; workload: Workload; fingerprint: string };

/** One write. It may hold private keys: show only `action`, `object` and `notes`. */
export type Step = Action & { object: string; notes: Note[] };

export interface Plan {
  /** The writes that are safe now. After them, observe again. */
  steps: Step[];
  findings: Finding[];
  /** When the mere passing of time next changes the plan. */
  nextDeadline: number;
}

export interface Outcome {
  steps?: Step[];
  findings?: Finding[];
}

export function joinOutcomes(outcomes: Outcome[]): Required<Outcome> {
  return {
    steps: outcomes.flatMap(({ steps = [] }) => steps),
    findings: outcomes.flatMap(({ findings = [] }) => findings),
  };
}
