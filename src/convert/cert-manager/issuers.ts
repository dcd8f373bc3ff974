// Follows each Certificate's issuerRef, to learn which ones can be converted and which CA each is under.
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { asText, dig, isMap } from '../../lib/yaml/value.ts';
import { objectName } from '../../settings/reader.ts';
import { Fields } from '../fields.ts';
import { CERT_MANAGER_GROUPS, type Input } from '../input.ts';
import { describe, leaveToCertManager, refusal, unsupported, WAY_OUT, type Manifest } from '../manifests.ts';
import type { Report } from '../report.ts';
import { readSpec, type CertificateSpec } from './spec.ts';

export interface CertificateObject {
  manifest: Manifest;
  namespace: string;
  spec: CertificateSpec;
}

/** A Certificate that pods use, as opposed to that of a CA. */
export interface Leaf extends CertificateObject {
  /** From its own issuer up to the root. */
  issuers: Manifest[];
  /** The CA Certificates above it, in the same order. None when it is self-signed, or under the user's CA. */
  cas: CertificateObject[];
  /** The Secret of a CA that no Certificate of the input fills. */
  userCaSecret?: string;
  /** The name that --replace-issuer gives for the issuer at the top. */
  replacedIssuer?: string;
}

/** A CA Certificate that an Issuer signs with, though no Certificate that pods use comes from it. */
export interface IdleCa {
  manifest: Manifest;
  /** The Issuers that sign with it. */
  signers: Manifest[];
  /** From its own issuer up to the root. */
  issuers: Manifest[];
}

interface Chain {
  issuers: Manifest[];
  cas: Manifest[];
  userCaSecret?: string;
  replacedIssuer?: string;
}

const secretOf = ({ content }: Manifest): string => asText(dig(content, 'spec', 'secretName'));
const isCa = ({ content }: Manifest): boolean => dig(content, 'spec', 'isCA') === true;

const issuerNameOf = ({ content }: Manifest): string => asText(dig(content, 'spec', 'issuerRef', 'name'));
const wayToReplace = (name: string): string =>
  `If nothing relies on the CA of that issuer, give --replace-issuer ${name}`;

/** Text says why the Certificate is left to cert-manager. */
function findIssuer(certificate: Manifest, input: Input): Manifest | string {
  const reference = new Fields(certificate, 'spec', certificate.content.spec).part('issuerRef');
  const [name, kind, group] = [reference.required('name'), reference.text('kind') || 'Issuer', reference.text('group')];
  if (group && !CERT_MANAGER_GROUPS.includes(group))
    return `its issuer is ${kind} ${name} of ${group}. ${wayToReplace(name)}`;
  const issuer = input.issuers.findLast(
    (each) =>
      each.kind === kind &&
      each.name === name &&
      (kind === 'ClusterIssuer' || input.mayBeIn(each, input.namespaceOf(certificate))),
  );
  return issuer ?? `its ${kind} ${name} is not in the input. ${wayToReplace(name)}`;
}

/** A ClusterIssuer reads its Secret in cert-manager's own namespace, whichever that is. */
function findCa(issuer: Manifest, secret: string, input: Input): Manifest | undefined {
  return input.certificates.findLast(
    (each) =>
      secretOf(each) === secret && (issuer.kind === 'ClusterIssuer' || input.mayBeIn(each, input.namespaceOf(issuer))),
  );
}

function chainOf(
  certificate: Manifest,
  input: Input,
  replacedIssuers: string[],
  below: Manifest[] = [],
): Chain | string {
  if (below.includes(certificate)) throw refusal(certificate, 'spec.issuerRef', 'leads back to this Certificate.');
  const issuer = findIssuer(certificate, input);
  if (typeof issuer === 'string') {
    const name = issuerNameOf(certificate);
    return replacedIssuers.includes(name) ? { issuers: [], cas: [], replacedIssuer: name } : issuer;
  }
  if (isMap(dig(issuer.content, 'spec', 'selfSigned'))) return { issuers: [issuer], cas: [] };
  if (!isMap(dig(issuer.content, 'spec', 'ca'))) return `${describe(issuer)} is neither selfSigned nor ca`;

  const secret = new Fields(issuer, 'spec', issuer.content.spec).part('ca').required('secretName', objectName);
  const ca = findCa(issuer, secret, input);
  if (!ca) return { issuers: [issuer], cas: [], userCaSecret: secret };
  const above = chainOf(ca, input, replacedIssuers, [...below, certificate]);
  if (typeof above === 'string') return `its CA is ${describe(ca)}, and ${above}`;
  return { ...above, issuers: [issuer, ...above.issuers], cas: [ca, ...above.cas] };
}

