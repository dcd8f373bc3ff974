// Those who do not own a chart cannot take a field out of it, so --ignore does.
import { dig, isMap, type ValueMap } from '../../lib/yaml/value.ts';
import { isCertManagers } from '../input.ts';
import type { Manifest } from '../manifests.ts';

function without(values: ValueMap, [key = '', ...rest]: string[]): ValueMap {
  const inner = dig(values, key);
  if (rest.length > 0) return isMap(inner) ? { ...values, [key]: without(inner, rest) } : values;
  return Object.fromEntries(Object.entries(values).filter(([each]) => each !== key));
}

/** Only what is read changes: an object that passes through keeps its text. */
export function withoutFields(manifests: Manifest[], fields: string[]): Manifest[] {
  const caSecrets = new Set(manifests.map(({ content }) => dig(content, 'spec', 'ca', 'secretName')));
  return manifests.map((manifest) => {
    if (!isCertManagers(manifest)) return manifest;
    // A Certificate that an Issuer signs with stays a CA.
    const signs = caSecrets.has(dig(manifest.content, 'spec', 'secretName'));
    const paths = fields.filter((field) => !(signs && field === 'spec.isCA')).map((field) => field.split('.'));
    return { ...manifest, content: paths.reduce(without, manifest.content) };
  });
}
