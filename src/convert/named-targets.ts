// The targets that the user names, because the converter cannot see them. They add to those that it found: a target
// that fell out of the list would have lost its inject annotation, and get no caBundle.
import { TARGET_KINDS, type TargetKind } from '../cluster/targets/kinds.ts';
import { unique } from '../lib/lists.ts';
import { asList, asMap, dig, type Value, type ValueMap } from '../lib/yaml/value.ts';
import { describe, HELM_4_MARK, type Manifest } from './manifests.ts';
import type { Replacement } from './replacement.ts';
import type { Report } from './report.ts';
import { TARGET_LISTS } from './values.ts';

interface NamedTarget {
  kind: TargetKind;
  name: Value;
}

const isSame = (a: NamedTarget, b: NamedTarget): boolean => a.kind === b.kind && a.name === b.name;

/** `--set list[2]=…` leaves nulls before that item. */
export function targetsIn(values: ValueMap): NamedTarget[] {
  return TARGET_KINDS.flatMap((kind) =>
    asList(dig(values, 'targets', TARGET_LISTS[kind])).flatMap((name) => (name === null ? [] : [{ kind, name }])),
  );
}

export const hasTargets = ({ values }: Replacement): boolean => targetsIn(values).length > 0;

export const LISTS_HINT = `(the lists are ${Object.values(TARGET_LISTS).join(', ')})`;

const foundTargets = ({ calls }: Replacement): NamedTarget[] =>
  calls.map(({ kind, target }) => ({ kind, name: target.name }));

/** With only these targets. A list that is none stays, for the chart to refuse. */
export function withTargets(values: ValueMap, targets: NamedTarget[]): ValueMap {
  const others = Object.entries(asMap(values.targets)).filter(
    ([key, value]) => !(Object.values(TARGET_LISTS).includes(key) && Array.isArray(value)),
  );
  const lists = [...Map.groupBy(targets, ({ kind }) => TARGET_LISTS[kind])].map(([list, items]): [string, Value] => [
    list,
    unique(items.map(({ name }) => name)),
  ]);
  return { ...values, targets: Object.fromEntries([...lists, ...others]) };
}

/** The values to lay the user's over, so that every target in the result is one that the user named. */
export const withoutTargets = (values: ValueMap): ValueMap => withTargets(values, []);

/** The flag that names these targets. `all` are the replacements of the input. */
export function flagFor(
  targets: { kind: TargetKind; name: string }[],
  { leaf }: Replacement,
  all: Replacement[],
): string {
  const settings = [...Map.groupBy(targets, ({ kind }) => kind)].flatMap(([kind, items]) =>
    items.map(({ name }, index) => `targets.${TARGET_LISTS[kind]}[${index}]=${name}`),
  );
  return `--set ${all.length > 1 ? `${leaf.manifest.name}:` : ''}${settings.join(',')}`;
}

/** For a target that was named for every Certificate: those that it is likely to call. */
function likelyOwners(target: NamedTarget, all: Replacement[], report: Report): Replacement[] {
  const found = all.filter((each) => foundTargets(each).some((other) => isSame(other, target)));
  if (found.length > 0) return found;
  const owners =
    [all.filter(({ unnamed }) => unnamed.length > 0), all.filter(({ calls }) => calls.length > 0)].find(
      (candidates) => candidates.length > 0,
    ) ?? all;
  const [first, second] = owners;
  if (!first || !second) return owners;
  const name = typeof target.name === 'string' ? target.name : 'NAME';
  report.refuse(
    'AmbiguousTarget',
    `The target ${name} may call any of ${owners.map(({ leaf }) => describe(leaf.manifest)).join(', ')}. ` +
      `Say which: in place of that flag, give one such as ${flagFor([{ kind: target.kind, name }], first, all)}.`,
  );
  return all;
}

function checkUnnamed(replacement: Replacement, named: NamedTarget[], all: Replacement[], report: Report): void {
  const { leaf } = replacement;
  const isFound = (kind: TargetKind | undefined, name: Value | undefined): boolean =>
    foundTargets(replacement).some((other) => other.kind === kind && other.name === name);
  const unnamed = replacement.unnamed.filter(
    ({ likelyKind, likelyName }) => !isFound(likelyKind ?? 'validating', likelyName),
  );
  const added = named.filter(({ kind, name }) => !isFound(kind, name));
  // The names are only guessed, so the user's count as long as there are enough of each kind.
  const hasEnough = (kind: TargetKind): boolean =>
    added.filter((target) => target.kind === kind).length >= unnamed.filter((each) => each.likelyKind === kind).length;
  if (added.length >= unnamed.length && TARGET_KINDS.every(hasEnough)) return;
  const guesses = unnamed.map(({ likelyKind = 'validating', likelyName = 'NAME' }) => ({
    kind: likelyKind,
    name: likelyName,
  }));
  report.refuse(
    'UnnamedTarget',
    `${unique(unnamed.map(({ place }) => place)).join(' and ')}: an inject annotation asks for the CA of ` +
      `${describe(leaf.manifest)}, for a target that is created later and would get no caBundle. Name each such ` +
      'target, most likely with ' +
      `${flagFor(guesses, replacement, all)} ${LISTS_HINT}.`,
  );
}

/** Takes the replacements with the user's values laid over `withoutTargets` of their own. */
export function withAllTargets(merged: Replacement[], report: Report): Replacement[] {
  const isNamedForAll = (target: NamedTarget): boolean =>
    merged.every(({ values }) => targetsIn(values).some((other) => isSame(other, target)));
  return merged.map((replacement) => {
    const named = targetsIn(replacement.values).filter(
      (target) => !isNamedForAll(target) || likelyOwners(target, merged, report).includes(replacement),
    );
    checkUnnamed(replacement, named, merged, report);
    return { ...replacement, values: withTargets(replacement.values, [...foundTargets(replacement), ...named]) };
  });
}

/** Why Helm would not show this object to a post-renderer. `helm template` prints it all the same. */
function whyHidden({ source, annotations }: Manifest): string | undefined {
  if (/(^|\/)crds\//.test(source) && !source.includes('/templates/'))
    return "Helm shows no post-renderer the chart's crds/ folder";
  if ('helm.sh/hook' in annotations && !(HELM_4_MARK in annotations)) return 'Helm 3 shows no post-renderer a hook';
  return undefined;
}

/** For those who check the output of `helm template` before they install with the post-renderer. */
export function adviseOfHiddenTargets(merged: Replacement[], report: Report): void {
  for (const replacement of merged) {
    const named = targetsIn(replacement.values);
    const byTarget = new Map(replacement.calls.map(({ target, kind }) => [target, { kind, name: target.name }]));
    const hidden = [...byTarget].filter(([target]) => whyHidden(target.holder ?? target));
    if (hidden.every(([, target]) => named.some((other) => isSame(other, target)))) continue;
    const reasons = unique(hidden.map(([target]) => whyHidden(target.holder ?? target)));
    const flag = flagFor(
      hidden.map(([, target]) => target),
      replacement,
      merged,
    );
    report.advise('HiddenFromHelm', `${reasons.join(', and ')}. If convert is to run as a post-renderer, give ${flag}`);
  }
}
