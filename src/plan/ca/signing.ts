// The one decision of whether to sign a certificate now, and with which CA.
import { formatTime } from '../../lib/time.ts';
import { isSame, shortId, type Certificate, type Chain, type KeyPair } from '../../pki/certificate.ts';
import { isUnder, topOf, trustedUntil } from '../../pki/chain.ts';
import { whyRefused } from '../../pki/verify.ts';
import type { Finding } from '../model/finding.ts';
import { trustedCas, type TrustedCa, type CaRecord } from '../model/record.ts';
import { endOf } from '../serving/acceptance.ts';
import type { CertificateSituation } from '../situation.ts';
import { certificatesUnder, stageForOthers } from './stage.ts';

export type Signing =
  | { do: 'sign'; ca: KeyPair; why: 'inUse' | 'settled' | 'previousCa' | 'lastResort' }
  | { do: 'wait'; finding: Finding };

function trustedCaOf(ca: Certificate, record: CaRecord): TrustedCa | undefined {
  return record.trusted.find(({ certificate }) => isSame(certificate, ca));
}

const isOnlyCa = ({ trusted, unknownCas }: CaRecord): boolean => trusted.length + unknownCas.length <= 1;

/** When the API servers' caches have taken a published CA in. */
function settledAt(
  known: TrustedCa | undefined,
  record: CaRecord,
  { settings, request }: CertificateSituation,
): number {
  // While there is no other CA, no request works that a hasty certificate could break.
  const wait = isOnlyCa(record) || request.isImagined ? 0 : settings.settle;
  return (known?.publishedAt ?? Infinity) + wait;
}

/** Why no request can be refused for a certificate under `ca`; undefined if some could. */
function whySafeUnder(
  ca: Certificate,
  record: CaRecord,
  situation: CertificateSituation,
): 'inUse' | 'settled' | undefined {
  const { chain, blockers, observed, now } = situation;
  const known = trustedCaOf(ca, record);
  if (!known) return undefined;
  if (isUnder(chain, ca)) return 'inUse';
  const stage = stageForOthers(known, record, situation);
  if (stage.is !== 'published') return undefined;
  // With the serving Secret gone, the pods show which CA is in use.
  const { pods } = observed.pods;
  const podsAgree = !chain && pods.every((pod) => pod.fault === 'closed' || isUnder(pod.chain, known.certificate));
  if (podsAgree && pods.some((pod) => pod.chain)) return 'inUse';
  // So do the other certificates, while there has been no other CA.
  if (!chain && isOnlyCa(record) && certificatesUnder(ca, situation).length > 0) return 'inUse';
  if (stage.partly || now < settledAt(known, record, situation)) return undefined;
  // The record may come from an old backup, so it counts for an unreadable target only if no pod says otherwise.
  return blockers.length === 0 || podsAgree ? 'settled' : undefined;
}

function whySafe(
  { chain }: KeyPair,
  record: CaRecord,
  situation: CertificateSituation,
): 'inUse' | 'settled' | undefined {
  const canSign = chain.every((ca) => situation.now >= ca.notBefore && ca.isCa);
  return canSign ? whySafeUnder(topOf(chain), record, situation) : undefined;
}

/** It is refused even where its CA is trusted and its name is right, so keeping it helps no target. */
function isUseless(chain: Chain, record: CaRecord, { now }: CertificateSituation): boolean {
  const anchors = trustedCas(record).filter((ca) => isUnder(chain, ca));
  if (anchors.length === 0) return false;
  const name = chain[0].names[0]?.replace('*', 'any');
  // A client's may have no name, and the API server never sees it.
  if (name === undefined) return now < chain[0].notBefore || now > endOf(chain, record);
  return whyRefused(chain, anchors, name, now) !== undefined;
}

/** How long we may wait for a target that is out of reach, before the certificate would run out for all the others. */
function lastMoment(record: CaRecord, situation: CertificateSituation): number {
  const { observed, settings, chain } = situation;
  const { pods } = observed.pods;
  const inUse = [chain, ...pods.map((pod) => pod.chain)].filter((each) => each !== undefined);
  if (inUse.length === 0) return pods.length === 0 ? 0 : Infinity;
  const ends = inUse.map((each) => (isUseless(each, record, situation) ? 0 : endOf(each, record)));
  return Math.max(...ends) - settings.certificate.renewBefore / 6;
}

