// Reasons to write nothing at all.
import { covers } from '../lib/addresses.ts';
import { CLOCK_NOISE, formatTime, MINUTE } from '../lib/time.ts';
import { serviceHost } from '../settings/names.ts';
import { whyNotDistrust } from './ca/distrust.ts';
import type { Finding, Note } from './model/finding.ts';
import { hasIssuer } from './model/record.ts';
import { OPTIONAL } from './optional/points.ts';
import { whyForeign } from './serving/others-keys.ts';
import { whyUnusable } from './serving/user-material.ts';
import { targetPatience, type Situation } from './situation.ts';
import { injected } from './targets/findings.ts';
import { whyMistyped } from './targets/mistyped.ts';
import { namedEntries } from './targets/ownership.ts';

/** Longer than an upgrade takes to replace the CronJob and the watch. */
const HANDOVER = 15 * MINUTE;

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
function whyTargetsUnknown({ observed, settings, role }: Situation): Note | undefined {
  const { record, recordDamage, targets, serving, pods } = observed;
  const hasRecord = record && !(recordDamage && record.trusted.length === 0);
  const isKnown =
    !!serving?.chain && (serving.marks !== 'none' || covers(serving.chain[0].names, serviceHost(settings)));
  const isInService = isKnown || pods.pods.some(({ ready }) => ready);
  if (!role.isByHand || hasRecord || targets.length > 0 || !isInService) return undefined;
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
function whyInjected({ observed: { record, serving, targets }, settings, role }: Situation): Note | undefined {
  if (record || (serving && role.precedesHelm)) return undefined;
  return targets
    .filter((target) => target.state === 'present')
    .filter((target) => target.named && namedEntries(target, settings).length > 0)
    .flatMap((target) => injected(target) ?? [])[0];
}

export function whyStop(situation: Situation): Finding | undefined {
  const { settings, observed, role, issuer } = situation;
  const pending = (note: Note): Finding =>
    role.precedesHelm
      ? { ...note, level: 'warning' }
      : { ...note, level: 'invalid', waitUntil: targetPatience(situation) };
  if (!issuer.makesCertificate && !observed.serving) {
    const message = `Secret ${settings.namespace}/${settings.secret} does not exist. Create it with tls.crt, tls.key and ca.crt.`;
    return pending({ reason: 'Missing', message });
  }
  if (observed.serving?.certManagerClaim)
    return pending({ reason: 'OtherManager', message: observed.serving.certManagerClaim });
  const injection = whyInjected(situation);
  if (injection) return pending(injection);
  const invalid =
    whyUnusable(situation) ??
    whyForeign(situation) ??
    whyTargetsUnknown(situation) ??
    whyNotDistrust(situation) ??
    OPTIONAL.whyStop(situation);
  return whyYield(situation) ?? (invalid ? { ...invalid, level: 'invalid' } : whyMistyped(situation));
}
