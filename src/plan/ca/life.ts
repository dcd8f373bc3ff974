// The life of a CA. Every transition is here, in the order in which it happens:
//
//   created, or given by the user ─► pending ⇄ published ⇄ signing
//                                                  ▼          ▼
//                                dropped ◄───── retired ◄── found ◄─ seen in a bundle or the Secret
//
// When another CA takes over the signing, one whose key we hold goes on by "published", and any other by "found".
//
// A CA in a bundle that nothing is served under is unknown. It has no stage: it is never copied, and is dropped later.
//
// Other parts of the plan act on the stages: bundle.ts puts a pending CA into the targets and takes a dropped one
// out, and signing.ts lets a published one sign. The next observation then shows that the CA has moved on.
import { formatTime } from '../../lib/time.ts';
import { isSame, shortId, type KeyPair } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import type { IssueRequest } from '../../pki/issue.ts';
import type { Note } from '../model/finding.ts';
import { arePodsSkipped } from '../model/observed.ts';
import type { TrustedCa, CaRecord } from '../model/record.ts';
import { isAsHelmLeftIt } from '../optional/helm-rendered.ts';
import { applyRules, type RecordChange, type RecordRule } from '../rules.ts';
import type { CertificateSituation, Situation } from '../situation.ts';
import { listIds } from './bundle.ts';
import { distrust } from './distrust.ts';
import { mayDrop, retiredAmong, unknownCasInSight, withDropped } from './dropping.ts';
import { casInBundles, longestValidity, recordUnknownCas, trustFound, trustWanted } from './found.ts';
import { createCaIfDue } from './replacing.ts';
import { certificatesUnder, isMeantToSign, isWanted, stageForOthers, stageOf, type CaStage } from './stage.ts';

interface Subject {
  ca: TrustedCa;
  stage: CaStage;
  record: CaRecord;
  situation: Situation;
}

/** Revises one CA's record, or with `ca: undefined` removes it. Undefined when the transition does not apply. */
type Transition = (subject: Subject) => { ca: TrustedCa | undefined; note: Note } | undefined;

/** → pending or found. */
export const ARRIVALS: RecordRule[] = [trustWanted, trustFound, recordUnknownCas, distrust];

function isEverywhere({ certificate }: TrustedCa, { owned }: Situation): boolean {
  return owned.every(({ entries }) => entries.every(({ cas }) => cas.some((each) => isSame(each, certificate))));
}

/** pending → published, once every target that can be read holds it; and again once the others do too. */
const publish: Transition = ({ ca, record, situation }) => {
  const partly = situation.blockers.length > 0;
  const isNews = ca.publishedAt === undefined || (ca.partlyPublished === true && !partly);
  if (!isNews || !isMeantToSign(ca, record, situation) || !isEverywhere(ca, situation)) return undefined;
  const message = `CA ${shortId(ca.certificate)} is in every target${partly ? ' within reach' : ''}`;
  return {
    ca: { ...ca, publishedAt: situation.now, partlyPublished: partly || undefined },
    note: { reason: 'Published', message },
  };
};

/** published → pending, when a target has lost it. One that signs all does not go back, so a wiped bundle is just mended. */
const unpublish: Transition = ({ ca, record, situation }) => {
  const signsAll = certificatesUnder(ca.certificate, situation).length === situation.certificates.length;
  if (signsAll || stageForOthers(ca, record, situation).is !== 'published' || isEverywhere(ca, situation))
    return undefined;
  const message = `CA ${shortId(ca.certificate)} must reach every target again before it signs`;
  return {
    ca: { ...ca, publishedAt: undefined, partlyPublished: undefined },
    note: { reason: 'Unpublished', message },
  };
};

/** While signing or wanted: ends any retirement, and notes how long a CA on its way out is still needed. */
const keepInUse: Transition = ({ ca, stage, record, situation }) => {
  const wanted = isWanted(ca, record, situation);
  if (!wanted && stage.is !== 'signing') return undefined;
  const users = wanted ? [] : certificatesUnder(ca.certificate, situation);
  const signedUntil = wanted
    ? undefined
    : Math.max(ca.signedUntil ?? 0, ...users.map(({ chain }) => chain?.[0].notAfter ?? 0));
  const signsOnlyAdditional = (!wanted && users.every(({ settings }) => settings.addedBy)) || undefined;
  const isRecorded = signedUntil === ca.signedUntil && signsOnlyAdditional === ca.signsOnlyAdditional;
  if (ca.retiredAt === undefined && isRecorded) return undefined;
  // A retired CA must be published again before it signs, since nobody has checked where it is.
  const publishedAt = ca.retiredAt === undefined ? ca.publishedAt : undefined;
  return {
    ca: { ...ca, publishedAt, signedUntil, signsOnlyAdditional, retiredAt: undefined, dropAfter: undefined },
    note: { reason: 'Recorded', message: `CA ${shortId(ca.certificate)} is in use` },
  };
};

