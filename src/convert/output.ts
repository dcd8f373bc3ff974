// Puts the result together: the input with the plan's removals, and our objects among it.
import { InputError } from '../lib/errors.ts';
import { removeFrom, type Path } from '../lib/yaml/edit.ts';
import type { Document } from '../lib/yaml/stream.ts';
import { parseTree } from '../lib/yaml/tree.ts';
import { describe, type Manifest } from './manifests.ts';
import type { Conversion } from './plan.ts';

/** Values that the user sets apply to every release, so a name among them can make two objects one. */
export function checkDistinct(theirs: Manifest[], ours: Manifest[]): void {
  const idOf = ({ group, kind, namespace, name }: Manifest): string => [group, kind, namespace, name].join('/');
  const taken = new Set(theirs.map(idOf));
  for (const manifest of ours) {
    if (taken.has(idOf(manifest)) || taken.has(idOf({ ...manifest, namespace: '' }))) {
      const fix = 'Set no fullnameOverride that is in use, and convert manifests only once.';
      throw new InputError(`${describe(manifest)} would be in the output twice. ${fix}`);
    }
    taken.add(idOf(manifest));
  }
}

/**
 * kubectl and Helm 3 create objects in the order given. Ours come after the namespaces, but before the pods that
 * wait for the Secret, and before a webhook that could refuse them.
 */
function placeForOurs(documents: Document[], manifests: Manifest[]): number {
  const first = manifests.find(({ kind }) => /^(Deployment|StatefulSet|DaemonSet|\w+WebhookConfiguration)$/.test(kind));
  const namespace = manifests.findLast(({ kind }) => kind === 'Namespace');
  return Math.max(
    first ? documents.indexOf(first.document) : documents.length,
    namespace ? documents.indexOf(namespace.document) + 1 : 0,
  );
}

/** An object that loses all its annotations loses their key too. */
function withoutEmptyAnnotations({ annotations }: Manifest, fields: Path[]): Path[] {
  const others = fields.filter(([, key]) => key !== 'annotations');
  const removed = fields.length - others.length;
  return removed > 0 && removed === Object.keys(annotations).length ? [['metadata', 'annotations'], ...others] : fields;
}

export function assemble(
  documents: Document[],
  manifests: Manifest[],
  conversion: Conversion,
  ours: Document[],
): Document[] {
  const changes = Map.groupBy(conversion.removals, ([{ document }]) => document);
  const edited = (document: Document): Document[] => {
    const removals = changes.get(document) ?? [];
    const paths = removals.flatMap(([manifest, fields]) =>
      withoutEmptyAnnotations(manifest, fields).map((field) => [...manifest.path, ...field]),
    );
    if (paths.length === 0) return [document];
    if (paths.some((path) => path.length === 0)) return [];
    // Parsed anew, since keeping every document's tree would take far more memory than the text.
    const tree = parseTree(document.body.toString());
    return [{ ...document, body: Buffer.from(removeFrom(tree, paths)) }];
  };
  const place = placeForOurs(documents, manifests);
  return [...documents.slice(0, place).flatMap(edited), ...ours, ...documents.slice(place).flatMap(edited)];
}
