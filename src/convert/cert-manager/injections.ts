// The objects whose caBundle cert-manager's injector fills, and the Certificate that each of their entries calls.
import { canonicalHost, covers } from '../../addresses.ts';
import { serviceHost } from '../../settings/names.ts';
import { dnsLabel, objectName } from '../../settings/reader.ts';
import { KINDS, TARGET_KINDS, type TargetKind, type TargetObject } from '../../targets/kinds.ts';
import { CERT_MANAGER_GROUPS, type Input } from '../input.ts';
import { describe, refusal, WAY_OUT, type Manifest, type Warn } from '../manifests.ts';
import type { Path } from '../yaml/edit.ts';
import { asList, asMap, asText, dig, isEmpty, type Value, type ValueMap } from '../yaml/value.ts';
import { authorityOf, type CertificateObject, type Leaf } from './issuers.ts';

/** One place of a target that calls a webhook. */
export interface Call {
  target: Manifest;
  /** Of its clientConfig. */
  path: Path;
  config: ValueMap;
  host: string;
  service?: { namespace: string; name: string };
  url?: string;
}

export interface Injection {
  target: Manifest;
  /** The keys that asked for it. */
  annotations: string[];
  calls: (Call & { leaf: Leaf })[];
}

type ClientConfigAt = Pick<Call, 'path' | 'config'>;

export function targetKindOf({ group, kind }: Manifest): TargetKind | undefined {
  return TARGET_KINDS.find((each) => KINDS[each].kind === kind && KINDS[each].apiVersion.startsWith(`${group}/`));
}

function placesIn({ content }: Manifest, kind: TargetKind): ClientConfigAt[] {
  // The table trusts an object's shape, and no API server has checked this one.
  const object = { spec: content.spec, webhooks: asList(content.webhooks).map(asMap) } as unknown as TargetObject;
  return KINDS[kind].places(object).map(({ pointer, config }) => ({
    path: pointer
      .split('/')
      .slice(1)
      .map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
    config: asMap(config as Value),
  }));
}

const INJECT_KEYS = CERT_MANAGER_GROUPS.flatMap((group) => [
  `${group}/inject-ca-from-secret`,
  `${group}/inject-ca-from`,
]);
const API_SERVER_KEY = 'cert-manager.io/inject-apiserver-ca';

export const fieldOf = (path: Path): string =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index > 0 ? '.' : ''}${step}`)).join('');

function toCall(target: Manifest, { path, config }: ClientConfigAt): Call[] {
  if (!isEmpty(config.service)) {
    const [namespace, name] = [asText(dig(config.service, 'namespace')), asText(dig(config.service, 'name'))];
    return [{ target, path, config, host: serviceHost({ service: name, namespace }), service: { namespace, name } }];
  }
  if (isEmpty(config.url)) return [];
  const url = URL.parse(asText(config.url));
  const host = url?.protocol === 'https:' ? canonicalHost(url.hostname) : JSON.stringify(config.url);
  // Parsing has escaped any braces, which the chart would take for a template.
  return [{ target, path, config, host, url: url ? url.origin + url.pathname : undefined }];
}

function isFor({ spec }: Leaf, { host, service }: Call): boolean {
  if (service && !(dnsLabel.test(service.name) && dnsLabel.test(service.namespace))) return false;
  return covers([...spec.dnsNames, ...spec.ipAddresses, spec.commonName], host);
}

/** The leaves that the CA which an annotation names can verify, the named one first. */
function leavesUnder(key: string, source: string, leaves: Leaf[]): Leaf[] {
  const isSecret = key.endsWith('-secret');
  const isNamed = ({ namespace, manifest, spec }: CertificateObject): boolean =>
    source === `${namespace}/${isSecret ? spec.secretName : manifest.name}`;
  const named =
    leaves.find(isNamed) ?? leaves.find((leaf) => leaf.cas.some(isNamed) || (isSecret && authorityOf(leaf) === source));
  return named ? [named, ...leaves.filter((leaf) => leaf !== named && authorityOf(leaf) === authorityOf(named))] : [];
}

/** The annotation that the injector would follow. One without a namespace, such as "none", names nothing. */
function sourceOf({ annotations }: Manifest): { key: string; source: string } | undefined {
  const key = INJECT_KEYS.find((each) => asText(annotations[each]).includes('/'));
  return key ? { key, source: asText(annotations[key]) } : undefined;
}

function injectionOf(target: Manifest, places: ClientConfigAt[], leaves: Leaf[], warn: Warn): Injection[] {
  if (target.annotations[API_SERVER_KEY] === 'true') {
    const why = `cannot be honoured: we publish only the CA of a certificate that we issue. ${WAY_OUT}`;
    throw refusal(target, `annotation ${API_SERVER_KEY}`, why);
  }
  const { key, source } = sourceOf(target) ?? {};
  if (key === undefined || source === undefined) return [];
  const calls = places.flatMap((place) => toCall(target, place));
  const candidates = leavesUnder(key, source, leaves);
  const [named] = candidates;
  if (!named) {
    const called = leaves.find((leaf) => calls.some((call) => isFor(leaf, call)));
    const problem = `names ${source}, which is not converted`;
    if (called)
      throw refusal(target, `annotation ${key}`, `${problem}, but it calls ${describe(called.manifest)}. Name that.`);
    warn(`${describe(target)} passes through and still needs cert-manager: its annotation ${key} ${problem}.`);
    return [];
  }
  if (!objectName.test(target.name.replace(/\.$/, '')))
    throw refusal(target, 'metadata.name', `is not valid: give ${objectName.expected}.`);

  const withLeaf = (call: Call): Injection['calls'][number] => {
    const leaf = candidates.find((each) => isFor(each, call));
    if (leaf) return { ...call, leaf };
    const why = `calls ${call.host}, which is not in spec.dnsNames of ${describe(named.manifest)}. Correct one of them.`;
    throw refusal(target, fieldOf(call.path), why);
  };
  const annotations = [...INJECT_KEYS, API_SERVER_KEY].filter((each) => Object.hasOwn(target.annotations, each));
  return [{ target, annotations, calls: calls.map(withLeaf) }];
}

export function findInjections({ manifests }: Input, leaves: Leaf[], warn: Warn): Injection[] {
  return manifests.flatMap((target) => {
    const kind = targetKindOf(target);
    return kind ? injectionOf(target, placesIn(target, kind), leaves, warn) : [];
  });
}

/** What must go from a target. A rendered caBundle would overwrite ours on every upgrade. */
export function removalsOf({ target, annotations, calls }: Injection): Path[] {
  const leavesNone = Object.keys(target.annotations).length === annotations.length;
  return [
    ...(leavesNone ? [['metadata', 'annotations']] : annotations.map((key) => ['metadata', 'annotations', key])),
    ...calls.map(({ path }) => [...path, 'caBundle']),
    // The API server refuses a caBundle beside it.
    ...calls.flatMap(({ path, config }) => (config.insecureSkipTLSVerify ? [[...path, 'insecureSkipTLSVerify']] : [])),
  ];
}
