// An operator may create its own targets, and ask cert-manager for their caBundle. Nothing in the input names those.
import { TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import { asMap, asText, dig } from '../../lib/yaml/value.ts';
import { findSecretUse } from '../cert-manager/dependants.ts';
import type { Leaf } from '../cert-manager/issuers.ts';
import { isOnlyForClients } from '../cert-manager/spec.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe, type Manifest } from '../manifests.ts';
import { flagFor, hasTargets, LISTS_HINT } from '../named-targets.ts';
import type { Replacement } from '../replacement.ts';
import type { Report } from '../report.ts';
import { rightOnTargets, rolesMeantFor, rolesWith } from '../roles.ts';
import { mounts, podsIn } from '../workloads.ts';

const HOW_TO_FIND =
  "The operator's manual or source has their names. Where it runs, this lists them: kubectl get " +
  "validatingwebhookconfigurations,mutatingwebhookconfigurations -o 'custom-columns=KIND:.kind,NAME:.metadata.name," +
  "SERVICE:.webhooks[*].clientConfig.service.name'";

/** The API server calls a Service only as NAME.NAMESPACE.svc. */
function callableServices({ spec }: Leaf): string[] {
  if (isOnlyForClients(spec)) return [];
  return spec.dnsNames.flatMap((name) => /^([^.]+)\.[^.]+\.svc$/.exec(name)?.[1] ?? []);
}

/** An operator that reads the CA's own Secret writes the caBundle itself. */
function readsCa({ leaf, values }: Replacement, input: Input): boolean {
  const secret = asText(dig(values, 'issuer', 'secretName'));
  const users = input.manifests.filter((each) => !isCertManagers(each) && input.mayBeIn(each, leaf.namespace));
  return secret !== '' && findSecretUse(users, secret) !== undefined;
}

/** The role by which an operator would create targets for this Certificate, if the input points to that. */
function creatorFor(replacement: Replacement, isOtherWebhookKnown: boolean, input: Input): Manifest | undefined {
  const { leaf, calls, unnamed } = replacement;
  const services = callableServices(leaf);
  if (calls.length + unnamed.length > 0 || services.length === 0 || readsCa(replacement, input)) return undefined;
  const isServedHere =
    services.some((name) => input.find('Service', leaf.namespace, name)) ||
    podsIn(input, leaf.namespace).some((pods) => mounts(pods, leaf.spec.secretName));
  if (!isServedHere) return rolesWith(rightOnTargets([...TARGET_KINDS], ['create']), input)[0];
  // It may be for metrics or a web page. Many operators install CRDs, or may do anything, so those rights say nothing.
  const right = rightOnTargets(['validating', 'mutating', 'apiService'], ['create']);
  return isOtherWebhookKnown ? undefined : rolesMeantFor(right, input)[0];
}

function askForNames(lacking: Replacement[], role: Manifest, all: Replacement[], report: Report): void {
  const certificates = lacking.map(
    ({ leaf }) => `${describe(leaf.manifest)} (Service ${callableServices(leaf).join(', ')})`,
  );
  const flags = lacking.map((each) => flagFor([{ kind: 'mutating', name: 'NAME' }], each, all));
  report.refuse(
    'UnnamedTarget',
    `No target in the input calls ${certificates.join(' or ')}, and ${describe(role)} lets the chart's operator ` +
      `create targets, which would get no caBundle. Name each, as in ${flags.join(' ')} ${LISTS_HINT}. ${HOW_TO_FIND}. ` +
      'An operator that writes the caBundle itself needs none named.',
  );
}

/** An operator creates its targets when it likes, and no hook can wait for that. */
function watching(replacement: Replacement): Replacement {
  const { values } = replacement;
  return { ...replacement, usesHooks: false, values: { ...values, watch: { enabled: true, ...asMap(values.watch) } } };
}

/** Takes the replacements with all their targets. Those that the user has named for an operator get `watch`. */
export function withRunTimeTargets(all: Replacement[], input: Input, report: Report): Replacement[] {
  const creators = all.map((each) =>
    creatorFor(
      each,
      all.some((other) => other !== each && hasTargets(other)),
      input,
    ),
  );
  const lacking = all.filter((each, index) => creators[index] && !hasTargets(each));
  const role = creators.find(Boolean);
  if (role && lacking.length > 0) askForNames(lacking, role, all, report);
  else if (!all.some(hasTargets))
    report.warn(
      'NoTarget',
      "No target asks for the CA of a converted Certificate. If a CRD in the chart's crds/ folder, or an object of " +
        'another release or of an operator, calls the webhook, name it, as in --set targets.crds[0]=NAME.',
    );
  return all.map((each, index) => (creators[index] && hasTargets(each) ? watching(each) : each));
}
