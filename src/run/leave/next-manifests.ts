// The manifests that a release is leaving for, read as Helm reads them. No I/O.
import { YAMLException } from 'js-yaml';
import { fromManifest } from '../../cluster/secrets/rendered-secret.ts';
import type { Secret } from '../../cluster/secrets/secret.ts';
import { entriesOf } from '../../cluster/targets/decode.ts';
import { KINDS, TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import { isRecord, type KubeObject } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import { splitDocuments, toUtf8, type Document } from '../../lib/yaml/stream.ts';
import { parseTree } from '../../lib/yaml/tree.ts';
import { toValue } from '../../lib/yaml/value.ts';
import type { TargetEntry } from '../../plan/model/entry.ts';
import { isOfOurChart } from './our-objects.ts';

export type Rendered = KubeObject & { kind: string; spec?: Record<string, unknown> };

export interface NextManifests {
  objects: Rendered[];
  /** Each with its namespace, and with `stringData` moved into `data`. */
  secrets: Secret[];
  entries: TargetEntry[];
}

export const isHook = ({ metadata }: KubeObject): boolean => metadata.annotations?.['helm.sh/hook'] !== undefined;

/** A template that renders nothing after a key leaves a null, which Kubernetes takes for an absent field. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field)]));
}

function flattened(document: unknown): Rendered[] {
  if (!isRecord(document) || typeof document.kind !== 'string') return [];
  if (Array.isArray(document.items)) return document.items.flatMap(flattened);
  return isRecord(document.metadata) ? [document as unknown as Rendered] : [];
}

function readDocument({ body, line }: Document, source: string): unknown {
  try {
    return withoutNulls(toValue(parseTree(body.toString())));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Without the library's excerpt, which could show a key.
    throw new InputError(`Line ${line + (error.mark?.line ?? 0)} of ${source} is not valid YAML: ${error.reason}.`);
  }
}

export function readObjects(bytes: Buffer, source: string): Rendered[] {
  return splitDocuments(toUtf8(bytes, source.replace(/^t/, 'T'))).flatMap((document) =>
    flattened(readDocument(document, source)),
  );
}

/** No API server has checked these objects, so a field may have any type. */
export function decoding<T>(object: Rendered, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new InputError(
      `${object.kind} ${object.metadata.name} has a field of the wrong type. Give what Helm has rendered.`,
    );
  }
}

export function toNextManifests(objects: Rendered[], namespace: string): NextManifests {
  if (objects.length === 0)
    throw new InputError('The input has no manifests. Pipe in those of "helm template", or give --to-revision.');
  const ours = objects.find(isOfOurChart);
  if (ours) {
    throw new InputError(
      `These manifests still have webhook-certs, such as ${ours.kind} ${ours.metadata.name}. Give those of a revision or chart without it.`,
    );
  }
  const decodeEach = <T>(kind: string, decode: (object: Rendered) => T[]): T[] =>
    objects.filter((each) => each.kind === kind).flatMap((each) => decoding(each, () => decode(each)));
  return {
    objects,
    secrets: decodeEach('Secret', (secret) => [fromManifest(secret, namespace)]),
    entries: TARGET_KINDS.flatMap((kind) =>
      decodeEach(KINDS[kind].kind, (object) =>
        entriesOf(kind, object, '').map((entry) => ({ ...entry, target: { kind, name: object.metadata.name } })),
      ),
    ),
  };
}
