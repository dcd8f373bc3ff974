// The kinds of object that hold a caBundle. A new kind is one more row here: flags, paths and the record follow.
import type { KubeObject } from '../../kube/objects.ts';
import type { LabelSelector } from '../../lib/selectors.ts';

export interface AdmissionScope {
  failurePolicy?: string;
  rules?: { operations?: string[]; apiGroups?: string[]; resources?: string[]; scope?: string }[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: unknown[];
  timeoutSeconds?: number;
}

export interface ClientConfig {
  service?: { namespace: string; name: string; port?: number; path?: string } | null;
  url?: string;
  caBundle?: string;
  insecureSkipTLSVerify?: boolean;
}

export interface TargetObject extends KubeObject {
  webhooks?: (AdmissionScope & { name: string; clientConfig: ClientConfig })[];
  spec?: ClientConfig & {
    conversion?: { webhook?: { clientConfig?: ClientConfig } };
    versions?: { name: string; served: boolean; storage: boolean }[];
  };
  status?: {
    conditions?: { type: string; status: string; reason?: string; message?: string }[] | null;
    storedVersions?: string[] | null;
  };
}

/** When the API server calls an entry, as far as the target tells. */
export interface CallConditions {
  scope?: AdmissionScope;
  /** No request needs it: a CRD has only one version in use. */
  isIdle?: boolean;
  /** The versions in which a CRD's objects may be stored. */
  storedVersions?: string[];
  /** The path that it calls on a Service. */
  path?: string;
  /** Why the API server has stopped calling it, in its own words. */
  unavailable?: string;
}

export interface Place extends CallConditions {
  name: string;
  pointer: string;
  config: ClientConfig | undefined;
}

export interface KindRow {
  apiVersion: string;
  kind: string;
  /** For a narrow table. */
  shortName: string;
  resource: string;
  /** The flag that names one, and its help. */
  flag: string;
  help: string;
  /** The chart's value that lists them. */
  value: string;
  /** It can call a URL, and so can be a target in another cluster. */
  takesUrl: boolean;
  /** We can create one from a list of webhooks. */
  isRegistrable?: boolean;
  /** It can be megabytes, so asking whether it has changed is cheaper than reading it. */
  isLarge?: boolean;
  places(object: TargetObject): Place[];
}

const pathOf = (config?: ClientConfig): string | undefined => config?.service?.path;

const admission = (kind: string, flag: string, value: string): KindRow => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  shortName: kind.replace('WebhookConfiguration', ''),
  resource: `${kind.toLowerCase()}s`,
  flag,
  help: `A ${kind} that gets the caBundle`,
  value,
  takesUrl: true,
  isRegistrable: true,
  places: ({ webhooks = [] }) =>
    webhooks.map((hook, index) => ({
      name: hook.name,
      pointer: `/webhooks/${index}/clientConfig`,
      config: hook.clientConfig,
      scope: hook,
      path: pathOf(hook.clientConfig),
    })),
});

function hasOneVersionInUse({ spec, status }: TargetObject): boolean {
  const inUse = spec?.versions?.filter(
    ({ name, served, storage }) => served || storage || status?.storedVersions?.includes(name),
  );
  return inUse?.length === 1;
}

/** Until the condition is true, the API server answers every request for the group with 503. */
function whyUnavailable({ status }: TargetObject): string | undefined {
  const condition = status?.conditions?.find(({ type }) => type === 'Available');
  if (!condition) return 'it has not been checked yet';
  return condition.status === 'True' ? undefined : `${condition.reason ?? ''}: ${condition.message ?? ''}`;
}

/** The keys are stored in the record, so none is ever renamed. */
const ROWS = {
  validating: admission('ValidatingWebhookConfiguration', 'validating-webhook', 'targets.validatingWebhooks'),
  mutating: admission('MutatingWebhookConfiguration', 'mutating-webhook', 'targets.mutatingWebhooks'),
  crd: {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    shortName: 'CRD',
    resource: 'customresourcedefinitions',
    flag: 'crd',
    help: 'A CustomResourceDefinition whose conversion webhook gets the caBundle',
    value: 'targets.crds',
    takesUrl: true,
    isLarge: true,
    places: (crd) => [
      {
        name: 'conversion',
        pointer: '/spec/conversion/webhook/clientConfig',
        config: crd.spec?.conversion?.webhook?.clientConfig,
        isIdle: hasOneVersionInUse(crd),
        storedVersions: crd.status?.storedVersions ?? undefined,
        path: pathOf(crd.spec?.conversion?.webhook?.clientConfig),
      },
    ],
  },
  apiService: {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    shortName: 'APIService',
    resource: 'apiservices',
    flag: 'api-service',
    help: 'An APIService that gets the caBundle',
    value: 'targets.apiServices',
    takesUrl: false,
    places: (apiService) => [
      { name: 'service', pointer: '/spec', config: apiService.spec, unavailable: whyUnavailable(apiService) },
    ],
  },
} satisfies Record<string, KindRow>;

export type TargetKind = keyof typeof ROWS;
export const KINDS: Record<TargetKind, KindRow> = ROWS;
export const TARGET_KINDS = Object.keys(ROWS) as TargetKind[];

export function targetPath({ kind, name }: { kind: TargetKind; name: string }): string {
  return `/apis/${KINDS[kind].apiVersion}/${KINDS[kind].resource}/${encodeURIComponent(name)}`;
}
