// When we create a CA of our own, and what becomes of those before it.
import { formatTime } from '../../lib/time.ts';
import { isSame, shortId } from '../../pki/certificate.ts';

import type { IssueRequest } from '../../pki/issue.ts';
import type { Note } from '../model/finding.ts';
import type { TrustedCa, CaRecord } from '../model/record.ts';
import { isAsHelmLeftIt } from '../optional/helm-rendered.ts';
import { isNewToken, issueRequest, withToken } from '../requests.ts';
import type { RecordChange } from '../rules.ts';
import { whyReissue } from '../serving/reissue.ts';
import type { Situation } from '../situation.ts';
import { certificatesUnder } from './stage.ts';

function isRequested(record: CaRecord, { settings, request, observed }: Situation): boolean {
  // The token of a first install asks for nothing; one that arrives beside an adopted certificate does.
  const hasPast = observed.record !== undefined || observed.certificates.some(({ serving }) => serving?.chain);
  const byHand = request.replace?.ca === (record.ownCas[0]?.chain[0].fingerprint ?? '');
  return byHand || (hasPast && isNewToken(settings.rotation.caToken, record.tokens));
}

function mayDoWithout(record: CaRecord, situation: Situation): boolean {
  const needsNone = situation.certificates.every((each) => isAsHelmLeftIt(record, each) && !whyReissue(each, record));
  return needsNone && !isRequested(record, situation);
}

function whyNewCa(record: CaRecord, situation: Situation): Note | undefined {
  const { settings, now } = situation;
  const ca = record.ownCas[0]?.chain[0];
  if (!ca) return mayDoWithout(record, situation) ? undefined : { reason: 'Missing', message: 'Create a CA' };
  if (isRequested(record, situation) || record.trusted.some((each) => each.replace && isSame(each.certificate, ca))) {
    return { reason: 'Requested', message: `Create a CA to replace ${shortId(ca)}, as asked` };
  }
  if (now < ca.notBefore) {
    const message = `Create a CA to replace ${shortId(ca)}, which is not valid before ${formatTime(ca.notBefore)}`;
    return { reason: 'NotYetValid', message };
  }
  if (!ca.isCa) return { reason: 'Unreadable', message: `Create a CA to replace ${shortId(ca)}, which is no CA` };
  if (now < ca.notAfter - settings.ca.renewBefore) return undefined;
  const message = `Create a CA to replace ${shortId(ca)}, valid until ${formatTime(ca.notAfter)}`;
  return { reason: now > ca.notAfter ? 'Expired' : 'Expiring', message };
}

export function createCaIfDue(
  record: CaRecord,
  situation: Situation,
): (RecordChange & { newCa: IssueRequest }) | undefined {
  const { settings, now } = situation;
  const note = situation.issuer.makesCa ? whyNewCa(record, situation) : undefined;
  if (!note) return undefined;
  const isAsked = isRequested(record, situation);
  const isLeaked = isAsked && settings.rotation.leaked;
  // A later request never takes back that a CA is leaked.
  const mark = (ca: TrustedCa): TrustedCa => ({ ...ca, replace: isLeaked ? 'leaked' : (ca.replace ?? 'requested') });
  // The CA in use keeps its key, so that renewals go on while some target holds the change back.
  const inUse =
    record.ownCas.findLast(({ chain }) => certificatesUnder(chain[0], situation).length > 0) ?? record.ownCas.at(-1);
  return {
    notes: [note],
    newCa: issueRequest(settings.algorithm ?? record.ownCas[0]?.chain[0].algorithm, now, now + settings.ca.validity),
    record: {
      ...record,
      ownCas: inUse ? [inUse] : [],
      trusted: isAsked ? record.trusted.map(mark) : record.trusted,
      unknownCas: isLeaked ? record.unknownCas.map((ca) => ({ ...ca, leaked: true })) : record.unknownCas,
      tokens: withToken(settings.rotation.caToken, record.tokens),
    },
  };
}
