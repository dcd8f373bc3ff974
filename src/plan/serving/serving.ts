import { formatTime } from '../../lib/time.ts';
import { shortId, type KeyPair } from '../../pki/certificate.ts';
import { earliestExpiry, topOf } from '../../pki/chain.ts';
import { decideSigning } from '../ca/signing.ts';
import type { Note } from '../model/finding.ts';
import type { CaRecord } from '../model/record.ts';
import { issueRequest, withToken } from '../requests.ts';
import type { CertificateSituation } from '../situation.ts';
import type { Outcome, Step } from '../steps.ts';
import { namesFor } from './names.ts';
import { keptKeyNotes, keysToKeep } from './others-keys.ts';
import { whyReissue } from './reissue.ts';
import { keysFor, peerCas, planSecretUpdate } from './secret.ts';

function issue(signer: KeyPair, why: Note, record: CaRecord, situation: CertificateSituation): Step {
  const { settings, observed, chain, now } = situation;
  const notAfter = Math.min(now + settings.certificate.validity, earliestExpiry(signer.chain));
  const names = namesFor(situation, why);
  const request = {
    ...issueRequest(settings.algorithm ?? chain?.[0].algorithm, now, notAfter),
    ...settings.fields,
    commonName: names[0] ?? settings.secret,
  };
  const message = `Issue a certificate under CA ${shortId(signer.chain[0])}, valid until ${formatTime(notAfter)}: ${why.message}`;
  const keys = keysFor(record, situation);
  const keep = keysToKeep(keys, 'newPair', situation);
  return {
    action: 'Issue',
    object: `Secret/${settings.secret}`,
    notes: [{ reason: why.reason, message }, ...keptKeyNotes(keep, situation)],
    signer,
    request,
    secret: settings.secret,
    names,
    keys,
    keep,
    cas: peerCas(record, situation) ?? [topOf(signer.chain)],
    tokens: withToken(settings.rotation.certificateToken, observed.serving?.tokens ?? []),
  };
}

export function planServing(record: CaRecord, situation: CertificateSituation): Outcome {
  const wanted = situation.issuer.signer(record, situation.observed.user);
  if (!wanted) return situation.issuer.makesCertificate ? { steps: planSecretUpdate(record, situation) } : {};
  const reasonUnder = (ca: KeyPair): Note | undefined => whyReissue(situation, record, ca);
  const reason = reasonUnder(wanted);
  if (!reason) return { steps: planSecretUpdate(record, situation) };

  const wouldHelp = (previous: KeyPair): boolean => (reasonUnder(previous)?.reason ?? 'CaChanged') !== 'CaChanged';
  const signing = decideSigning(wanted, wouldHelp, record, situation);
  if (signing.do === 'wait') return { steps: planSecretUpdate(record, situation), findings: [signing.finding] };
  return { steps: [issue(signing.ca, reasonUnder(signing.ca) ?? reason, record, situation)] };
}
