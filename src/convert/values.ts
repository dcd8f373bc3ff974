// The values of our chart that do for a Certificate what cert-manager would.
import { FROM_CERTIFICATE } from '../cluster/targets/injectors.ts';
import { TARGET_KINDS, type TargetKind } from '../cluster/targets/kinds.ts';
import { unique } from '../lib/lists.ts';
import { DAY } from '../lib/time.ts';
import { asText, isEmpty, type ValueMap } from '../lib/yaml/value.ts';
import { EXTENDED_USAGES } from '../settings/certificate-fields.ts';
import { objectName } from '../settings/reader.ts';
import type { Lifetime } from '../settings/settings.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { Leaf } from './cert-manager/issuers.ts';
import { CENTURY, toChartDuration } from './cert-manager/lifetime.ts';
import { exemptingLabels } from './exemption.ts';
import type { Input } from './input.ts';
import { describe } from './manifests.ts';
import { caSecretName, namesOf } from './names.ts';
import type { Report } from './report.ts';
import { isBehind, mounts, placementOf, workloadsIn } from './workloads.ts';

/** The lists under the chart's `targets`. */
export const TARGET_LISTS: Record<TargetKind, string> = {
  validating: 'validatingWebhooks',
  mutating: 'mutatingWebhooks',
  crd: 'crds',
  apiService: 'apiServices',
};

const DEFAULT_CA_VALIDITY = 3650 * DAY;

/** Leaves out what says nothing, so that the chart's defaults apply. */
function compact(values: ValueMap): ValueMap {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value === false || !isEmpty(value)));
}

function lifetimeValues({ validity, renewBefore }: Lifetime): ValueMap {
  return { validity: toChartDuration(validity), renewBefore: toChartDuration(renewBefore) };
}

function caValues({ cas, spec, userCaSecret }: Leaf): ValueMap {
  const root = cas.at(-1);
  if (root) return lifetimeValues(root.spec);
  // No certificate outlives its CA.
  const needed = Math.min(2 * spec.validity, CENTURY);
  return needed > DEFAULT_CA_VALIDITY && !userCaSecret ? { validity: toChartDuration(needed) } : {};
}

function targetValues(calls: InjectedCall[]): ValueMap {
  if (calls.length === 0) return { required: false };
  const namesOfKind = (kind: TargetKind): string[] =>
    unique(calls.flatMap((call) => (call.kind === kind ? [call.target.name] : [])));
  return compact({
    ...Object.fromEntries(TARGET_KINDS.map((kind) => [TARGET_LISTS[kind], namesOfKind(kind)])),
    urls: unique(calls.flatMap(({ url }) => url ?? [])),
  });
}

/** With no extended usage, cert-manager's certificate is good for clients too. Ours is only if it says so. */
function usagesOf({ spec: { usages } }: Leaf): string[] {
  return EXTENDED_USAGES.some((usage) => usages.includes(usage)) ? usages : [...usages, 'client auth'];
}

/** The Jobs must see that each Certificate is gone which an inject annotation may go on naming. */
function formerCertificates({ manifest, namespace, cas }: Leaf, calls: InjectedCall[]): string[] {
  const sources = [
    ...cas.map((ca) => `${ca.namespace}/${ca.manifest.name}`),
    ...calls.map(({ target }) => asText(target.annotations[FROM_CERTIFICATE])),
  ];
  const beside = sources
    .filter((source) => source.startsWith(`${namespace}/`))
    .map((source) => source.slice(namespace.length + 1));
  return unique([manifest.name, ...beside.filter((name) => objectName.test(name))]);
}

function warnOfDifferences({ manifest, spec, cas }: Leaf, report: Report): void {
  const warn = (difference: string): void => report.warn('CertificateDiffers', `${describe(manifest)}: ${difference}`);
  if (spec.placeholders.length > 0)
    warn(`spec.dnsNames has placeholders, which are left out: ${spec.placeholders.join(', ')}.`);
  if (spec.renewBefore > spec.validity / 3 + 1000)
    warn(`spec.renewBefore is more than a third of spec.duration. It is renewed with a third left.`);
  if (cas.length > 1) warn(`one CA of ours takes the place of the ${cas.length} CAs above it.`);
}

export function deriveValues(leaf: Leaf, calls: InjectedCall[], input: Input, report: Report): ValueMap {
  const { namespace, spec, userCaSecret } = leaf;
  const workloads = workloadsIn(input, namespace);
  const users = workloads.filter((workload) => mounts(workload, spec.secretName));
  const { services, service, clusterDomain, dnsNames } = namesOf(leaf, calls, users, input);
  const behind = workloads.filter((workload) => isBehind(workload, input.find('Service', namespace, service ?? '')));
  const [model] = [...behind.filter((workload) => users.includes(workload)), ...users, ...behind, ...workloads];
  const hasPeers = spec.usages.includes('client auth') || services.length > 1 || users.length > 1;
  warnOfDifferences(leaf, report);

  return compact({
    namespaceOverride: namespace,
    clusterDomain,
    service: compact({ name: service, additionalNames: services.slice(1) }),
    secret: compact({
      name: spec.secretName,
      caName: caSecretName(leaf, input),
      certManagerCertificate: formerCertificates(leaf, calls),
      labels: spec.secretLabels,
      annotations: spec.secretAnnotations,
      // Without a target, ca.crt is all that its clients can go by.
      peerTrust: hasPeers || calls.length === 0 || undefined,
    }),
    targets: targetValues(calls),
    certificate: compact({
      algorithm: spec.algorithm,
      keyEncoding: spec.keyEncoding,
      ...lifetimeValues(spec),
      dnsNames,
      ipAddresses: spec.ipAddresses,
      subject: compact({ commonName: spec.commonName, ...spec.subject }),
      usages: usagesOf(leaf),
    }),
    ca: caValues(leaf),
    issuer: userCaSecret && { type: 'ca', secretName: userCaSecret },
    // Installed alone, a chart with no target would run its example server.
    example: calls.length === 0 ? { enabled: false } : null,
    reload: calls.length === 0 && services.length === 0 ? { probe: false } : null,
    podLabels: exemptingLabels(calls, namespace, input, report),
    ...(model && placementOf(model)),
  });
}