function checkChain({ issuers, cas, userCaSecret }: Chain): void {
  for (const issuer of issuers) {
    const spec = new Fields(issuer, 'spec', issuer.content.spec);
    spec.part('selfSigned');
    spec.part('ca').any('secretName');
    spec.refuseTheRest();
  }
  const [first] = cas;
  const notCa = cas.find((ca) => !isCa(ca));
  if (notCa) throw refusal(notCa, 'spec.isCA', 'is not true, although an Issuer signs with it.');
  if (userCaSecret && first)
    throw refusal(first, 'spec.isCA', `cannot be honoured: we make no intermediate under a CA of yours. ${WAY_OUT}`);
  if (userCaSecret && issuers[0]?.kind === 'ClusterIssuer') {
    const why = "is in cert-manager's namespace, which our Jobs cannot read. Use an Issuer beside the Certificate.";
    throw refusal(issuers[0], 'spec.ca.secretName', why);
  }
}

/** Of an object that the input holds twice, the last counts. */
function withoutRepeats(certificates: Manifest[], input: Input): Manifest[] {
  return [...new Map(certificates.map((each) => [`${input.namespaceOf(each)}/${each.name}`, each])).values()];
}

function checkSecrets(certificates: CertificateObject[], input: Input): void {
  const all = withoutRepeats(input.certificates, input);
  for (const { manifest, namespace, spec } of certificates) {
    const other = all.find(
      (each) => each !== manifest && secretOf(each) === spec.secretName && input.namespaceOf(each) === namespace,
    );
    if (other) throw refusal(manifest, 'spec.secretName', `is also that of ${describe(other)}. Give each its own.`);
  }
}

function checkReplacedIssuer(name: string, input: Input, report: Report): void {
  const lacking = input.certificates.filter((each) => typeof findIssuer(each, input) === 'string');
  if (lacking.some((each) => issuerNameOf(each) === name)) return;
  const problem = `--replace-issuer ${name} is not the issuer of any Certificate that lacks its issuer in the input.`;
  const others = unique(lacking.map(issuerNameOf));
  if (others.length > 0) throw new InputError(`${problem} Give one of ${others.join(', ')}.`);
  report.warn('UnusedFlag', problem);
}

function issuersSigningWith(ca: Manifest, input: Input): Manifest[] {
  return input.issuers.filter(
    (issuer) => findCa(issuer, asText(dig(issuer.content, 'spec', 'ca', 'secretName')), input) === ca,
  );
}

export function findCertificates(
  input: Input,
  replacedIssuers: string[],
  report: Report,
): { leaves: Leaf[]; idleCas: IdleCa[] } {
  for (const name of replacedIssuers) checkReplacedIssuer(name, input, report);
  const chains = new Map<Manifest, Chain>();
  for (const certificate of withoutRepeats(input.certificates, input)) {
    const chain = chainOf(certificate, input, replacedIssuers);
    if (typeof chain !== 'string') chains.set(certificate, chain);
    else leaveToCertManager(certificate, chain, report);
  }
  const inUse = new Set([...chains].flatMap(([certificate, { cas }]) => (isCa(certificate) ? [] : cas)));
  const read = (manifest: Manifest): CertificateObject => ({
    manifest,
    namespace: input.homeOf(manifest),
    spec: readSpec(manifest),
  });
  const idleCas = [...chains]
    .filter(([manifest]) => isCa(manifest) && !inUse.has(manifest))
    .map(([manifest, { issuers }]) => ({ manifest, issuers, signers: issuersSigningWith(manifest, input) }))
    .filter(({ signers }) => signers.length > 0);
  const leaves = [...chains].flatMap(([certificate, chain]): Leaf[] => {
    if (inUse.has(certificate) || idleCas.some(({ manifest }) => manifest === certificate)) return [];
    if (isCa(certificate))
      throw unsupported(certificate, 'spec.isCA', 'it signs no Certificate of the input, and no pod gets a CA key');
    checkChain(chain);
    if (!objectName.test(certificate.name))
      throw refusal(certificate, 'metadata.name', `is not valid: give ${objectName.expected}.`);
    return [{ ...chain, ...read(certificate), cas: chain.cas.map(read) }];
  });
  checkSecrets(leaves, input);
  return { leaves, idleCas };
}

export const isSelfSigned = ({ cas, userCaSecret }: Leaf): boolean => cas.length === 0 && !userCaSecret;

/** Leaves with the same answer can verify each other. */
export function authorityOf({ manifest, namespace, cas, userCaSecret }: Leaf): Manifest | string {
  return userCaSecret ? `${namespace}/${userCaSecret}` : (cas.at(-1)?.manifest ?? manifest);
}
