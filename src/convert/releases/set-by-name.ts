// `--set CERTIFICATE:KEY=VALUE`, where the key is one that the certificates of a release have in common.
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../lib/errors.ts';
import { asMap, dig, isMap, type Value, type ValueMap } from '../../lib/yaml/value.ts';
import { describe } from '../manifests.ts';
import type { Group, Replacement } from '../replacement.ts';

/** What an item of the chart's `additionalCertificates` has, beside `certificate`. */
export const ITEM_KEYS = {
  secret: ['name', 'extraKeys', 'labels', 'annotations'],
  service: ['name', 'additionalNames'],
  reload: ['restart'],
};

/** Each certificate has these for itself, or the release has those of all. */
const KEYS_OF_ONE = [
  ...Object.entries(ITEM_KEYS).flatMap(([key, inner]) => inner.map((each) => `${key}.${each}`)),
  ...['certificate', 'clusterDomain', 'targets', 'secret.certManagerCertificate'],
];

function pathsIn(values: ValueMap): string[][] {
  return Object.entries(values).flatMap(([key, value]) =>
    isMap(value) ? pathsIn(value).map((path) => [key, ...path]) : [[key]],
  );
}

function runnerPathsOf({ setByName }: Replacement): string[][] {
  return pathsIn(setByName).filter((path) => !KEYS_OF_ONE.some((key) => `${path.join('.')}.`.startsWith(`${key}.`)));
}

const differAt = (path: string[], a: Replacement, b: Replacement): boolean =>
  !isDeepStrictEqual(dig(a.values, ...path), dig(b.values, ...path));

/** A rotation is asked for once, and is no reason to part for good. */
export function asksForOtherRunner(member: Replacement, first: Replacement): boolean {
  return runnerPathsOf(member).some((path) => path[0] !== 'rotation' && differAt(path, member, first));
}

function withValueAt(values: ValueMap, [key = '', ...rest]: string[], value: Value | undefined): ValueMap {
  return { ...values, [key]: rest.length > 0 ? withValueAt(asMap(dig(values, key)), rest, value) : value };
}

function checkAgreed(path: string[], member: Replacement, members: Group): void {
  const other = members.find((each) => dig(each.setByName, ...path) !== undefined && differAt(path, each, member));
  if (!other) return;
  throw new InputError(
    `--set gives ${describe(member.leaf.manifest)} and ${describe(other.leaf.manifest)} different values for ` +
      `${path.join('.')}, but one runner keeps both, since they share a CA. Give it only for ` +
      `${members[0].leaf.manifest.name}.`,
  );
}

/** Lays what was set for any of the members over the values of their release. */
export function withSetByName(runner: ValueMap, members: Group): ValueMap {
  let values = runner;
  for (const member of members)
    for (const path of runnerPathsOf(member)) {
      checkAgreed(path, member, members);
      values = withValueAt(values, path, dig(member.values, ...path));
    }
  return values;
}
