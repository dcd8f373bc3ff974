// What else in the input relies on the Issuers and Secrets that would be gone.
import { unique } from '../../lib/lists.ts';
import { asText, dig, type Value } from '../../lib/yaml/value.ts';
import type { Input } from '../input.ts';
import { describe, leaveToCertManager, refusal, valuesIn, WAY_OUT, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import type { IdleCa, Leaf } from './issuers.ts';

interface Use {
  user: Manifest;
  field: string;
}

/** A field of any resource such as issuerRef.name, an annotation of an Ingress, or an attribute of a CSI volume. */
const ISSUER_FIELD = /(issuer(Ref)?([.-]?name)?|cert-?manager\.name)$/i;
/** Such as secret.secretName, secretKeyRef.name, secretReference.name or caSecret. */
const SECRET_FIELD = /secret(s|KeyRef|Refs?|Reference)?(\[\d+\])?(\.?name)?$/i;
/** A server may be told a Secret's name, and read it from the API. */
const SETTING_FIELD = /(\.(args|command)\[\d+\]|\.env\[\d+\]\.value)$/;

export function findUse(
  users: Manifest[],
  name: string,
  isUse: (field: string, value: Value | undefined) => boolean,
): Use | undefined {
  for (const user of users) {
    // Walking every object would be slow, and nearly none has the name anywhere.
    if (user.path.length === 0 && !user.document.body.includes(name)) continue;
    for (const [field, value] of valuesIn(user.content)) if (isUse(field, value)) return { user, field };
  }
  return undefined;
}

export function findSecretUse(users: Manifest[], secret: string): Use | undefined {
  return findUse(
    users,
    secret,
    (field, value) =>
      (value === secret && SECRET_FIELD.test(field)) ||
      (SETTING_FIELD.test(field) && asText(value).split(/[=/ ]/).at(-1) === secret),
  );
}

export function findIssuerUse(issuer: Manifest, input: Input): Use | undefined {
  const { kind, name } = issuer;
  // A Certificate that stays has another issuer, even if the name is the same.
  const inReach = input.manifests
    .filter((each) => !input.certificates.includes(each) && !input.issuers.includes(each))
    .filter((each) => kind === 'ClusterIssuer' || input.mayBeIn(each, input.namespaceOf(issuer)));
  return findUse(
    inReach,
    name,
    (field, value) =>
      (value === name && ISSUER_FIELD.test(field)) || (dig(value, 'kind') === kind && dig(value, 'name') === name),
  );
}

/** The Certificates and Issuers to remove. An Issuer that something else uses stays, if it can work alone. */
export function findReplaced(input: Input, leaves: Leaf[], idleCas: IdleCa[], report: Report): Manifest[] {
  const idOf = (manifest: Manifest): string =>
    `${manifest.kind}/${manifest.kind === 'ClusterIssuer' ? '' : input.namespaceOf(manifest)}/${manifest.name}`;
  const certificates = [...leaves, ...leaves.flatMap(({ cas }) => cas), ...idleCas].map(({ manifest }) => manifest);
  const issuers = unique([...leaves, ...idleCas].flatMap((each) => each.issuers));
  const ids = new Set([...certificates, ...issuers, ...idleCas.flatMap(({ signers }) => signers)].map(idOf));
  const unused = input.issuers.filter((each) => !ids.has(idOf(each)));

  for (const issuer of issuers) {
    const use = findIssuerUse(issuer, input);
    if (!use) continue;
    if (leaves.some((leaf) => leaf.issuers.slice(0, leaf.cas.length).includes(issuer)))
      throw refusal(use.user, use.field, `needs ${describe(issuer)}, whose CA ours would replace. ${WAY_OUT}`);
    leaveToCertManager(issuer, `${describe(use.user)} uses it`, report);
    ids.delete(idOf(issuer));
  }
  for (const issuer of unused) leaveToCertManager(issuer, 'no converted Certificate uses it', report);
  return [...input.certificates, ...input.issuers].filter((each) => ids.has(idOf(each)));
}
