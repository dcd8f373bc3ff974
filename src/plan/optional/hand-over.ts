// The rotation with which `leave` starts: to a certificate that someone else has made. Its CA goes through the life of
// any other, so all that is here is the write in place of issuing, and a stricter wait for the pods.
import { unique } from '../../lib/lists.ts';
import { MINUTE } from '../../lib/time.ts';
import { isSame, shortId } from '../../pki/certificate.ts';
import { KEY_ROLES, type KeyRole } from '../../settings/settings.ts';
import { whyNotServeUnder } from '../ca/signing.ts';
import type { Finding, Note } from '../model/finding.ts';
import { podName } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import type { Successor } from '../model/successor.ts';
import { patienceWith, restartOf } from '../pods/restarts.ts';
import { stalePods } from '../pods/stale.ts';
import { refusalAtEntries } from '../serving/acceptance.ts';
import { keptKeyNotes, keysToKeep } from '../serving/others-keys.ts';
import { keysFor, peerCas } from '../serving/secret.ts';
import type { CertificateSituation } from '../situation.ts';
import type { Outcome, Step } from '../steps.ts';

/** After this, a pod that we cannot see has had the Secret from the kubelet. */
const UNSEEN_PATIENCE = 2 * MINUTE;

const successorOf = ({ request, settings }: CertificateSituation): Successor | undefined =>
  request.successors?.get(settings.secret);

export function leakedCaOf({ chain, cas }: Successor, record: CaRecord | undefined): string | undefined {
  if (!record) return undefined;
  const leaked = [
    ...record.trusted.filter(({ replace }) => replace === 'leaked').map(({ certificate }) => certificate),
    ...[...record.unknownCas, ...record.dropped].filter((ca) => ca.leaked),
  ];
  const found = leaked.find((ca) => [...cas, ...chain].some(({ fingerprint }) => fingerprint === ca.fingerprint));
  return found && shortId(found);
}

/** `leave` has checked both before, but others may act while it runs. */
export function whyNotHandOver(situation: CertificateSituation): Note | undefined {
  const successor = successorOf(situation);
  if (!successor) return undefined;
  const leaked = !successor.mayBeLeaked && leakedCaOf(successor, situation.observed.record);
  if (leaked) return { reason: 'Distrusted', message: `CA ${leaked} of the next certificate has leaked.` };
  const why = refusalAtEntries(successor.chain, successor.cas, situation)?.message;
  return why
    ? { reason: 'Untrusted', message: `The API server would refuse the next certificate: ${why}.` }
    : undefined;
}

function isStored({ chain, keys }: Successor, { observed: { serving } }: CertificateSituation): boolean {
  if (!serving || serving.fault || !isSame(serving.chain?.[0], chain[0])) return false;
  return KEY_ROLES.every((role) => keys[role].every((key) => serving.copies[role].includes(key)));
}

/** Under the keys that the next manifests read, and under those that the running pods do. */
export function planSuccessor(record: CaRecord, situation: CertificateSituation): Outcome {
  const successor = successorOf(situation);
  if (!successor || isStored(successor, situation)) return {};
  const finding = whyNotServeUnder(successor.cas[0], record, situation);
  if (finding) return { findings: [finding] };
  const present = keysFor(record, situation);
  const taken = Object.values(successor.keys).flat();
  const keysOf = (role: KeyRole): string[] =>
    unique([...present[role].filter((key) => !taken.includes(key)), ...successor.keys[role]]);
  const keys = { certificate: keysOf('certificate'), privateKey: keysOf('privateKey'), ca: keysOf('ca') };
  const keep = keysToKeep(keys, isSame(situation.chain?.[0], successor.chain[0]) ? 'samePair' : 'newPair', situation);
  const message = `Store the next certificate, ${shortId(successor.chain[0])}`;
  const step: Step = {
    action: 'StoreSuccessor',
    secret: situation.settings.secret,
    object: `Secret/${situation.settings.secret}`,
    notes: [{ reason: 'Requested', message }, ...keptKeyNotes(keep, situation)],
    successor,
    keys,
    keep,
    cas: peerCas(record, situation),
  };
  return { steps: [step] };
}

/** Helm's next bundle has only the next CA, so here a pod with an older certificate is a failure. */
export function awaitPods(record: CaRecord, situation: CertificateSituation): Outcome {
  const { observed, settings, chain, now } = situation;
  const successor = successorOf(situation);
  if (!successor || !isStored(successor, situation)) return {};
  const findings = stalePods(observed.pods, chain).map((pod): Finding => {
    const restart = restartOf(pod, record, situation);
    const message = `Pod ${podName(pod)} does not serve the next certificate yet. Both are trusted. ${restart.advice}`;
    return { level: 'error', reason: 'StalePod', message, waitUntil: patienceWith(restart, situation) };
  });
  const waitUntil = (observed.serving?.changedAt ?? 0) + (settings.service ? UNSEEN_PATIENCE : settings.reloadGrace);
  if (now < waitUntil && (!settings.service || observed.pods.pods.some((pod) => pod.ready && !pod.chain))) {
    const message = 'Not every pod can be seen, so the kubelet gets its full time to deliver the certificate.';
    findings.push({ level: 'info', reason: 'PodUnseen', message, waitUntil });
  }
  return { findings };
}
