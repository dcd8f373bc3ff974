// Reasons to write nothing at all.
import { covers } from '../lib/addresses.ts';
import { CLOCK_NOISE, formatTime } from '../lib/time.ts';
import { isUnder } from '../pki/chain.ts';
import { serviceHost, targetName } from '../settings/names.ts';
import { whyNotDistrust } from './ca/distrust.ts';
import type { Finding, Note } from './model/finding.ts';
import { hasIssuer, trustedCas } from './model/record.ts';
import { OPTIONAL } from './optional/points.ts';
import { HANDOVER } from './record.ts';
import { whyForeign } from './serving/others-keys.ts';
import { whyUnusable } from './serving/user-material.ts';
import { targetPatience, type CertificateSituation, type Situation } from './situation.ts';
import { injected } from './targets/findings.ts';
import { whyMistyped } from './targets/mistyped.ts';
import { namedEntries } from './targets/ownership.ts';

/** The pre hook changes the issuer while the old watch still runs, which must not change it back. */
function whyYield({ settings, role, memory, observed: { record }, now }: Situation): Finding | undefined {
  const changedAt = record?.issuerChangedAt ?? -Infinity;
  const until = changedAt + HANDOVER;
  // A change that lies in the future was stored by a fast clock.
  if (until > now + HANDOVER + CLOCK_NOISE) return undefined;
  // A watch that replaces the hooks has the newest settings at its start. A later change is that of a pre hook.
  if (role.replacesHooks && changedAt < memory.startedAt) return undefined;
  if (!record || !role.isRoutine || now >= until || hasIssuer(record, settings.issuer)) return undefined;
  const message = `A run with another issuer has taken over. This one writes nothing until ${formatTime(until)}.`;
  return { level: 'warning', reason: 'OtherManager', message };
}

/** Stops a run by hand that knows of no target, whose new CA would sign without having reached anyone who calls. */
function whyTargetsUnknown({ observed, settings, role }: CertificateSituation): Note | undefined {
  const { record, recordDamage, targets, serving, pods } = observed;
  const hasRecord = record && !(recordDamage && record.trusted.length === 0);
  const isKnown =
    !!serving?.chain && (serving.marks !== 'none' || covers(serving.chain[0].names, serviceHost(settings)));
  const isInService = isKnown || pods.pods.some(({ ready }) => ready);
  if (!role.isByHand || !settings.service || hasRecord || targets.length > 0 || !isInService) return undefined;
  const message =
    `Secret ${settings.namespace}/${settings.caSecret} does not exist or cannot be read, so the targets are unknown. ` +
    'Name them, such as with --validating-webhook, and any URLs with --url.';
  return { reason: 'TargetMissing', message };
}

/**
 * Stops a first run at a target that another tool injects: pods that took our certificate would be refused there.
 * Once there is a record, the other targets and the renewal go on. The pre hook still takes an existing Secret over,
 * since Helm may be about to delete it along with the annotation.
 */
function whyInjected({ observed: { record, certificates, targets }, settings, role }: Situation): Note | undefined {
  if (record || (role.precedesHelm && certificates.some(({ serving }) => serving))) return undefined;
  return targets
    .filter((target) => target.state === 'present')
    .filter((target) => target.named && namedEntries(target, settings).length > 0)
    .flatMap((target) => injected(target) ?? [])[0];
}

/** A release that has renamed its Secret still has its Service or a target. One that has none of them is another. */
function whySharedRecord({
  observed: { record, serving },
  settings,
  role,
  chain,
}: CertificateSituation): Note | undefined {
  if (!record || settings.addedBy) return undefined;
  const { keeper, targets } = record;
  const named = settings.targets.map(targetName);
  const isOurs =
    (serving !== undefined && serving.marks !== 'none') ||
    trustedCas(record).some((ca) => isUnder(chain, ca)) ||
    targets.some((ref) => named.includes(targetName(ref))) ||
    (keeper
      ? keeper.secret === settings.secret || (keeper.service !== '' && keeper.service === settings.service)
      : role.isByHand === true || targets.length === 0 || named.length === 0);
  if (isOurs) return undefined;
  const message =
    `Secret ${settings.namespace}/${settings.caSecret} holds the CA of ${keeper ? `Secret ${keeper.secret}` : 'another release'}, ` +
    'and two releases that share one would break each other when it changes. Choose another name in secret.caName ' +
    '(--ca-secret). To have one CA, add this certificate to the additionalCertificates of that release.';
  return { reason: 'ForeignSecret', message };
}

/** Whoever applies the release may still put these right. */
function whyNotYet({ observed, settings, issuer }: CertificateSituation): Note | undefined {
  if (!issuer.makesCertificate && !observed.serving) {
    const message = `Secret ${settings.namespace}/${settings.secret} does not exist. Create it with tls.crt, tls.key and ca.crt.`;
    return { reason: 'Missing', message };
  }
  const claim = observed.serving?.certManagerClaim;
  return claim ? { reason: 'OtherManager', message: claim } : undefined;
}

export function whyStop(situation: Situation): Finding | undefined {
  const ofAny = (check: (each: CertificateSituation) => Note | undefined): Note | undefined =>
    situation.certificates.map(check).find((note) => note);
  const pending = ofAny(whyNotYet) ?? whyInjected(situation);
  if (pending && situation.role.precedesHelm) return { ...pending, level: 'warning' };
  if (pending) return { ...pending, level: 'invalid', waitUntil: targetPatience(situation) };
  const invalid =
    ofAny(whyUnusable) ??
    ofAny(whyForeign) ??
    ofAny(whySharedRecord) ??
    ofAny(whyTargetsUnknown) ??
    whyNotDistrust(situation) ??
    ofAny(OPTIONAL.whyStop);
  return whyYield(situation) ?? (invalid ? { ...invalid, level: 'invalid' } : whyMistyped(situation));
}
