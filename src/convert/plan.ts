// Decides what is removed from the input, and which releases of our chart take its place. No I/O.
import type { Path } from '../lib/yaml/edit.ts';
import { asText } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import { findReplaced } from './cert-manager/dependants.ts';
import { findEmbeddedTargets } from './cert-manager/embedded.ts';
import { withoutFields } from './cert-manager/ignore.ts';
import { findInjections, removalsOf } from './cert-manager/injections.ts';
import { findCertificates, type Leaf } from './cert-manager/issuers.ts';
import { checkCaSecrets, checkSplitCas } from './checks/cas.ts';
import { checkCertificateController } from './checks/controller.ts';
import { checkIdleCa } from './checks/idle-ca.ts';
import { checkIgnoredKeys } from './checks/ignored-keys.ts';
import { checkCertificatesExist } from './checks/no-certificate.ts';
import { checkPinned } from './checks/pinned.ts';
import { warnOfCertManagerRights } from './checks/rights.ts';
import { checkRunTimeIssuers } from './checks/run-time-issuers.ts';
import { withRunTimeTargets } from './checks/run-time-targets.ts';
import { checkSecretOwners } from './checks/secret-owners.ts';
import { Input } from './input.ts';
import { describe, HELM_4_MARK, type Manifest } from './manifests.ts';
import { adviseOfHiddenTargets, withAllTargets } from './named-targets.ts';
import { groupsOf } from './releases/groups.ts';
import { releaseOf } from './releases/join.ts';
import type { ChartRelease, Replacement } from './replacement.ts';
import type { Report } from './report.ts';
import { deriveValues } from './values.ts';

export interface Choices {
  namespace: string | undefined;
  ignoredFields: string[];
  replacedIssuers: string[];
}

export interface Conversion {
  input: Input;
  replacements: Replacement[];
  /** The fields to remove from each object that changes. The empty path is the object itself. */
  removals: Map<Manifest, Path[]>;
}

/** Only Helm 4 runs the hooks that a post-renderer adds. */
function canUseHooks(leaf: Leaf, calls: InjectedCall[], input: Input, report: Report): boolean {
  if (!input.manifests.some(({ annotations }) => HELM_4_MARK in annotations)) return false;
  // The pre hook runs before Helm creates these.
  const secrets = [leaf.spec.secretName, leaf.userCaSecret ?? ''];
  if (secrets.some((name) => input.find('Secret', leaf.namespace, name))) return false;
  const home = input.find('Namespace', '', leaf.namespace);
  if (home) return false;
  // The post hook would wait in vain for a target that is a later hook.
  const late = calls.find(({ target }) =>
    asText((target.holder ?? target).annotations['helm.sh/hook']).includes('post-'),
  );
  if (late)
    report.warn(
      'LateTarget',
      `${describe(late.target)} is created by a post hook, so do not install this chart with --wait.`,
    );
  return !late;
}

export function planConversion(manifests: Manifest[], choices: Choices, report: Report): Conversion {
  const input = new Input(withoutFields(manifests, choices.ignoredFields), choices.namespace);
  const { leaves, idleCas } = findCertificates(input, choices.replacedIssuers, report);
  for (const ca of idleCas) checkIdleCa(ca, input, report);
  const injections = findInjections(input, leaves, report);
  checkCertificatesExist(input, injections, report);
  const embedded = findEmbeddedTargets(input, leaves, report);
  const replaced = findReplaced(input, leaves, idleCas, report).filter(({ addedBy }) => !addedBy);
  checkCertificateController(input, report);
  warnOfCertManagerRights(input, report);

  const allCalls = [...injections.flatMap(({ calls }) => calls), ...embedded.calls];
  const replacements = leaves.map((leaf): Replacement => {
    checkPinned(leaf, input, report);
    checkIgnoredKeys(leaf, choices.ignoredFields, input, report);
    const calls = allCalls.filter((call) => call.leaf === leaf);
    const unnamed = embedded.unnamed.filter((target) => target.leaf === leaf);
    // An operator creates its targets when it likes, and no hook can wait for that.
    const needsWatch = unnamed.length > 0 || calls.some(({ target }) => target.holder);
    const values = { ...deriveValues(leaf, calls, input, report), ...(needsWatch && { watch: { enabled: true } }) };
    const usesHooks = canUseHooks(leaf, calls, input, report) && !needsWatch;
    return { leaf, calls, unnamed, values, setByName: {}, usesHooks };
  });
  const removals = new Map<Manifest, Path[]>([
    ...replaced.map((manifest): [Manifest, Path[]] => [manifest, [[]]]),
    ...injections.map((injection): [Manifest, Path[]] => [injection.target, removalsOf(injection)]),
  ]);
  return { input, replacements, removals };
}

/** The decisions that depend on the user's values. It takes the replacements with those laid over their own. */
export function planReleases(merged: Replacement[], input: Input, report: Report): ChartRelease[] {
  adviseOfHiddenTargets(merged, report);
  const targeted = withAllTargets(merged, report);
  // First, since no flag that the next checks advise helps a chart that needs cert-manager.
  checkRunTimeIssuers(targeted, input, report);
  checkCaSecrets(targeted, input, report);
  const groups = groupsOf(withRunTimeTargets(targeted, input, report), input);
  checkSplitCas(groups, report);
  const releases = groups.map((group) => releaseOf(group, merged.length > 1, input));
  checkSecretOwners(releases);
  return releases;
}
