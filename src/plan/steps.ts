import type { Entry, PresentTarget, Registration, Target, Workload } from './model/observed.ts';
import type { TrustState } from './model/trust.ts';
import type { Certificate, KeyPair } from '../pki/certificate.ts';
import type { IssueRequest } from '../pki/issue.ts';
import type { SecretKeys } from '../settings/settings.ts';

/** Every reason code. Logs, Events, `--dry-run` and `status` show them, so a code is never renamed. */
export const REASONS = [
  'Missing',
  'Unreadable',
  'KeyMismatch',
  'Expired',
  'Expiring',
  'NotYetValid',
  'Untrusted',
  'NameMissing',
  'Requested',
  'CaChanged',
  'UnknownCa',
  'Recorded',
  'Unpublished',
  'Published',
  'Retired',
  'Dropped',
  'BundleDrift',
  'Adopted',
  'KeysDrift',
  'SpecDrift',
  'Unwanted',
  'StalePod',
  'Settling',
  'CaChangeHeld',
  'CaKept',
  'TargetMissing',
  'ForeignTarget',
  'OtherManager',
  'Forbidden',
  'Unreachable',
  'Contested',
  'BadKubeconfig',
  'SelfBlocking',
  'PodRefused',
  'NotAnswering',
  'ForeignSecret',
  'Distrusted',
  'RenewalTooRare',
  'ClockSkew',
  'FieldMissing',
  'TooLarge',
  'Denied',
  'SkipsVerification',
  'WrongInput',
  'Failed',
  'PolicyNotInEffect',
  'NoSuchRelease',
  'PodUnseen',
  'RenewalSuspended',
  'RenewalFailing',
  'KeyKept',
  'Immutable',
  'PortMissing',
  'NotATarget',
] as const;
export type Reason = (typeof REASONS)[number];

export interface Note {
  reason: Reason;
  message: string;
}

export interface Bundle {
  cas: Certificate[];
  /** Base64, as a target stores it. */
  caBundle: string;
}

/**
 * `cas` is what the Secret's ca.crt is to hold; where it is unset, that stays as it is. `keep` names the private keys
 * to copy into the CA Secret first.
 */
export type Action =
  | { action: 'StoreTrust'; state: TrustState; newCa?: IssueRequest }
  | ({ action: 'StoreBundle'; name: string } & Bundle)
  | { action: 'PatchBundle'; target: PresentTarget; changes: (Bundle & { entry: Entry })[]; trusted: string }
  | {
      action: 'Issue';
      signer: KeyPair;
      names: string[];
      request: IssueRequest;
      keys: SecretKeys;
      cas: Certificate[];
      tokens: string[];
      keep: string[];
    }
  | { action: 'UpdateSecret'; keys: SecretKeys; cas?: Certificate[]; keep: string[] }
  | { action: 'Register'; target: Target; registration: Registration; caBundles: string[] }
  | { action: 'Unregister'; target: PresentTarget }
  | { action: 'Nudge'; pod: string }
  | { action: 'Restart'; workload: Workload; fingerprint: string };

/** One write. It may hold private keys: show only `action`, `object` and `notes`. */
export type Step = Action & { object: string; notes: Note[] };

/** Something that no write of ours mends. `invalid` is an error that a retry cannot help. */
export interface Finding extends Note {
  level: 'info' | 'warning' | 'error' | 'invalid';
  /** It may pass by itself until then; Infinity means as long as the run may take. */
  waitUntil?: number;
  /** That wait is for the kubelet to deliver the Secret, which a nudge brings forward. */
  awaitsKubelet?: boolean;
  /** It fails no run, but `status` does not call the release healthy. */
  isUnhealthy?: boolean;
}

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

export function isFailure({ level }: Pick<Finding, 'level'>): boolean {
  return level === 'error' || level === 'invalid';
}
