// Targets that the input only describes, in a ConfigMap, a script or a custom resource, for an operator or a Job to
// create. Their inject annotation stays, since such text is not ours to edit.
import { TARGET_KINDS, type TargetKind } from '../../cluster/targets/kinds.ts';
import { InputError } from '../../lib/errors.ts';
import { splitDocuments } from '../../lib/yaml/stream.ts';
import { asText, dig, isMap, type Value, type ValueMap } from '../../lib/yaml/value.ts';
import { objectName } from '../../settings/reader.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe, manifestsIn, readManifests, valuesIn, type Manifest } from '../manifests.ts';
import { Report } from '../report.ts';
import { mayWriteTargets } from '../roles.ts';
import { callsOf, isFor, isNeverCalled, isShell, targetKindOf } from './calls.ts';
import { hasValidName, INJECT_KEYS, injectRequestOf, leavesMeantBy, type CallToLeaf } from './injections.ts';
import type { Leaf } from './issuers.ts';

/** An inject annotation for a converted Certificate, on something whose kind and name we can only guess. */
export interface UnnamedTarget {
  leaf: Leaf;
  /** The object of the input, and its field. */
  place: string;
  likelyKind: TargetKind | undefined;
  likelyName: string | undefined;
}

export interface EmbeddedTargets {
  calls: CallToLeaf[];
  unnamed: UnnamedTarget[];
}

/** As in YAML, JSON or `kubectl annotate`. */
const ANNOTATION_IN_TEXT = /\/inject-ca-from(?:-secret)?\\?["']?\s*[:=]\s*\\?["']?([\w.-]+\/[\w.-]+)/g;
const OF_CERT_MANAGER = /inject-ca-from|cert-manager\.io\/v1/;

const isBuiltIn = ({ group }: Manifest): boolean => !group.includes('.') || group.endsWith('.k8s.io');
const isObject = (value: Value | undefined): value is ValueMap =>
  ['apiVersion', 'kind'].every((key) => asText(dig(value, key))) && isMap(dig(value, 'metadata'));

/** None if the text is anything but Kubernetes objects. */
function objectsIn(text: string): Manifest[] {
  try {
    const manifests = readManifests(splitDocuments(Buffer.from(text)), new Report({ warn: () => undefined }, []));
    return manifests.every(({ kind }) => kind) ? manifests : [];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

class Search implements EmbeddedTargets {
  readonly calls: CallToLeaf[] = [];
  readonly unnamed: UnnamedTarget[] = [];
  readonly #leaves: Leaf[];
  readonly #report: Report;

  constructor(leaves: Leaf[], report: Report) {
    this.#leaves = leaves;
    this.#report = report;
  }

  /** Looks through the fields of an object. `outermost` is the object of the input that is, or holds, this one. */
  within(holder: Manifest, outermost: Manifest): void {
    // Its own annotations ask for nothing, and one of them may be kubectl's copy of it.
    const fields = { ...holder.content, metadata: null };
    const isEmbedded = (value: Value | undefined): value is ValueMap => value !== fields && isObject(value);
    for (const [field, value] of valuesIn(fields, isEmbedded)) {
      const place = `${describe(outermost)}: ${field}`;
      if (isEmbedded(value)) for (const each of manifestsIn(value, holder)) this.#object(each, place, outermost);
      else if (isMap(value) && !isBuiltIn(holder)) this.#settings(value, field, place);
      else if (typeof value === 'string') {
        const isEncoded = holder.kind === 'Secret' && field.startsWith('data.');
        this.#text(isEncoded ? Buffer.from(value, 'base64').toString() : value, place, outermost);
      }
    }
  }

  /** Which Certificate its webhooks will call is not known. */
  shell(target: Manifest, kind: TargetKind): void {
    const leaf = this.#leafOf(injectRequestOf(target)?.source ?? '');
    this.#unnamed(leaf, `${describe(target)}, which has no webhooks yet`, kind, target.name);
  }

  #object(manifest: Manifest, place: string, outermost: Manifest): void {
    const kind = targetKindOf(manifest);
    if (kind) this.#target({ ...manifest, holder: outermost }, kind, place);
    else if (!isCertManagers(manifest)) this.within(manifest, outermost);
    else this.#report.warn('NeedsCertManager', `${place} holds a ${manifest.kind}, which still needs cert-manager.`);
  }

  #target(target: Manifest, kind: TargetKind, place: string): void {
    const request = injectRequestOf(target);
    if (!request) return;
    const candidates = leavesMeantBy(request.source, this.#leaves);
    const calls = callsOf(target);
    const ours = calls.flatMap((call) => {
      const leaf = [...candidates, ...this.#leaves].find((each) => isFor(each, call));
      return leaf ? [{ ...call, leaf }] : [];
    });
    // A CRD may have the annotation, and no conversion webhook.
    if (kind === 'crd' && dig(target.content, 'spec', 'conversion', 'strategy') !== 'Webhook') return;
    if (candidates.length > 0 && ours.length > 0 && hasValidName(target)) this.calls.push(...ours);
    else if (!isNeverCalled(target)) this.#unnamed(candidates[0] ?? ours[0]?.leaf, place, kind, target.name);
  }

  /** A custom resource may say which annotations its operator is to give the configurations that it makes. */
  #settings(settings: ValueMap, field: string, place: string): void {
    const kind = TARGET_KINDS.find((each) => field.toLowerCase().includes(each.toLowerCase()));
    for (const annotations of Object.values(settings))
      for (const key of INJECT_KEYS)
        this.#unnamed(this.#leafOf(asText(dig(annotations, key))), place, kind, asText(settings.name));
  }

  #text(text: string, place: string, outermost: Manifest): void {
    if (!OF_CERT_MANAGER.test(text)) return;
    const objects = objectsIn(text);
    for (const each of objects) this.#object(each, place, outermost);
    if (objects.length > 0) return;
    for (const [, source = ''] of text.matchAll(ANNOTATION_IN_TEXT)) this.#unnamed(this.#leafOf(source), place);
  }

  #leafOf(source: string): Leaf | undefined {
    return leavesMeantBy(source, this.#leaves)[0];
  }

  #unnamed(leaf: Leaf | undefined, place: string, likelyKind?: TargetKind, name = ''): void {
    if (leaf) this.unnamed.push({ leaf, place, likelyKind, likelyName: objectName.test(name) ? name : undefined });
  }
}

export function findEmbeddedTargets(input: Input, leaves: Leaf[], report: Report): EmbeddedTargets {
  const search = new Search(leaves, report);
  if (leaves.length === 0) return search;
  for (const manifest of input.manifests.filter((each) => !isCertManagers(each))) {
    const kind = targetKindOf(manifest);
    if (!kind) search.within(manifest, manifest);
    else if (isShell(manifest) && mayWriteTargets(kind, input)) search.shell(manifest, kind);
  }
  return search;
}
