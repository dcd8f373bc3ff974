import { isSame, type Certificate } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import type { TrustedCa, CaRecord } from '../model/record.ts';
import { wantedCas, type CertificateSituation, type Situation } from '../situation.ts';

/** Where a CA is in its life. It is derived and never stored, since a restored record can be wrong. */
export type CaStage =
  | { is: 'found' } // trusted but not meant to sign: seen in a bundle or the Secret, or the user's previous CA
  | { is: 'pending' } // meant to sign, but not yet in every target
  | { is: 'published'; since: number; partly: boolean } // in every target, or in all that could be read
  | { is: 'signing' } // a serving Secret's certificate is under it
  | { is: 'retired'; dropAfter: number; signedUntil: number };

export function isWanted({ certificate }: TrustedCa, record: CaRecord, situation: Situation): boolean {
  return wantedCas(record, situation).some((each) => isSame(each, certificate));
}

/** The wanted CA is meant to sign, and so is a previous one of ours for as long as we hold its key. */
export function isMeantToSign(ca: TrustedCa, record: CaRecord, situation: Situation): boolean {
  return isWanted(ca, record, situation) || record.ownCas.some(({ chain }) => isSame(chain[0], ca.certificate));
}

export const certificatesUnder = (ca: Certificate, { certificates }: Situation): CertificateSituation[] =>
  certificates.filter(({ chain }) => isUnder(chain, ca));

export function stageOf(ca: TrustedCa, record: CaRecord, situation: Situation): CaStage {
  return certificatesUnder(ca.certificate, situation).length > 0
    ? { is: 'signing' }
    : stageForOthers(ca, record, situation);
}

/** Its stage for the certificates that are not under it. Each moves only once the CA is published, whatever the rest did. */
export function stageForOthers(ca: TrustedCa, record: CaRecord, situation: Situation): CaStage {
  const { certificate, publishedAt, partlyPublished = false, dropAfter = 0, signedUntil = certificate.notAfter } = ca;
  if (ca.retiredAt !== undefined && !isWanted(ca, record, situation)) return { is: 'retired', dropAfter, signedUntil };
  if (!isMeantToSign(ca, record, situation)) return { is: 'found' };
  return publishedAt === undefined
    ? { is: 'pending' }
    : { is: 'published', since: publishedAt, partly: partlyPublished };
}
