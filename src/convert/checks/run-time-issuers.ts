// An operator may sign Certificates of its own with an Issuer that would be removed. The right to create them is no
// proof, since it is often for a feature that is off. So this takes the right and one more sign.
import { unique } from '../../lib/lists.ts';
import { asList, asText, dig, type Value } from '../../lib/yaml/value.ts';
import { findUse } from '../cert-manager/dependants.ts';
import { isOnlyForClients } from '../cert-manager/spec.ts';
import { isCertManagers, type Input } from '../input.ts';
import { describe, KEEP_CERT_MANAGER, type Manifest } from '../manifests.ts';
import { hasTargets } from '../named-targets.ts';
import type { Replacement } from '../replacement.ts';
import type { Report } from '../report.ts';
import { CREATE_CERTIFICATES, rolesWith } from '../roles.ts';

/** Each flag with its value, a variable, or a ConfigMap's file. */
function settingsAt(field: string, value: Value | undefined): string[] {
  if (/\.(args|command)$/.test(field)) return asList(value).map(asText).join(' ').split(' --');
  if (/\.env\[\d+\]$/.test(field)) return [`${asText(dig(value, 'name'))}=${asText(dig(value, 'value'))}`];
  return field.startsWith('data.') ? [`${field}=${asText(value)}`] : [];
}

/** As in `--issuer=NAME`, a variable ISSUER_NAME, or a ConfigMap's `issuerRef:` with the name a few lines below. */
function signInSettings({ name }: Manifest, input: Input): string | undefined {
  const mention = new RegExp(`issuer[^]{0,80}?[\\s"'=/]${RegExp.escape(name)}(?![\\w.-])`, 'i');
  const users = input.manifests.filter((each) => !isCertManagers(each));
  const use = findUse(users, name, (field, value) => settingsAt(field, value).some((each) => mention.test(each)));
  return use && `${describe(use.user)} names that issuer in ${use.field}`;
}

const canServe = ({ leaf: { spec } }: Replacement): boolean => spec.dnsNames.length > 0 && !isOnlyForClients(spec);

/** A CA that is not there for a webhook lets two sides trust each other, and the input may hold only one of them. */
function signInCertificates(issuer: Manifest, signed: Replacement[]): string | undefined {
  if (!dig(issuer.content, 'spec', 'ca')) return undefined;
  const withoutTarget = signed.filter((each) => !hasTargets(each));
  const [first] = withoutTarget;
  const isPaired = signed.length > 1 && withoutTarget.some(canServe);
  if (!first || isPaired) return undefined;
  return `${describe(first.leaf.manifest)} is for no webhook, and its peers have no Certificate in the input`;
}

/** Takes the replacements with all their targets. */
export function checkRunTimeIssuers(all: Replacement[], input: Input, report: Report): void {
  const [role] = rolesWith(CREATE_CERTIFICATES, input);
  if (!role) return;
  for (const issuer of unique(all.flatMap(({ leaf }) => leaf.issuers))) {
    const signed = all.filter(({ leaf }) => leaf.issuers[0] === issuer);
    const sign = signInSettings(issuer, input) ?? signInCertificates(issuer, signed);
    if (!sign) continue;
    report.refuse(
      'IssuerInUse',
      `${describe(issuer)} would be removed, but the chart's operator seems to sign with it while it runs: ` +
        `${describe(role)} lets it create Certificates, and ${sign}. ${KEEP_CERT_MANAGER}`,
    );
  }
}
