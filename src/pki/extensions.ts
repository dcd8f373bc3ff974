// A certificate's extensions, as Go's parser reads and refuses them.
import { isIP } from 'node:net';
import { isDomain, parseMailbox, readName, uriHost, type AltName } from './alt-names.ts';
import { Der, DerError, TAG } from './der.ts';

/** A field is absent when its extension is. */
export interface Extensions {
  altNames?: readonly AltName[];
  basicConstraints?: { isCa: boolean; pathLength?: number };
  /** The numbers of the bits that are set, as in RFC 5280. */
  keyUsages?: readonly number[];
  /** OIDs. */
  extendedUsages?: readonly string[];
  nameConstraints?: { permitted: readonly AltName[]; excluded: readonly AltName[] };
  keyId?: string;
  issuerKeyId?: string;
  policies?: readonly string[];
  policyMappings?: readonly { from: string; to: string }[];
  requireExplicitPolicy?: number;
  inhibitPolicyMapping?: number;
  inhibitAnyPolicy?: number;
  /** The OID of a critical extension that Go does not understand. */
  unhandledExtension?: string;
}

/** `isUnhandled` marks an extension that was understood only in part, or not at all. */
type Reading = Extensions & { isUnhandled?: boolean };

const URI_FIELD = TAG.field + 6;
const ANY_SIZE = 0n;

function isWellFormed({ type, value }: AltName): boolean {
  if (type === 'ip') return value.length === 8 || value.length === 32;
  return type !== 'uri' || isDomain(uriHost(value) ?? '.');
}

function readAltNames(der: Der): Reading {
  const altNames = der
    .enter()
    .each(readName)
    .filter((name) => name !== undefined);
  der.expect(altNames.every(isWellFormed));
  return { altNames, isUnhandled: altNames.length === 0 };
}

function isConstraint({ type, value }: AltName): boolean {
  if (type === 'ip') return [16, 64].includes(value.length) && /^f*[8ce]?0*$/.test(value.slice(value.length / 2));
  if (type === 'email' && value.includes('@')) return parseMailbox(value) !== undefined;
  return value !== '.' && isDomain(value.replace(/^\./, '')) && !(type === 'uri' && isIP(value));
}

function readNameConstraints(der: Der): Reading {
  const lists = der.enter();
  const [permitted = [], excluded = []] = [0, 1].map((field) =>
    lists.optional(TAG.nestedField + field)?.each((list) => readName(list.enter())),
  );
  const all = [...permitted, ...excluded];
  der.expect(der.nextTag === undefined && lists.nextTag === undefined && all.length > 0);
  der.expect(all.every((name) => !name || isConstraint(name)));
  const known = (names: typeof all): AltName[] => names.filter((name) => name !== undefined);
  return {
    nameConstraints: { permitted: known(permitted), excluded: known(excluded) },
    isUnhandled: all.includes(undefined),
  };
}

function readBasicConstraints(der: Der): Reading {
  const fields = der.enter();
  const isCa = fields.flag();
  const pathLength = fields.nextTag === TAG.integer ? fields.count() : undefined;
  der.expect((pathLength ?? 0) >= 0);
  return { basicConstraints: { isCa, pathLength } };
}

function readKeyUsages(der: Der): Reading {
  const bits = der.bits().bytes;
  return { keyUsages: [0, 1, 2, 3, 4, 5, 6, 7, 8].filter((bit) => (bits[bit >> 3] ?? 0) & (0x80 >> (bit & 7))) };
}

function readPolicies(der: Der): Reading {
  const policies = der.enter().each((list) => list.enter().oid(ANY_SIZE));
  der.expect(new Set(policies).size === policies.length);
  return { policies };
}

function readPolicyMappings(der: Der): Reading {
  const pairs = der.enter().each((list) => list.enter());
  return { policyMappings: pairs.map((pair) => ({ from: pair.oid(ANY_SIZE), to: pair.oid(ANY_SIZE) })) };
}

function readPolicyConstraints(der: Der): Reading {
  const fields = der.enter();
  const [requireExplicitPolicy, inhibitPolicyMapping] = [TAG.field, TAG.field + 1].map((tag) =>
    fields.nextTag === tag ? fields.count(tag) : undefined,
  );
  return { requireExplicitPolicy, inhibitPolicyMapping };
}

function checkDistributionPoints(der: Der): Reading {
  for (const point of der.enter().each((list) => list.enter())) {
    const names = point.optional(TAG.nestedField)?.enter(TAG.nestedField);
    while (names?.nextTag === URI_FIELD) names.read();
  }
  return {};
}

function checkAuthorityAccess(der: Der): Reading {
  for (const access of der.enter().each((list) => list.enter())) {
    access.oid();
    access.optional(URI_FIELD);
  }
  return {};
}

const KNOWN: Record<string, { name: string; read: (der: Der) => Reading; isNeverCritical?: true }> = {
  '2.5.29.14': {
    name: 'subject key identifier',
    read: (der) => ({ keyId: der.read(TAG.octets).toString('hex') }),
    isNeverCritical: true,
  },
  '2.5.29.15': { name: 'key usage', read: readKeyUsages },
  '2.5.29.17': { name: 'subject alternative name', read: readAltNames },
  '2.5.29.19': { name: 'basic constraints', read: readBasicConstraints },
  '2.5.29.30': { name: 'name constraints', read: readNameConstraints },
  '2.5.29.31': { name: 'CRL distribution points', read: checkDistributionPoints },
  '2.5.29.32': { name: 'certificate policies', read: readPolicies },
  '2.5.29.33': { name: 'policy mappings', read: readPolicyMappings },
  '2.5.29.35': {
    name: 'authority key identifier',
    read: (der) => ({ issuerKeyId: der.enter().optional(TAG.field)?.bytes.toString('hex') }),
    isNeverCritical: true,
  },
  '2.5.29.36': { name: 'policy constraints', read: readPolicyConstraints },
  '2.5.29.37': {
    name: 'extended key usage',
    read: (der) => ({ extendedUsages: der.enter().each((list) => list.oid()) }),
  },
  '2.5.29.54': { name: 'inhibit any policy', read: (der) => ({ inhibitAnyPolicy: der.count() }) },
  '1.3.6.1.5.5.7.1.1': { name: 'authority info access', read: checkAuthorityAccess, isNeverCritical: true },
};

export function readExtensions(list: Der): Extensions {
  const extensions: Extensions = {};
  const seen = new Set<string>();
  while (list.nextTag !== undefined) {
    const fields = list.enter();
    const [oid, isCritical, value] = [fields.oid(), fields.flag(), fields.read(TAG.octets)];
    if (seen.has(oid)) throw new DerError(`duplicate extension ${oid}`);
    seen.add(oid);
    const known = KNOWN[oid];
    if (isCritical && known?.isNeverCritical) throw new DerError(`${known.name} incorrectly marked critical`);
    const { isUnhandled, ...found }: Reading = known?.read(new Der(value, known.name)) ?? { isUnhandled: true };
    Object.assign(extensions, found);
    if (isCritical && isUnhandled) extensions.unhandledExtension = oid;
  }
  return extensions;
}
