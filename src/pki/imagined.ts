// A certificate that is described and never made, for a preview. The verifier judges it like any other.
import { toAltName } from './alt-names.ts';
import { isSame, type Certificate } from './certificate.ts';
import type { Details, Name } from './details.ts';
import { SUBJECT_OIDS, USAGE_CODES, writableParts } from './fields.ts';
import type { IssueRequest } from './issue.ts';

export interface Description extends IssueRequest {
  /** Stands for its fingerprint, its subject and its key. */
  id: string;
  names: readonly string[];
  isCa: boolean;
  /** Without one it is self-signed. */
  issuer?: Certificate;
}

/** No certificate has this subject, so nothing is trusted under an issuer that cannot be parsed. */
const NOBODY: Name = { id: '(nobody)', parts: [] };

function detailsOf(description: Description): Details {
  const { id, names, isCa, issuer, algorithm, notBefore, notAfter, usages = [] } = description;
  const parts = writableParts(description.subject).map(({ key, value }) => ({ oid: SUBJECT_OIDS[key], value }));
  const subject = { id, parts };
  const codes = (['digital signature', 'server auth', ...usages] as const).map((usage) => USAGE_CODES[usage]);
  const ofLeaf = {
    altNames: names.map(toAltName),
    keyUsages: codes.filter((code) => typeof code === 'number'),
    extendedUsages: codes.filter((code) => typeof code === 'string'),
  };
  return {
    bytes: 0,
    version: 3,
    subject,
    issuer: issuer ? (issuer.details?.subject ?? NOBODY) : subject,
    notBefore,
    notAfter,
    key: { kind: algorithm, id },
    basicConstraints: { isCa },
    ...(!isCa && ofLeaf),
  };
}

export function imagineCertificate(description: Description): Certificate {
  const { id, names, isCa, issuer, algorithm, notBefore, notAfter } = description;
  const certificate: Certificate = {
    fingerprint: id,
    pem: `${id}\n`,
    subject: id,
    names,
    notBefore,
    notAfter,
    isCa,
    algorithm,
    details: detailsOf(description),
    isIssuedBy: (other) => isSame(other, issuer ?? certificate),
  };
  return certificate;
}
