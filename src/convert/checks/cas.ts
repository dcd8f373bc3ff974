// Each release of our chart has a CA of its own, which no pod can read. A CA of the user's has neither limit.
import { dig } from '../../lib/yaml/value.ts';
import { findSecretUse } from '../cert-manager/dependants.ts';
import { authorityOf, type CertificateObject } from '../cert-manager/issuers.ts';
import type { Input } from '../input.ts';
import { describe, refusal, WAY_OUT } from '../manifests.ts';
import type { Replacement } from '../replacement.ts';
import type { Report } from '../report.ts';

const isUnderUsersCa = ({ values }: Replacement): boolean => dig(values, 'issuer', 'type') === 'ca';

/** The flags by which the CA in that Secret signs these, and no other of `all`. */
function flagsFor(secret: string, signed: Replacement[], all: Replacement[]): string {
  if (signed.length === all.length) return `--set issuer.type=ca --set issuer.secretName=${secret}`;
  return signed.map(({ leaf }) => `--set ${leaf.manifest.name}:issuer.type=ca,issuer.secretName=${secret}`).join(' ');
}

function checkCaSecret(ca: CertificateObject, all: Replacement[], input: Input, report: Report): void {
  const { secretName } = ca.spec;
  const signed = all.filter(({ leaf }) => leaf.cas.some(({ manifest }) => manifest === ca.manifest));
  const isSupplied = (each: Replacement): boolean =>
    isUnderUsersCa(each) && dig(each.values, 'issuer', 'secretName') === secretName;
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

/** Takes the replacements with the user's values laid over them. */
export function checkCas(all: Replacement[], input: Input, report: Report): void {
  for (const ca of all.flatMap(({ leaf }) => leaf.cas)) checkCaSecret(ca, all, input, report);
  for (const group of Map.groupBy(all, ({ leaf }) => authorityOf(leaf)).values()) {
    const [first, second] = group;
    if (!first || !second || group.every(isUnderUsersCa)) continue;
    throw refusal(
      second.leaf.manifest,
      'spec.issuerRef',
      `leads to the same CA as that of ${describe(first.leaf.manifest)}. They may verify each other, and we would ` +
        `give each a CA of its own. Put a CA of yours into a Secret, and give ${flagsFor('NAME', group, all)}: it ` +
        'then signs them all.',
    );
  }
}
