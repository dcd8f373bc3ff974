// Our CA signs only in its own namespace, and no pod can read it. A CA of the user's has neither limit.
import { dig } from '../../lib/yaml/value.ts';
import { findSecretUse } from '../cert-manager/dependants.ts';
import { authorityOf, type CertificateObject } from '../cert-manager/issuers.ts';
import type { Input } from '../input.ts';
import { describe, refusal, WAY_OUT } from '../manifests.ts';
import { issuerTypeIn, type Group, type Replacement } from '../replacement.ts';
import type { Report } from '../report.ts';

interface Split {
  first: Replacement;
  apart: Replacement;
  members: Replacement[];
}

/** The flags by which the CA in that Secret signs these, and no other of `all`. */
function flagsFor(secret: string, signed: Replacement[], all: Replacement[]): string {
  if (signed.length === all.length) return `--set issuer.type=ca --set issuer.secretName=${secret}`;
  return signed.map(({ leaf }) => `--set ${leaf.manifest.name}:issuer.type=ca,issuer.secretName=${secret}`).join(' ');
}

function checkCaSecret(ca: CertificateObject, all: Replacement[], input: Input, report: Report): void {
  const { secretName } = ca.spec;
  const signed = all.filter(({ leaf }) => leaf.cas.some(({ manifest }) => manifest === ca.manifest));
  const isSupplied = (each: Replacement): boolean =>
    issuerTypeIn(each.values) === 'ca' && dig(each.values, 'issuer', 'secretName') === secretName;
  if (signed.every(isSupplied)) return;
  const removed = new Set(
    all.flatMap(({ leaf }) => [...leaf.issuers, leaf.manifest, ...leaf.cas.map(({ manifest }) => manifest)]),
  );
  const staying = input.manifests.filter((each) => !removed.has(each));
  const use = findSecretUse(
    staying.filter((each) => input.mayBeIn(each, ca.namespace)),
    secretName,
  );
  if (!use) return;
  const canBeSupplied = signed.every(({ leaf }) => leaf.namespace === ca.namespace);
  report.refuse(
    'CaSecretInUse',
    `${describe(use.user)}: ${use.field} needs Secret ${secretName} of ${describe(ca.manifest)}, which would no ` +
      'longer be made: our CA is private. ' +
      (canBeSupplied ? `Put a CA of yours into that Secret, and give ${flagsFor(secretName, signed, all)}.` : WAY_OUT),
  );
}

/** Of each set of Certificates with one key, two that different releases keep. */
function splitSets(groups: Group[], keyOf: (member: Replacement) => unknown): Split[] {
  return [...Map.groupBy(groups.flat(), keyOf)].flatMap(([key, members]) => {
    const [first] = members;
    const together = groups.find((group) => first && group.includes(first));
    const apart = members.find((each) => !together?.includes(each));
    return key && first && apart ? [{ first, apart, members }] : [];
  });
}

function checkSharedCa({ first, apart, members }: Split, all: Replacement[]): void {
  if (members.every(({ values }) => issuerTypeIn(values) !== 'own')) return;
  const isElsewhere = first.values.namespaceOverride !== apart.values.namespaceOverride;
  const way = isElsewhere
    ? 'our CA signs in only one namespace. Put a CA of yours into a Secret in each'
    : '--set gives them different issuers. Set issuer and enabled alike for both. Or put a CA of yours into a Secret';
  throw refusal(
    apart.leaf.manifest,
    'spec.issuerRef',
    `leads to the same CA as that of ${describe(first.leaf.manifest)}. They may verify each other, but ${way}, and ` +
      `give ${flagsFor('NAME', members, all)}: it then signs them all.`,
  );
}

/** Takes the replacements with the user's values laid over them. */
export function checkCaSecrets(all: Replacement[], input: Input, report: Report): void {
  for (const ca of all.flatMap(({ leaf }) => leaf.cas)) checkCaSecret(ca, all, input, report);
}

/** For Certificates that had one CA, and that different releases would keep. */
export function checkSplitCas(groups: Group[], report: Report): void {
  for (const split of splitSets(groups, ({ leaf }) => authorityOf(leaf))) checkSharedCa(split, groups.flat());
  for (const { first, apart } of splitSets(groups, ({ leaf }) => leaf.replacedIssuer))
    report.warn(
      'CertificateDiffers',
      `${describe(first.leaf.manifest)} and ${describe(apart.leaf.manifest)} shared the issuer ` +
        `${first.leaf.replacedIssuer ?? ''}. Now neither can verify the other.`,
    );
}
