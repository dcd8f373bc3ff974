// A target that asks for the CA of a Certificate which the input lacks. The user may be meant to write it, the chart may
// render it only where it sees cert-manager's API, or the operator may create it.
import { injectorOf } from '../../cluster/targets/injectors.ts';
import { callsOf, hasBundle, isNeverCalled, isShell, targetKindOf, type InjectedCall } from '../cert-manager/calls.ts';
import {
  certificateNamedBy,
  INJECT_KEYS,
  injectRequestOf,
  type CallToLeaf,
  type Injection,
} from '../cert-manager/injections.ts';
import type { Input } from '../input.ts';
import { describe, KEEP_CERT_MANAGER, leaveToCertManager, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import { CREATE_CERTIFICATES, mayWriteTargets, rolesMeantFor, rolesWith } from '../roles.ts';
import { asLabels } from '../selectors.ts';
import { missingSecrets, mounts, serversOf } from '../workloads.ts';

/** Some charts have the annotation whatever their values say, and get their caBundle in another way. */
function mayGetBundle(call: InjectedCall, input: Input): boolean {
  const others = Object.entries(call.target.annotations).filter(([key]) => !INJECT_KEYS.includes(key));
  return (
    hasBundle(call) ||
    call.config.insecureSkipTLSVerify === true ||
    injectorOf(asLabels(Object.fromEntries(others))) !== undefined ||
    mayWriteTargets(call.kind, input)
  );
}

const wayToSupply = ({ host }: InjectedCall): string =>
  `If the chart leaves it to you, write a Certificate for ${host} and its Issuer into a file, and give --add FILE. ` +
  "If the chart renders one only where it sees cert-manager's API, install cert-manager's CRDs alone, or convert the " +
  'output of "helm template --api-versions cert-manager.io/v1" and apply that with kubectl.';

/** Returns whether the user has let that pass. */
function checkOperator(problem: string, input: Input, report: Report): boolean {
  const [role] = rolesWith(CREATE_CERTIFICATES, input);
  if (!role) return false;
  const cause = `${describe(role)} lets the chart's operator create it while it runs, which nothing can convert`;
  report.refuse('CertificateAtRunTime', `${problem}. ${cause}. ${KEEP_CERT_MANAGER}`);
  return true;
}

function checkCall(call: InjectedCall, problem: string, input: Input, report: Report): void {
  const servers = serversOf(call, input);
  const waiting = servers.find((pods) => missingSecrets(pods, input).length > 0);
  if (waiting) {
    const [role] = rolesMeantFor(CREATE_CERTIFICATES, input);
    const need = `${describe(waiting.manifest)} needs Secret ${missingSecrets(waiting, input).join(', ')}`;
    const caveat = role ? ` If its operator creates it, as ${describe(role)} allows, keep cert-manager.` : '';
    report.refuse('NoCertificate', `${problem}, and ${need}. ${wayToSupply(call)}${caveat}`);
    return;
  }
  const isTrusted = servers.length > 0 ? mayGetBundle(call, input) : hasBundle(call);
  // With no server here, another release has the Certificate, and can name this target.
  if (isTrusted || checkOperator(problem, input, report) || servers.length === 0) return;
  report.refuse('NoCertificate', `${problem}, and nothing else would set its caBundle. ${wayToSupply(call)}`);
}

function checkTarget(target: Manifest, input: Input, report: Report): void {
  const request = injectRequestOf(target);
  if (!request || isNeverCalled(target)) return;
  const { key, source } = request;
  const calls = callsOf(target);
  if (!certificateNamedBy(source, input)) {
    const problem = `${describe(target)} asks cert-manager for the CA of ${source}, but the input has no such Certificate`;
    if (isShell(target)) checkOperator(problem, input, report);
    for (const call of calls) checkCall(call, problem, input, report);
  }
  if (calls.length > 0)
    leaveToCertManager(target, `its annotation ${key} names ${source}, which is not converted`, report);
}

/** The user who writes the Certificate must guess its Secret's name, and the pods would wait for ever. */
function checkAddedSecret(call: CallToLeaf, input: Input, report: Report): void {
  const { manifest, spec } = call.leaf;
  if (!manifest.addedBy) return;
  for (const pods of serversOf(call, input)) {
    const missing = missingSecrets(pods, input);
    if (missing.length === 0 || mounts(pods, spec.secretName)) continue;
    report.refuse(
      'NoCertificate',
      `${describe(manifest)} of ${manifest.addedBy} makes Secret ${spec.secretName}, but its server ` +
        `${describe(pods.manifest)} needs Secret ${missing.join(', ')}. Correct spec.secretName.`,
    );
  }
}

export function checkCertificatesExist(input: Input, injections: Injection[], report: Report): void {
  const converted = new Set(injections.map(({ target }) => target));
  const others = input.manifests.filter((each) => targetKindOf(each) && !converted.has(each));
  for (const target of others) checkTarget(target, input, report);
  for (const call of injections.flatMap(({ calls }) => calls)) checkAddedSecret(call, input, report);
}
