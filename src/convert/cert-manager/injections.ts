// The objects whose caBundle cert-manager's injector fills, and the Certificate that each of their entries calls.
import { FROM_API_SERVER, FROM_CERTIFICATE, FROM_SECRET } from '../../cluster/targets/injectors.ts';
import type { Path } from '../../lib/yaml/edit.ts';
import { asText, dig } from '../../lib/yaml/value.ts';
import { objectName } from '../../settings/reader.ts';
import { CERT_MANAGER_GROUPS, type Input } from '../input.ts';
import { describe, refusal, WAY_OUT, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import { missingSecrets, mounts, serversOf } from '../workloads.ts';
import { callsOf, hasBundle, isFor, isNeverCalled, targetKindOf, type InjectedCall } from './calls.ts';
import { authorityOf, type CertificateObject, type Leaf } from './issuers.ts';

export type CallToLeaf = InjectedCall & { leaf: Leaf };

export interface Injection {
  target: Manifest;
  /** The keys that asked for it. */
  annotations: string[];
  calls: CallToLeaf[];
  /** Those of a name that no Certificate has, which get no caBundle. */
  strays: InjectedCall[];
}

/** An inject annotation: `source` is NAMESPACE/NAME of a Certificate or a Secret. */
interface InjectRequest {
  key: string;
  source: string;
}

/** Older versions of cert-manager had the same annotations under another group. */
export const INJECT_KEYS = CERT_MANAGER_GROUPS.flatMap((group) =>
  [FROM_SECRET, FROM_CERTIFICATE].map((key) => key.replace('cert-manager.io', group)),
);

const fieldOf = (path: Path): string =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index > 0 ? '.' : ''}${step}`)).join('');

/** The leaves that the CA which an annotation names can verify, the named one first. */
function leavesUnder({ key, source }: InjectRequest, leaves: Leaf[]): Leaf[] {
  const isSecret = key.endsWith('-secret');
  const isNamed = ({ namespace, manifest, spec }: CertificateObject): boolean =>
    source === `${namespace}/${isSecret ? spec.secretName : manifest.name}`;
  const named =
    leaves.find(isNamed) ?? leaves.find((leaf) => leaf.cas.some(isNamed) || (isSecret && authorityOf(leaf) === source));
  return named ? [named, ...leaves.filter((leaf) => leaf !== named && authorityOf(leaf) === authorityOf(named))] : [];
}

/** Charts mix up the names of a Certificate and of its Secret, so this takes the source for either. */
export function leavesMeantBy(source: string, leaves: Leaf[]): Leaf[] {
  return INJECT_KEYS.flatMap((key) => leavesUnder({ key, source }, leaves));
}

/** The annotation that the injector would follow. One without a namespace, such as "none", names nothing. */
export function injectRequestOf({ annotations }: Manifest): InjectRequest | undefined {
  const key = INJECT_KEYS.find((each) => asText(annotations[each]).includes('/'));
  return key ? { key, source: asText(annotations[key]) } : undefined;
}

/** The Certificate of the input that has this NAMESPACE/NAME, or whose Secret has. */
export function certificateNamedBy(source: string, input: Input): Manifest | undefined {
  const [namespace = '', name] = source.split('/');
  return input.certificates.find(
    (each) => [each.name, dig(each.content, 'spec', 'secretName')].includes(name) && input.mayBeIn(each, namespace),
  );
}

/** Whether the pods that are called have this Certificate's Secret, and wait for no other that they might serve. */
function isSurelyServed(leaf: Leaf, call: InjectedCall, input: Input): boolean {
  const servers = serversOf(call, input);
  return (
    !certificateNamedBy(injectRequestOf(call.target)?.source ?? '', input) &&
    servers.length > 0 &&
    servers.every((pods) => mounts(pods, leaf.spec.secretName) && missingSecrets(pods, input).length === 0)
  );
}

/** For an annotation that names no converted Certificate: those that the target calls all the same. */
function leavesCalled(
  request: InjectRequest,
  calls: InjectedCall[],
  leaves: Leaf[],
  input: Input,
  report: Report,
): Leaf[] {
  const called = calls.flatMap((call) => leaves.filter((leaf) => isFor(leaf, call)).map((leaf) => ({ leaf, call })));
  const [first] = called;
  if (!first) return [];
  const mixedUp = leavesMeantBy(request.source, leaves);
  const sure = called.filter(
    ({ leaf, call }) => mixedUp.includes(leaf) || isNeverCalled(call.target) || isSurelyServed(leaf, call, input),
  );
  const problem =
    `${describe(first.call.target)}: annotation ${request.key} names ${request.source}, which is not converted, ` +
    `but it calls ${describe((sure[0] ?? first).leaf.manifest)}.`;
  if (sure.length > 0) report.warn('WrongInjection', `${problem} It gets the CA of that.`);
  else
    report.refuse(
      'WrongInjection',
      `${problem} If its pods serve that, we can give it that CA. If not, have the chart render the one that they serve.`,
    );
  return (sure.length > 0 ? sure : called).map(({ leaf }) => leaf);
}

/** A chart that leaves the Certificate to its user may leave the annotation too. */
function unaskedInjection(target: Manifest, leaves: Leaf[]): Injection[] {
  const calls = callsOf(target).flatMap((call) => {
    const leaf = leaves.find((each) => each.manifest.addedBy && isFor(each, call));
    return leaf && !hasBundle(call) ? [{ ...call, leaf }] : [];
  });
  return calls.length > 0 && hasValidName(target) ? [{ target, annotations: [], calls, strays: [] }] : [];
}

function injectionOf(target: Manifest, leaves: Leaf[], input: Input, report: Report): Injection[] {
  if (target.annotations[FROM_API_SERVER] === 'true') {
    const why = `cannot be honoured: we publish only the CA of a certificate that we issue. ${WAY_OUT}`;
    throw refusal(target, `annotation ${FROM_API_SERVER}`, why);
  }
  const request = injectRequestOf(target);
  if (!request) return unaskedInjection(target, leaves);
  const calls = callsOf(target);
  const asked = leavesUnder(request, leaves);
  const candidates = asked.length > 0 ? asked : leavesCalled(request, calls, leaves, input, report);
  const [named] = candidates;
  if (!named) return [];
  if (!hasValidName(target)) throw refusal(target, 'metadata.name', `is not valid: give ${objectName.expected}.`);

  const leafOf = (call: InjectedCall): Leaf | undefined => {
    const leaf = candidates.find((each) => isFor(each, call));
    if (leaf || isNeverCalled(target)) return leaf;
    const other = leaves.find((each) => isFor(each, call));
    report.refuse(
      'NameMismatch',
      `${describe(target)}: ${fieldOf(call.path)} calls ${call.host}, which is not in spec.dnsNames of ` +
        `${describe(named.manifest)}, so it fails under cert-manager too. Correct one of them. Otherwise that entry ` +
        `gets ${other ? `the CA of ${describe(other.manifest)}, which has the name` : 'no caBundle'}.`,
    );
    return other;
  };
  const annotations = [...INJECT_KEYS, FROM_API_SERVER].filter((each) => Object.hasOwn(target.annotations, each));
  const injection: Injection = { target, annotations, calls: [], strays: [] };
  for (const call of calls) {
    const leaf = leafOf(call);
    if (leaf) injection.calls.push({ ...call, leaf });
    else injection.strays.push(call);
  }
  return [injection];
}

/** The APIService of the core group is "v1.". */
export const hasValidName = ({ name }: Manifest): boolean => objectName.test(name.replace(/\.$/, ''));

export function findInjections(input: Input, leaves: Leaf[], report: Report): Injection[] {
  return input.manifests.filter(targetKindOf).flatMap((target) => injectionOf(target, leaves, input, report));
}

/** What must go from a target. A rendered caBundle would overwrite ours on every upgrade. */
export function removalsOf({ annotations, calls, strays }: Injection): Path[] {
  return [
    ...annotations.map((key) => ['metadata', 'annotations', key]),
    // A CRD with a placeholder that nothing replaces is never established.
    ...[...calls, ...strays.filter((call) => !hasBundle(call))].map(({ path }) => [...path, 'caBundle']),
    // The API server refuses a caBundle beside it.
    ...calls.flatMap(({ path, config }) => (config.insecureSkipTLSVerify ? [[...path, 'insecureSkipTLSVerify']] : [])),
  ];
}
