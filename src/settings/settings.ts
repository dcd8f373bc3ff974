import type { TargetKind } from '../cluster/targets/kinds.ts';
import type { CertificateFields, KeyEncoding } from './certificate-fields.ts';
import type { Role } from './role.ts';

export const KEY_ALGORITHMS = [
  'ecdsa-p256',
  'ecdsa-p384',
  'ecdsa-p521',
  'ed25519',
  'rsa-2048',
  'rsa-3072',
  'rsa-4096',
  'rsa-8192',
] as const;
export type KeyAlgorithm = (typeof KEY_ALGORITHMS)[number];

export interface TargetRef {
  kind: TargetKind;
  name: string;
  /** `namespace/name` of the kubeconfig Secret, for a target in another cluster. */
  cluster?: string;
}

export const WORKLOAD_KINDS = ['deployment', 'statefulset', 'daemonset'] as const;
export interface WorkloadRef {
  kind: (typeof WORKLOAD_KINDS)[number];
  name: string;
}

export const KEY_ROLES = ['certificate', 'privateKey', 'ca'] as const;
export type KeyRole = (typeof KEY_ROLES)[number];
/** The names under which the serving Secret holds each of its three parts. */
export type SecretKeys = Record<KeyRole, string[]>;

export const USUAL_KEYS: Record<KeyRole, string> = { certificate: 'tls.crt', privateKey: 'tls.key', ca: 'ca.crt' };

export const ISSUER_TYPES = ['own', 'ca', 'provided'] as const;
export interface IssuerChoice {
  type: (typeof ISSUER_TYPES)[number];
  /** The Secret that holds the user's CA. */
  secret?: string;
}

export type SecretMetadata = Record<'labels' | 'annotations', Record<string, string>>;

export interface Lifetime {
  validity: number;
  renewBefore: number;
}

export interface RemoteSettings {
  kubeconfigSecrets: string[];
  selector?: string;
  namespaceSelector?: string;
  targets: TargetRef[];
}

/** What each certificate of a release has for itself. All durations are in milliseconds. */
export interface CertificateSettings {
  /** Empty for a certificate that no Service serves, such as a client's. */
  service: string;
  /** More Services of the namespace that serve the same certificate. */
  additionalServices: string[];
  secret: string;
  secretMetadata: SecretMetadata;
  extraKeys: SecretKeys;
  urlHosts: string[];
  extraNames: string[];
  /** Unset keeps the algorithm in use, so that a rotation by hand needs no more flags than it must. */
  algorithm?: KeyAlgorithm;
  keyEncoding: KeyEncoding;
  fields: CertificateFields;
  certificate: Lifetime;
  reloadGrace: number;
  restart: WorkloadRef[];
  /** The value of `--additional-certificate` that describes it. Unset for the release's first. */
  addedBy?: string;
}

/** As in the chart's values, the first certificate's settings stand beside the release's. `perCertificate` gives all. */
export interface Settings extends CertificateSettings {
  namespace: string;
  additional: CertificateSettings[];
  caSecret: string;
  /** Where to keep the bundle for the fill policy. */
  bundleSecret?: string;
  /** The ServiceAccount on which to publish the summary. */
  summaryAccount?: string;
  /** cert-manager's Certificates in this namespace whose place we have taken. */
  replacedCertificates: string[];
  clusterDomain: string;
  targets: TargetRef[];
  remote: RemoteSettings;
  registerFrom?: string;

  issuer: IssuerChoice;
  /** No flag chose the issuer, so the run stops rather than change the one that is recorded. */
  keepsIssuer?: boolean;
  ca: Lifetime;
  overlap: number;
  settle: number;
  /** The pods verify each other against ca.crt, so they get `reloadGrace` to receive a new CA before it signs. */
  hasPeers: boolean;
  rotation: { certificateToken?: string; caToken?: string; leaked: boolean; dropUnseen: boolean };

  /** Fingerprints, or their first 12 or more digits, of CAs that must leave every bundle. */
  distrust: string[];
  /** The longest time between two scheduled runs: Infinity when there are none, unset when that is no concern. */
  renewalGap?: number;

  probePods: boolean;
  nudge: boolean;

  /** What a person's own flags name, as opposed to the release's. */
  typed?: TypedSettings;

  /** Base64 of the certificates that Helm is about to write into the serving Secret. */
  restoredCertificate?: string;
  role: Role;
  waitForWebhook: boolean;
  targetWait: number;
  targetIdle?: number;
  timeout: number;
}

export type TypedSettings = Pick<Settings, 'service' | 'targets' | 'remote' | 'registerFrom' | 'restart'>;

/** The settings as each certificate sees them: its own, and the release's. */
export function perCertificate(settings: Settings): Settings[] {
  return [{}, ...settings.additional].map((own) => ({ ...settings, ...own, additional: [] }));
}
