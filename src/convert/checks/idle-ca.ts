// A CA that signs nothing in the input is there for Certificates that an operator or a person creates later.
import { asText, dig } from '../../lib/yaml/value.ts';
import { findIssuerUse, findSecretUse } from '../cert-manager/dependants.ts';
import { certificateNamedBy, injectRequestOf } from '../cert-manager/injections.ts';
import type { IdleCa } from '../cert-manager/issuers.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe, KEEP_CERT_MANAGER, refusal } from '../manifests.ts';
import type { Report } from '../report.ts';

/** Returns only if nothing in the input needs the CA, and the user lets it go. */
export function checkIdleCa({ manifest, signers }: IdleCa, input: Input, report: Report): void {
  const others = input.manifests.filter((each) => !isCertManagers(each));
  const beside = others.filter((each) => input.mayBeIn(each, input.namespaceOf(manifest)));
  const target = others.find((each) => certificateNamedBy(injectRequestOf(each)?.source ?? '', input) === manifest);
  const use =
    signers.map((issuer) => findIssuerUse(issuer, input)).find(Boolean) ??
    findSecretUse(beside, asText(dig(manifest.content, 'spec', 'secretName'))) ??
    (target && { user: target, field: 'its inject annotation' });
  const purpose = `${describe(manifest)}, with which ${signers.map(describe).join(' and ')} signs Certificates that are created later`;
  if (use) throw refusal(use.user, use.field, `needs the CA of ${purpose}. ${KEEP_CERT_MANAGER}`);
  report.refuse('IssuerInUse', `Nothing would take the place of ${purpose}. ${KEEP_CERT_MANAGER}`);
}
