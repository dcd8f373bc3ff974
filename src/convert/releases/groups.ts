// Which Certificates one release keeps, and which of them is its first.
import { unique } from '../../lib/lists.ts';
import { asText, dig } from '../../lib/yaml/value.ts';
import { findSecretUse } from '../cert-manager/dependants.ts';
import { authorityOf, isSelfSigned } from '../cert-manager/issuers.ts';
import { isOnlyForClients } from '../cert-manager/spec.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe } from '../manifests.ts';
import { hasTargets, targetsIn } from '../named-targets.ts';
import { isProvided, issuerTypeIn, servicesIn, type Group, type Replacement } from '../replacement.ts';
import { isBehind, usesSecret, workloadsIn } from '../workloads.ts';
import { isProbed, sharesCalledService } from './services.ts';
import { asksForOtherRunner } from './set-by-name.ts';

/**
 * What makes a Certificate the first, the weightiest first. A new first one renames the release's objects, so those
 * come last that a chart's options tend to add and drop.
 */
const MERITS: ((replacement: Replacement) => boolean)[] = [
  ({ values }) => targetsIn(values).some(({ kind }) => kind === 'validating' || kind === 'mutating'),
  hasTargets,
  ({ leaf }) => !`${leaf.manifest.name} ${leaf.spec.secretName}`.includes('metrics'),
  ({ leaf }) => !isOnlyForClients(leaf.spec),
  isProbed,
];

function byMerit(a: Replacement, b: Replacement): number {
  const decisive = MERITS.find((has) => has(a) !== has(b));
  if (decisive) return decisive(a) ? -1 : 1;
  return a.leaf.spec.secretName < b.leaf.spec.secretName ? -1 : 1;
}

/** Each in the order of `members`. */
function groupBy(members: Replacement[], keyOf: (member: Replacement) => unknown): Group[] {
  return [...Map.groupBy(members, keyOf).values()] as Group[];
}

/** Those that use its Secret, or else those behind its Services. Empty if the input has none. */
function workloadsOf({ leaf: { namespace, spec }, values }: Replacement, input: Input): string {
  const all = workloadsIn(input, namespace);
  const users = all.filter((pods) => usesSecret(pods, spec.secretName));
  const services = servicesIn(values).map((name) => input.find('Service', namespace, name));
  const found = users.length > 0 ? users : all.filter((pods) => services.some((service) => isBehind(pods, service)));
  return found.map(({ manifest }) => describe(manifest)).join();
}

/** As the Certificate for metrics is in a new kubebuilder project. */
function isUnused(replacement: Replacement, input: Input): boolean {
  const others = input.manifests.filter((each) => !isCertManagers(each));
  return !hasTargets(replacement) && !findSecretUse(others, replacement.leaf.spec.secretName);
}

/** Takes the self-signed Certificates of one issuer. One that nothing uses goes with the others' only workload. */
function byWorkload(members: Group, input: Input): Group[] {
  const workloads = new Map(members.map((each) => [each, workloadsOf(each, input)]));
  const [only, another] = unique([...workloads.values()].filter(Boolean));
  return groupBy(members, (each) => {
    const own = workloads.get(each);
    if (own) return own;
    return only && !another && isUnused(each, input) ? only : each;
  });
}

/** Nothing needs self-signed Certificates to share a CA, so they do only where that costs nothing. */
function withoutMisfits(members: Group): Group[] {
  const [first] = members;
  return groupBy(members, (each) =>
    asksForOtherRunner(each, first) || sharesCalledService(each, members) ? each : first,
  );
}

const getsOwnCa = ({ leaf, values }: Replacement): boolean => isSelfSigned(leaf) && issuerTypeIn(values) === 'own';

/** The CA that is to sign it. For a self-signed Certificate, its issuer. */
function signerOf(replacement: Replacement): unknown {
  const { leaf, values } = replacement;
  if (values.enabled === false || isProvided(values)) return replacement;
  if (getsOwnCa(replacement)) return leaf.issuers[0] ?? `issuer ${leaf.replacedIssuer ?? ''}`;
  return issuerTypeIn(values) === 'ca' ? `Secret ${asText(dig(values, 'issuer', 'secretName'))}` : authorityOf(leaf);
}

/** Takes the replacements with the user's values and all their targets. */
export function groupsOf(all: Replacement[], input: Input): Group[] {
  return groupBy(all.toSorted(byMerit), ({ values }) => values.namespaceOverride)
    .flatMap((neighbours) => groupBy(neighbours, signerOf))
    .flatMap((group) => (getsOwnCa(group[0]) ? byWorkload(group, input).flatMap(withoutMisfits) : [group]))
    .sort(([a], [b]) => all.indexOf(a) - all.indexOf(b));
}
