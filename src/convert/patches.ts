// The conversion's removals as Kustomize patches, for tools that run no post-renderer of ours.
import { dump } from 'js-yaml';
import type { Path } from '../lib/yaml/edit.ts';
import { asList, dig, type Value, type ValueMap } from '../lib/yaml/value.ts';
import type { Manifest } from './manifests.ts';
import type { Conversion } from './plan.ts';

/** Kustomize reads a target's group and name as regular expressions. */
const literally = (text: string): string => text.replace(/[^\w-]/g, '\\$&');

const toPointer = (path: Path): string =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

function has(value: Value | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined) return value !== undefined;
  return has(typeof step === 'number' ? asList(value)[step] : dig(value, step), rest);
}

function patchFor({ group, version, kind, name }: Manifest, paths: Path[]): Value {
  if (paths.some((path) => path.length === 0))
    return { $patch: 'delete', apiVersion: `${group}/${version}`, kind, metadata: { name } };
  return paths.map((path) => ({ op: 'remove', path: toPointer(path) }));
}

export function patchesFor({ removals }: Conversion): ValueMap {
  const patches = [...removals].flatMap(([manifest, all]) => {
    const { group, kind, name, namespace, content } = manifest;
    // A JSON patch fails on a field that is not there.
    const paths = all.filter((path) => has(content, path));
    if (paths.length === 0) return [];
    const isNamespaced = kind === 'Certificate' || kind === 'Issuer';
    return {
      target: { group, kind, name: literally(name), ...(isNamespaced && namespace && { namespace }) },
      patch: dump(patchFor(manifest, paths), { lineWidth: -1 }),
    };
  });
  return { patches };
}