/** From when the pods of `peer` have `ca` in their ca.crt. */
function receivedAt(ca: Certificate, peer: CertificateSituation, record: CaRecord): number {
  const { serving, pods } = peer.observed;
  if (pods.pods.length === 0 && pods.unlisted === undefined) return 0;
  if (!serving?.cas.some((each) => isSame(each, ca))) return Infinity;
  // Its own certificate has waited for that, unless it came into a Secret that was new or lost.
  const hasWaited = isUnder(peer.chain, ca) && (isOnlyCa(record) || (serving.issuedByUs && !serving.isFirst));
  return hasWaited || peer.request.isImagined ? 0 : serving.changedAt + peer.settings.reloadGrace;
}

/** A certificate that is lost or refused already gains nothing from a wait, and has no ca.crt worth waiting for. */
function isWorking(record: CaRecord, situation: CertificateSituation): boolean {
  const { observed, chain } = situation;
  if (!chain || observed.serving?.fault) return false;
  return trustedUntil(chain, trustedCas(record)) !== undefined && !isUseless(chain, record, situation);
}

/** Pods that verify each other must have a new CA in their ca.crt before any of them shows a certificate under it. */
function whyPeersAreNotReady(ca: Certificate, record: CaRecord, situation: CertificateSituation): Finding | undefined {
  const { settings, certificates, chain, now } = situation;
  if (!settings.hasPeers || isUnder(chain, ca)) return undefined;
  // Those that do not work go first, and the rest then wait for their pods too.
  const peers = isWorking(record, situation) ? certificates : certificates.filter((each) => isWorking(record, each));
  const waitUntil = Math.max(0, ...peers.map((peer) => receivedAt(ca, peer, record)));
  const message = `CA ${shortId(ca)} waits for the pods to receive it in ca.crt.`;
  return now < waitUntil ? { level: 'error', reason: 'Settling', message, waitUntil, awaitsKubelet: true } : undefined;
}

function settling(ca: Certificate, record: CaRecord, situation: CertificateSituation): Finding & { waitUntil: number } {
  const waitUntil = settledAt(trustedCaOf(ca, record), record, situation);
  return {
    level: 'error',
    reason: 'Settling',
    message: `CA ${shortId(ca)} waits for the API servers to take it in.`,
    waitUntil,
  };
}

/** For a certificate that is not ours to sign. It has no previous CA to fall back on, and no last resort. */
export function whyNotServeUnder(
  ca: Certificate,
  record: CaRecord,
  situation: CertificateSituation,
): Finding | undefined {
  if (whySafeUnder(ca, record, situation)) return whyPeersAreNotReady(ca, record, situation);
  const { blockers } = situation;
  if (blockers.length === 0) return settling(ca, record, situation);
  return { level: 'error', reason: 'CaChangeHeld', message: `CA ${shortId(ca)} cannot reach ${blockers.join(', ')}.` };
}

/** `wouldHelp` says whether a certificate under a previous CA would be any better than the one in the Secret. */
export function decideSigning(
  wanted: KeyPair,
  wouldHelp: (previous: KeyPair) => boolean,
  record: CaRecord,
  situation: CertificateSituation,
): Signing {
  const { blockers, now } = situation;
  const id = shortId(wanted.chain[0]);
  const onceThePeersAreReady = (why: 'inUse' | 'settled' | 'lastResort'): Signing => {
    const finding = whyPeersAreNotReady(topOf(wanted.chain), record, situation);
    return finding ? { do: 'wait', finding } : { do: 'sign', ca: wanted, why };
  };
  const why = whySafe(wanted, record, situation);
  if (why) return onceThePeersAreReady(why);

  if (blockers.length > 0) {
    const previous = record.ownCas.find((ca) => whySafe(ca, record, situation));
    if (previous && wouldHelp(previous)) return { do: 'sign', ca: previous, why: 'previousCa' };
    const limit = lastMoment(record, situation);
    if (now < limit) {
      const end = Number.isFinite(limit) ? `, until ${formatTime(limit)} at most` : '';
      const message = `CA ${id} does not sign before it has reached ${blockers.join(', ')}${end}.`;
      return { do: 'wait', finding: { level: 'warning', reason: 'CaChangeHeld', message } };
    }
  }

  const finding = settling(topOf(wanted.chain), record, situation);
  return now >= finding.waitUntil ? onceThePeersAreReady('lastResort') : { do: 'wait', finding };
}
