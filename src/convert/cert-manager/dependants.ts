// What else in the input relies on the Issuers that would be removed.
import { unique } from '../../lib/lists.ts';
import type { Input } from '../input.ts';
import { describe, refusal, valuesIn, WAY_OUT, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import type { Leaf } from './issuers.ts';

interface Use {
  user: Manifest;
  field: string;
}

/** An issuerRef of any resource, an annotation of an Ingress or Gateway, or an attribute of a CSI volume. */
const ISSUER_FIELD = /(issuerRef\.name|cert-manager\.io\/(cluster-)?issuer(-name)?)$/i;

export function findUse(
  users: Manifest[],
  name: string,
  isUse: (field: string, text: string) => boolean,
): Use | undefined {
  for (const user of users) {
    // Walking every object would be slow, and nearly none has the name anywhere.
    if (user.path.length === 0 && !user.document.body.includes(name)) continue;
    for (const [field, text] of valuesIn(user.content))
      if (typeof text === 'string' && text.endsWith(name) && isUse(field, text)) return { user, field };
  }
  return undefined;
}

function findIssuerUse(issuer: Manifest, staying: Manifest[], input: Input): Use | undefined {
  // A Certificate that stays has another issuer, even if the name is the same.
  const inReach = staying
    .filter((each) => !input.certificates.includes(each))
    .filter((each) => issuer.kind === 'ClusterIssuer' || input.mayBeIn(each, input.namespaceOf(issuer)));
  return findUse(inReach, issuer.name, (field, text) => text === issuer.name && ISSUER_FIELD.test(field));
}

/** The Certificates and Issuers to remove. An Issuer that something else uses stays, if it can work alone. */
export function findReplaced(input: Input, leaves: Leaf[], report: Report): Set<Manifest> {
  const idOf = (manifest: Manifest): string =>
    `${manifest.kind}/${manifest.kind === 'ClusterIssuer' ? '' : input.namespaceOf(manifest)}/${manifest.name}`;
  const cas = leaves.flatMap((leaf) => leaf.cas);
  const issuers = unique(leaves.flatMap((leaf) => leaf.issuers));
  const ids = new Set([...[...leaves, ...cas].map(({ manifest }) => manifest), ...issuers].map(idOf));
  const replaced = (): Set<Manifest> =>
    new Set([...input.certificates, ...input.issuers].filter((each) => ids.has(idOf(each))));
  const candidates = replaced();
  const staying = input.manifests.filter((each) => !candidates.has(each));

  for (const issuer of issuers) {
    const use = findIssuerUse(issuer, staying, input);
    if (!use) continue;
    if (leaves.some((leaf) => leaf.issuers.slice(0, leaf.cas.length).includes(issuer)))
      throw refusal(use.user, use.field, `needs ${describe(issuer)}, whose CA ours would replace. ${WAY_OUT}`);
    report.warn(
      'NeedsCertManager',
      `${describe(issuer)} passes through and still needs cert-manager: ${describe(use.user)} uses it.`,
    );
    ids.delete(idOf(issuer));
  }
  for (const other of input.issuers.filter((each) => !candidates.has(each)))
    report.warn(
      'NeedsCertManager',
      `${describe(other)} passes through and still needs cert-manager: no converted Certificate uses it.`,
    );
  return replaced();
}
