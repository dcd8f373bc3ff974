// The Kubernetes objects in a stream of documents.
import { YAMLException } from 'js-yaml';
import { InputError } from '../lib/errors.ts';
import type { Path } from '../lib/yaml/edit.ts';
import type { Document } from '../lib/yaml/stream.ts';
import { parseTree, type Tree } from '../lib/yaml/tree.ts';
import { asList, asMap, asText, dig, isMap, toValue, type Value, type ValueMap } from '../lib/yaml/value.ts';
import type { Report } from './report.ts';

export interface Manifest {
  /** The API group: empty for the core one. */
  group: string;
  version: string;
  kind: string;
  name: string;
  /** Empty when the installer decides. */
  namespace: string;
  annotations: ValueMap;
  content: ValueMap;
  document: Document;
  /** Its place in the document: empty, unless it is an item of a list. */
  path: Path;
  /** The chart's file that `helm template` names above it, or empty. */
  source: string;
  /** The object of the input that holds this one in a field, for an operator or a Job to create. */
  holder?: Manifest;
  /** The flag that gave it, if it is not from the input. Such an object is only read, and never printed. */
  addedBy?: string;
}

/** Helm 4 puts it on every object that it shows to a post-renderer. */
export const HELM_4_MARK = 'postrenderer.helm.sh/postrender-filename';

const CERT_MANAGER = /cert-?manager/;

export function describe({ kind, namespace, name }: Manifest): string {
  return `${kind} ${namespace && `${namespace}/`}${name}`;
}

export function refusal(manifest: Manifest, field: string, why: string): InputError {
  return new InputError(`${describe(manifest)}: ${field} ${why}`);
}

/** For a field of a Certificate or Issuer that the user may do without. */
export function unsupported(manifest: Manifest, field: string, why: string): InputError {
  return refusal(manifest, field, `cannot be honoured: ${why}. If nothing relies on it, give --ignore ${field}.`);
}

export const WAY_OUT = "Switch that off in the chart's values, or keep cert-manager for this chart.";

export const KEEP_CERT_MANAGER = 'This chart needs cert-manager: keep it, or switch that part of the chart off.';

/** For an object of cert-manager, or a target, that is not converted. One that was added only for that is an error. */
export function leaveToCertManager(manifest: Manifest, why: string, report: Report): void {
  if (manifest.addedBy)
    throw new InputError(`${describe(manifest)} of ${manifest.addedBy} cannot be converted: ${why}.`);
  report.warn('NeedsCertManager', `${describe(manifest)} passes through and still needs cert-manager: ${why}.`);
}

export function manifestsIn(
  content: ValueMap,
  { document, path, source }: Pick<Manifest, 'document' | 'path' | 'source'>,
  list?: Manifest,
): Manifest[] {
  const place = { document, path, source };
  // The items of a typed list, such as a CertificateList, may leave their type out.
  const [version = '', group = ''] = asText(content.apiVersion).split('/').reverse();
  const manifest = {
    group: version ? group : (list?.group ?? ''),
    version: version || (list?.version ?? ''),
    kind: asText(content.kind) || (list?.kind.replace(/List$/, '') ?? ''),
    name: asText(dig(content, 'metadata', 'name')),
    namespace: asText(dig(content, 'metadata', 'namespace')),
    annotations: asMap(dig(content, 'metadata', 'annotations')),
    content,
    ...place,
  };
  if (!manifest.kind.endsWith('List') || !Array.isArray(content.items)) return [manifest];
  return content.items.flatMap((item, index) =>
    isMap(item) ? manifestsIn(item, { ...place, path: [...path, 'items', index] }, manifest) : [],
  );
}

function parse(text: string, line: number, origin: string, report: Report): Tree | undefined {
  try {
    return parseTree(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Without the library's excerpt, which could show a Secret.
    const problem = `Line ${line + (error.mark?.line ?? 0)} of ${origin} is not valid YAML: ${error.reason}.`;
    const helmHasReadIt = text.startsWith('# Source: ') || text.includes(HELM_4_MARK);
    if (!helmHasReadIt || CERT_MANAGER.test(text)) throw new InputError(problem);
    report.warn('UnreadInput', `${problem} Helm has accepted it, so that document passes through unread.`);
    return undefined;
  }
}

export function readManifests(documents: Document[], report: Report, origin = 'the input'): Manifest[] {
  // Helm names a file of crds/ only above its first document.
  let source = '';
  return documents.flatMap((document) => {
    const text = document.body.toString();
    source = /^# Source: (.*)/.exec(text)?.[1] ?? source;
    const tree = parse(text, document.line, origin, report);
    const value = tree ? toValue(tree) : null;
    if (value === null) return [];
    if (!isMap(value)) {
      const found = Array.isArray(value) ? 'an array. Put its items under "items" of a "kind: List"' : 'plain text';
      throw new InputError(`Line ${document.line} of ${origin} starts no Kubernetes object, but ${found}.`);
    }
    return manifestsIn(value, { document, path: [], source });
  });
}

/** A value and all within it, each with the path of its field. It does not look into those for which `isWhole` holds. */
export function* valuesIn(
  value: Value | undefined,
  isWhole: (value: Value | undefined) => boolean = () => false,
  field = '',
): Generator<[field: string, value: Value | undefined]> {
  yield [field, value];
  if (isWhole(value)) return;
  for (const [index, item] of asList(value).entries()) yield* valuesIn(item, isWhole, `${field}[${index}]`);
  for (const [key, inner] of Object.entries(asMap(value)))
    yield* valuesIn(inner, isWhole, field ? `${field}.${key}` : key);
}