/** → retired, once other CAs are signing every certificate. Until then the pods hold on to whatever they had. */
const retire: Transition = ({ ca, stage, record, situation }) => {
  const { certificates, unknownSecrets, now, settings } = situation;
  if (stage.is === 'signing' || stage.is === 'retired' || isWanted(ca, record, situation)) return undefined;
  const isSigned = ({ chain }: CertificateSituation): boolean =>
    record.trusted.some(({ certificate }) => isUnder(chain, certificate));
  if (unknownSecrets.length > 0 || !certificates.every(isSigned)) return undefined;
  const dropAfter = now + settings.overlap;
  const signedUntil = ca.signedUntil ?? now + longestValidity(situation);
  const until = ca.replace === 'leaked' ? 'the pods have moved on' : `${formatTime(dropAfter)} at least`;
  const message = `CA ${shortId(ca.certificate)} signs no more; it stays trusted until ${until}`;
  return {
    ca: { ...ca, retiredAt: now, dropAfter, signedUntil, signsOnlyAdditional: undefined },
    note: { reason: 'Retired', message },
  };
};

/** retired → dropped, once nothing can be serving under it. An expired CA is dropped from any stage. */
const drop: Transition = ({ ca, record, situation }) => {
  const hasExpired = situation.now > ca.certificate.notAfter;
  if (!hasExpired && !mayDrop(retiredAmong([ca], record, situation)[0], record, situation)) return undefined;
  const message = `Stop trusting CA ${shortId(ca.certificate)}: ${hasExpired ? 'it has expired' : 'nothing needs it'}`;
  return { ca: undefined, note: { reason: 'Dropped', message } };
};

/** → dropped. A switch that was rolled back has left its record, and Helm has replaced that CA since. */
const forget: Transition = ({ ca, stage, record, situation }) => {
  const { observed, certificates } = situation;
  const pods = certificates.flatMap((each) => each.observed.pods.pods);
  const isNeeded =
    casInBundles(situation).some((each) => isSame(each, ca.certificate)) ||
    pods.some(({ chain }) => isUnder(chain, ca.certificate));
  if (
    stage.is === 'signing' ||
    isNeeded ||
    arePodsSkipped(observed) ||
    !certificates.every((each) => isAsHelmLeftIt(record, each))
  )
    return undefined;
  return {
    ca: undefined,
    note: { reason: 'Dropped', message: `Forget CA ${shortId(ca.certificate)}: nothing trusts it` },
  };
};

/** unknown → dropped. */
const dropUnknownCas: RecordRule = (record, situation) => {
  const leaving = unknownCasInSight(record, situation).filter((ca) => mayDrop(ca, record, situation));
  const unknownCas = record.unknownCas.filter(
    (ca) => !leaving.some(({ fingerprint }) => fingerprint === ca.fingerprint),
  );
  const message = `Remove unknown CA ${listIds(leaving)}: nothing needs it`;
  return {
    record: withDropped({ ...record, unknownCas }, leaving),
    notes: leaving.length > 0 ? [{ reason: 'Dropped', message }] : [],
  };
};

/** Erases a key as soon as its CA is retired or dropped. */
const eraseKeys: RecordRule = (record) => {
  const isLive = ({ chain }: KeyPair): boolean =>
    record.trusted.some((ca) => isSame(ca.certificate, chain[0]) && ca.retiredAt === undefined);
  return { record: { ...record, ownCas: record.ownCas.filter(isLive) }, notes: [] };
};

/** A rule that gives each trusted CA the first of these transitions that applies to it. */
function forEachCa(...transitions: Transition[]): RecordRule {
  return (record, situation) => {
    const results = record.trusted.map((ca) => {
      const subject = { ca, stage: stageOf(ca, record, situation), record, situation };
      return transitions.map((transition) => transition(subject)).find((result) => result) ?? { ca, note: undefined };
    });
    const gone = record.trusted
      .filter((_, index) => !results[index]?.ca)
      .map(({ certificate, replace }) => ({ fingerprint: certificate.fingerprint, leaked: replace === 'leaked' }));
    const trusted = results.flatMap(({ ca }) => ca ?? []);
    return { record: withDropped({ ...record, trusted }, gone), notes: results.flatMap(({ note }) => note ?? []) };
  };
}

const TRANSITIONS = [
  forEachCa(publish, unpublish),
  forEachCa(keepInUse, retire),
  forEachCa(drop, forget),
  dropUnknownCas,
  eraseKeys,
];

/** Moves every CA as far as it can go now. A new CA of ours gets a write to itself, and starts out pending. */
export function advanceCas(start: RecordChange, situation: Situation): RecordChange & { newCa?: IssueRequest } {
  const created = createCaIfDue(start.record, situation);
  return created
    ? { ...created, notes: [...created.notes, ...start.notes] }
    : applyRules(TRANSITIONS, start, situation);
}
