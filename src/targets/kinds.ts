// The kinds of object that hold a caBundle. A new kind is one more row here: flags, paths and the record follow.
import type { KubeObject } from '../kube/objects.ts';
import type { LabelSelector } from '../selectors.ts';

export interface AdmissionScope {
  failurePolicy?: string;
  rules?: { operations?: string[]; apiGroups?: string[]; resources?: string[]; scope?: string }[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: unknown[];
}

export interface ClientConfig {
  service?: { namespace: string; name: string; port?: number } | null;
  url?: string;
  caBundle?: string;
  insecureSkipTLSVerify?: boolean;
}

export interface TargetObject extends KubeObject {
  webhooks?: (AdmissionScope & { name: string; clientConfig: ClientConfig })[];
  spec?: ClientConfig & { conversion?: { webhook?: { clientConfig?: ClientConfig } } };
}

export interface Place {
  name: string;
  pointer: string;
  config: ClientConfig | undefined;
  scope?: AdmissionScope;
}

export interface KindRow {
  apiVersion: string;
  kind: string;
  resource: string;
  /** The flag that names one, and its help. */
  flag: string;
  help: string;
  /** It can call a URL, and so can be a target in another cluster. */
  takesUrl: boolean;
  /** We can create one from a list of webhooks. */
  isRegistrable?: boolean;
  /** It can be megabytes, so asking whether it has changed is cheaper than reading it. */
  isLarge?: boolean;
  places(object: TargetObject): Place[];
}

const admission = (kind: string, flag: string): KindRow => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  resource: `${kind.toLowerCase()}s`,
  flag,
  help: `A ${kind} that gets the caBundle`,
  takesUrl: true,
  isRegistrable: true,
  places: ({ webhooks = [] }) =>
    webhooks.map((hook, index) => ({
      name: hook.name,
      pointer: `/webhooks/${index}/clientConfig`,
      config: hook.clientConfig,
      scope: hook,
    })),
});

/** The keys are stored in the trust record, so none is ever renamed. */
const ROWS = {
  validating: admission('ValidatingWebhookConfiguration', 'validating-webhook'),
  mutating: admission('MutatingWebhookConfiguration', 'mutating-webhook'),
  crd: {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    resource: 'customresourcedefinitions',
    flag: 'crd',
    help: 'A CustomResourceDefinition whose conversion webhook gets the caBundle',
    takesUrl: true,
    isLarge: true,
    places: ({ spec }) => [
      {
        name: 'conversion',
        pointer: '/spec/conversion/webhook/clientConfig',
        config: spec?.conversion?.webhook?.clientConfig,
      },
    ],
  },
  apiService: {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    resource: 'apiservices',
    flag: 'api-service',
    help: 'An APIService that gets the caBundle',
    takesUrl: false,
    places: ({ spec }) => [{ name: 'service', pointer: '/spec', config: spec }],
  },
} satisfies Record<string, KindRow>;

export type TargetKind = keyof typeof ROWS;
export const KINDS: Record<TargetKind, KindRow> = ROWS;
export const TARGET_KINDS = Object.keys(ROWS) as TargetKind[];

export function targetPath({ kind, name }: { kind: TargetKind; name: string }): string {
  return `/apis/${KINDS[kind].apiVersion}/${KINDS[kind].resource}/${encodeURIComponent(name)}`;
}
