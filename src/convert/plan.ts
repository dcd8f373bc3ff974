// Decides what is removed from the input, and which releases of our chart take its place. No I/O.
import { findReplaced } from './cert-manager/dependants.ts';
import { findInjections, removalsOf, type Call } from './cert-manager/injections.ts';
import { authorityOf, findLeaves, type Leaf } from './cert-manager/issuers.ts';
import { Input } from './input.ts';
import { describe, HELM_4_MARK, refusal, type Manifest, type Warn } from './manifests.ts';
import { releaseName } from './names.ts';
import { deriveValues } from './values.ts';
import type { Path } from './yaml/edit.ts';
import { asText, dig, type ValueMap } from './yaml/value.ts';

/** The release of our chart that takes the place of one Certificate. */
export interface Replacement {
  leaf: Leaf;
  name: string;
  values: ValueMap;
  usesHooks: boolean;
}

export interface Conversion {
  replacements: Replacement[];
  /** The fields to remove from each object that changes. The empty path is the object itself. */
  removals: Map<Manifest, Path[]>;
}

/** Only Helm 4 runs the hooks that a post-renderer adds. */
function canUseHooks(leaf: Leaf, calls: Call[], input: Input, warn: Warn): boolean {
  if (!(HELM_4_MARK in leaf.manifest.annotations)) return false;
  // The pre hook runs before Helm creates these.
  const secrets = [leaf.spec.secretName, leaf.userCaSecret ?? ''];
  if (secrets.some((name) => input.find('Secret', leaf.namespace, name))) return false;
  const home = input.find('Namespace', '', leaf.namespace);
  if (home) return false;
  // The post hook would wait in vain for a target that is a later hook.
  const late = calls.find(({ target }) => asText(target.annotations['helm.sh/hook']).includes('post-'));
  if (late) warn(`${describe(late.target)} is created by a post hook, so do not install this chart with --wait.`);
  return !late;
}

export function planConversion(manifests: Manifest[], namespace: string | undefined, warn: Warn): Conversion {
  const input = new Input(manifests, namespace);
  const leaves = findLeaves(input, warn);
  const injections = findInjections(input, leaves, warn);
  const replaced = findReplaced(input, leaves, warn);
  const callsByLeaf = Map.groupBy(
    injections.flatMap(({ calls }) => calls),
    ({ leaf }) => leaf,
  );
  const replacements = leaves.map((leaf) => {
    const calls = callsByLeaf.get(leaf) ?? [];
    const values = deriveValues(leaf, calls, input, warn);
    return { leaf, name: releaseName(leaf), values, usesHooks: canUseHooks(leaf, calls, input, warn) };
  });
  const removals = new Map<Manifest, Path[]>([
    ...[...replaced].map((manifest): [Manifest, Path[]] => [manifest, [[]]]),
    ...injections.map((injection): [Manifest, Path[]] => [injection.target, removalsOf(injection)]),
  ]);
  return { replacements, removals };
}

/**
 * Each release has a CA of its own, so Certificates that shared one could no longer verify each other, unless a CA of
 * the user's signs them all. It takes the releases with the user's values laid over them.
 */
export function checkSharedCas(replacements: Replacement[]): void {
  for (const group of Map.groupBy(replacements, ({ leaf }) => authorityOf(leaf)).values()) {
    const [first, second] = group;
    if (!first || !second || group.every(({ values }) => dig(values, 'issuer', 'type') === 'ca')) continue;
    throw refusal(
      second.leaf.manifest,
      'spec.issuerRef',
      `leads to the same CA as that of ${describe(first.leaf.manifest)}. They may verify each other, and we would ` +
        'give each a CA of its own. Put a CA of yours into a Secret, and give ' +
        '--set issuer.type=ca --set issuer.secretName=NAME: it then signs both.',
    );
  }
}
