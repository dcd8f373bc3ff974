import type { Certificate, KeyPair } from '../../pki/certificate.ts';
import type { IssuerChoice, SecretKeys, TargetRef } from '../../settings/settings.ts';

export interface TrustedCa {
  certificate: Certificate;
  /** Since when every target that could be read has held it. */
  publishedAt?: number;
  /** Some target could not be read then, and may still lack it. */
  partlyPublished?: boolean;
  /** When the last serving certificate that we saw under it ends. */
  signedUntil?: number;
  /** Only additional certificates are under it. */
  signsOnlyAdditional?: boolean;
  /** When every serving Secret was first seen under another CA. */
  retiredAt?: number;
  dropAfter?: number;
  /** Someone asked for it to be replaced. */
  replace?: 'requested' | 'leaked';
}

/** A CA in some caBundle that nothing was seen to need. It is never copied, and is retired where it is. */
export interface UnknownCa {
  fingerprint: string;
  foundAt: number;
  dropAfter: number;
  /** When a certificate that it signed just before it was found would end. */
  signedUntil: number;
  leaked?: boolean;
}

/** Remembered so that a copy left in some caBundle is removed, and not taken for a new find. */
export interface DroppedCa {
  fingerprint: string;
  leaked?: boolean;
}

/** What the CA Secret holds. */
export interface CaRecord {
  issuer: IssuerChoice['type'];
  issuerSecret?: string;
  issuerChangedAt?: number;
  /** The CAs whose keys we hold: the newest, then the one that signs until the newest may. */
  ownCas: KeyPair[];
  trusted: TrustedCa[];
  unknownCas: UnknownCa[];
  dropped: DroppedCa[];
  /** Digests of the CA rotation tokens that were acted on, so that a rollback does not rotate again. */
  tokens: string[];
  /** Every target in use, so that a run that is told of fewer cannot leave one behind. */
  targets: TargetRef[];
  /** The hosts of the release's URLs. A record that was made without this field goes on without it. */
  urlHosts?: string[];
  /** There were targets, and the last of them has been forgotten. */
  hadTargets?: boolean;
  /** The parameter of the fill policy. Its name outlasts the policy, so that clean-up can find it. */
  bundleSecret?: { name: string; inUse: boolean };
  /** Whose record this is, by the first certificate. A record that was made without this field goes on without it. */
  keeper?: { secret: string; service: string };
  /** The Secrets of the additional certificates, so that a run that is told of fewer changes no CA under them. */
  additional?: { secrets: string[]; changedAt: number };
  /** The first certificate's key names beyond the usual three, so that a deleted serving Secret comes back as the pods expect it. */
  secretKeys: SecretKeys;
}

export function issuerFields(issuer: IssuerChoice): Pick<CaRecord, 'issuer' | 'issuerSecret'> {
  return { issuer: issuer.type, issuerSecret: issuer.secret };
}

export function hasIssuer(record: CaRecord, issuer: IssuerChoice): boolean {
  return record.issuer === issuer.type && record.issuerSecret === issuer.secret;
}

export function emptyRecord(issuer: IssuerChoice): CaRecord {
  const secretKeys = { certificate: [], privateKey: [], ca: [] };
  return {
    ...issuerFields(issuer),
    ownCas: [],
    trusted: [],
    unknownCas: [],
    dropped: [],
    tokens: [],
    targets: [],
    urlHosts: [],
    secretKeys,
  };
}

export function withNewCa(record: CaRecord, ca: KeyPair): CaRecord {
  return { ...record, ownCas: [ca, ...record.ownCas], trusted: [...record.trusted, { certificate: ca.chain[0] }] };
}

export function trustedCas(record: CaRecord | undefined): Certificate[] {
  return record?.trusted.map(({ certificate }) => certificate) ?? [];
}

/** Whether the two would be stored alike. */
export function isSameRecord(one: CaRecord, other: CaRecord): boolean {
  const summary = (record: CaRecord): string =>
    JSON.stringify({
      ...record,
      ownCas: record.ownCas.map(({ chain }) => chain[0].fingerprint),
      trusted: record.trusted.map((ca) => ({ ...ca, certificate: ca.certificate.fingerprint })),
    });
  return summary(one) === summary(other);
}
