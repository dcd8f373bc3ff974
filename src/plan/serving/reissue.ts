// Why the serving certificate must be replaced: the first check that objects gives the reason.
import { formatTime } from '../../lib/time.ts';
import { shortId, type Chain, type KeyPair } from '../../pki/certificate.ts';
import { earliestExpiry, isUnder, topOf, trustedUntil } from '../../pki/chain.ts';
import { lacks } from '../../pki/fields.ts';
import type { Note } from '../model/finding.ts';
import type { ServingSecret } from '../model/observed.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import { isAsHelmLeftIt } from '../optional/helm-rendered.ts';
import { isNewToken } from '../requests.ts';
import type { CertificateSituation } from '../situation.ts';
import { endOf, refusalAtEntries } from './acceptance.ts';
import { missingNames } from './names.ts';
import { mayOverrule } from './secret.ts';

interface Subject extends CertificateSituation {
  chain: Chain;
  serving: ServingSecret;
  record: CaRecord;
  /** Unset while we have no CA. */
  signer?: KeyPair;
}
type Check = (subject: Subject) => Note | false;

const expired: Check = ({ chain, record, now }) =>
  now > endOf(chain, record) && { reason: 'Expired', message: `it expired at ${formatTime(endOf(chain, record))}` };

const notYetValid: Check = ({ chain: [leaf], now }) =>
  now < leaf.notBefore && { reason: 'NotYetValid', message: `it is not valid before ${formatTime(leaf.notBefore)}` };

const untrusted: Check = ({ chain, record }) =>
  trustedUntil(chain, trustedCas(record)) === undefined && { reason: 'Untrusted', message: 'no trusted CA signed it' };

const nameMissing: Check = (subject) => {
  const missing = missingNames(subject);
  return missing.length > 0 && { reason: 'NameMissing', message: `it lacks ${missing.join(', ')}` };
};

const refused: Check = (subject) => {
  const why = refusalAtEntries(subject.chain, trustedCas(subject.record), subject)?.message;
  return why !== undefined && { reason: 'Untrusted', message: `the API server would refuse it: ${why}` };
};

const fieldMissing: Check = (subject) => {
  const { fields } = subject.settings;
  // No request depends on the subject, so it is not worth the way back.
  const needed = isAsHelmLeftIt(subject.record, subject) ? { usages: fields.usages } : fields;
  const lacked = mayOverrule(subject) ? lacks(subject.chain[0], needed) : [];
  return lacked.length > 0 && { reason: 'FieldMissing', message: `it lacks ${lacked.join(', ')}` };
};

const expiring: Check = ({ chain, record, signer, settings, now }) => {
  const end = endOf(chain, record);
  // A certificate that already ends with its CA gains nothing from a renewal.
  const due = now >= end - settings.certificate.renewBefore && (!signer || earliestExpiry(signer.chain) > end);
  return due && { reason: 'Expiring', message: `it expires at ${formatTime(end)}` };
};

const requested: Check = ({ chain, serving, settings, request }) =>
  (request.replace?.certificates?.includes(chain[0].fingerprint) === true ||
    isNewToken(settings.rotation.certificateToken, serving.tokens)) && {
    reason: 'Requested',
    message: 'a rotation was asked for',
  };

const caChanged: Check = ({ chain, serving, record, signer, issuer }) => {
  if (signer && chain[0].isIssuedBy(signer.chain[0]) && isUnder(chain, topOf(signer.chain))) return false;
  const replaced = record.trusted.some((ca) => ca.replace && isUnder(chain, ca.certificate));
  const mustMove = serving.issuedByUs || !issuer.keepsAdopted || replaced;
  const next = signer ? `CA ${shortId(signer.chain[0])}` : 'a new CA';
  return mustMove && { reason: 'CaChanged', message: `${next} signs from now on` };
};

const CHECKS = [expired, notYetValid, untrusted, nameMissing, refused, fieldMissing, expiring, requested, caChanged];

export function whyReissue(situation: CertificateSituation, record: CaRecord, signer?: KeyPair): Note | undefined {
  const { serving } = situation.observed;
  if (situation.isForeign) return { reason: 'Adopted', message: 'the Secret is annotated to be taken over' };
  if (serving?.fault) return serving.fault;
  if (!serving?.chain) return { reason: 'Missing', message: 'the Secret does not exist' };
  const subject = { ...situation, chain: serving.chain, serving, record, signer };
  for (const check of CHECKS) {
    const note = check(subject);
    if (note) return note;
  }
  return undefined;
}
