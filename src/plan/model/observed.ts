// What one look at the cluster found. `cluster` fills it in, and `plan` reads it.
import type { Certificate, Chain, KeyPair } from '../../pki/certificate.ts';
import type { SecretKeys, SecretMetadata, TargetRef, WorkloadRef } from '../../settings/settings.ts';
import type { Entry } from './entry.ts';
import type { Answer, Trace } from './route.ts';
import type { CaRecord } from './record.ts';

/** A webhook configuration that the chart hands to the Job. */
export interface Registration {
  metadata: { name: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  webhooks: Record<string, unknown>[];
  /** The object of the release with which it is to be deleted. Unset if there is none, or we may not read it. */
  owner?: Owner;
  /** The name of that object, when it does not exist. */
  missingOwner?: string;
}

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

/** A field manager that holds an entry's selector and nothing else of it, as a platform does that has added to it. */
export interface SelectorClaim {
  entry: string;
  manager: string;
  /** It applies server-side, and so takes the field back even when it has nothing to change. */
  isApplied: boolean;
}

export interface TargetWish {
  ref: TargetRef;
  /** The settings ask for it; otherwise only the record remembers it. */
  named: boolean;
  registration?: Registration;
}

export interface PresentTarget extends TargetWish {
  state: 'present';
  resourceVersion: string;
  entries: Entry[];
  /** The annotation by which another tool injects a caBundle here. */
  injectedBy?: string;
  /** The field manager, other than ours, that last set a caBundle. */
  bundleWriter?: string;
  /** Our field manager still owns a caBundle, with which Helm 4 would conflict. */
  hasOurClaim?: boolean;
  owners?: Owner[];
  selectorClaims?: SelectorClaim[];
  registeredByUs: boolean;
  matchesRegistration: boolean;
}

export interface FailedTarget extends TargetWish {
  state: 'failed';
  reason: 'Forbidden' | 'Denied' | 'Unreachable' | 'TooLarge' | 'Contested' | 'BadKubeconfig';
  message: string;
  /** Its kubeconfig Secret does not exist. */
  lacksKubeconfig?: boolean;
}

export type Target = PresentTarget | FailedTarget | (TargetWish & { state: 'absent' });

/** On a Secret that we did not make, "true" lets us overwrite it. */
export const TAKE_OVER_ANNOTATION = 'webhook-certs/take-over';

export interface ServingSecret {
  /** Set whenever a certificate can be read, even without its key. */
  chain?: Chain;
  fault?: { reason: 'Missing' | 'Unreadable' | 'KeyMismatch'; message: string };
  cas: readonly Certificate[];
  /** The key names of its layout. */
  layout: SecretKeys;
  /** The keys that now hold each part. */
  copies: SecretKeys;
  /** The keys that hold a private key which is not known for ours. */
  privateKeys: string[];
  /** The other Services that someone else's certificate names, and that may still exist. */
  liveServices?: string[];
  issuedByUs: boolean;
  /** How far our marks on it go: none; we took it over; we have put some certificate there. */
  marks: 'none' | 'adopted' | 'issued';
  /** When Helm wrote its certificate, if no run has taken note of that since. */
  helmWroteAt?: number;
  /** Helm has rendered its certificate, in this revision or an earlier one. */
  isRenderedByHelm?: boolean;
  /** Helm has stored its key, since it has rendered it or made it as a hook. */
  isInHelmsHistory?: boolean;
  /** No key holds anything. */
  isEmpty: boolean;
  /** Its owner has annotated it to say that it may be overwritten. */
  mayTakeOver: boolean;
  /** We put its certificate there, and none before it: pods that serve another do not mount this Secret yet. */
  isFirst: boolean;
  /** It carries our marks, and nothing else would delete it. */
  isProtected: boolean;
  /** It is an additional certificate's, but another runner of ours may have been the last to write it. */
  mayHaveOtherKeeper?: boolean;
  metadata?: SecretMetadata;
  tokens: string[];
  changedAt: number;
  /** Set while cert-manager does, or may, still write to it; says what to remove. */
  certManagerClaim?: string;
}

/** The parameter of the fill policy. One that does not exist is empty. */
export interface BundleSecret {
  name: string;
  /** As stored: base64, or empty. */
  caBundle: string;
  cas: readonly Certificate[];
  /** Why it could not be read. */
  forbidden?: string;
}

/** The user's CA, or the CAs of a provided certificate. */
export interface UserMaterial {
  signer?: KeyPair;
  anchors: readonly Certificate[];
}

export interface Pod extends Answer {
  /** Unset for an address that no pod stands behind. */
  name?: string;
  address: string;
  service: string;
  ready: boolean;
  terminating: boolean;
}

/** What a change to a workload's pod template would do. */
export interface Rollout {
  /** Set if it can leave no pod ready: how to avoid that. */
  gapFix?: string;
  /** Set if it leaves pods as they are: all, or those below an ordinal. */
  frozen?: { why: string; belowOrdinal?: number };
  /** Set while an earlier change is being rolled out: when that last moved. */
  movedAt?: number;
}

export interface UnreadWorkload extends WorkloadRef {
  reason: 'Missing' | 'Forbidden' | 'Unreachable';
  why: string;
}

export interface Workload extends WorkloadRef, Rollout {
  resourceVersion: string;
  /** `fingerprint` lists each certificate that the release had then. */
  restarted?: { fingerprint: string; at: number };
}

export interface Pods {
  pods: Pod[];
  /** Why the list is not to be relied on. */
  unlisted?: string;
  /** This plan is made without looking at them. */
  isSkipped?: boolean;
  /** What the Service's own address served; only looked at when something waits for it. */
  throughService?: Answer;
  /** Those that may be restarted. They are read only while some pod is stale. */
  workloads: Workload[];
  unreadWorkloads?: UnreadWorkload[];
  /** The ways from entries to them. Only a run that reports on routes has these. */
  traces?: Trace[];
}

export interface ObservedCertificate {
  secret: string;
  serving?: ServingSecret;
  readonly pods: Pods;
}

export interface Observed {
  readonly targets: readonly Target[];
  /** Why there may be more clusters than `targets` shows. */
  clustersUnlisted?: string;
  /** The ConfigMap of registrations was asked for, and is not there. */
  registrationsMissing?: boolean;
  record?: CaRecord;
  /** What could not be read of the CA Secret. */
  recordDamage?: string;
  /** In the order of `perCertificate`. */
  readonly certificates: readonly ObservedCertificate[];
  /** For each Secret that we must be able to write and that is immutable, what to do. */
  immutableSecrets?: string[];
  /** Set when the release has a fill policy. */
  bundleSecret?: BundleSecret;
  user?: UserMaterial;
}

export const SKIPPED_PODS: Pods = {
  pods: [],
  workloads: [],
  unlisted: 'they have not been looked at',
  isSkipped: true,
};

export function certificateIn(
  { certificates }: Pick<Observed, 'certificates'>,
  { secret }: { secret: string },
): ObservedCertificate {
  return certificates.find((each) => each.secret === secret) ?? { secret, pods: SKIPPED_PODS };
}

/** `pods` has those of each certificate, in their order. */
export function withPods(observed: Observed, pods: readonly Pods[]): Observed {
  const certificates = observed.certificates.map((each, index) => ({ ...each, pods: pods[index] ?? SKIPPED_PODS }));
  return { ...observed, certificates };
}

export const arePodsSkipped = ({ certificates }: Observed): boolean => certificates.some(({ pods }) => pods.isSkipped);

export const podName = (pod: Pick<Pod, 'name' | 'address'>): string => pod.name ?? pod.address;
