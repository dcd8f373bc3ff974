// Warnings that something will expire although we are running.
import { formatDuration, formatTime } from '../../lib/time.ts';
import type { Finding } from '../model/finding.ts';
import type { CertificateSituation, Situation } from '../situation.ts';

/** Reports what the user brings while there is still time to replace it, since we cannot renew it. */
export function userExpiryFindings(situation: CertificateSituation): Finding[] {
  const { settings, observed, issuer, role, now } = situation;
  const { place, links } = issuer.userChain(settings, observed);
  return links.flatMap(({ subject, isCa, notBefore, notAfter }): Finding[] => {
    // A tool that renews with a third of the lifetime left is never reported.
    const window = Math.min((isCa ? settings.ca : settings.certificate).renewBefore, (notAfter - notBefore) / 4);
    if (now < notAfter - window) return [];
    // A failing CronJob is how a person finds out in time.
    const level = role.isRoutine && now >= notAfter - window / 2 ? 'error' : 'warning';
    return [
      { level, reason: 'Expiring', message: `${place}: "${subject}" expires at ${formatTime(notAfter)}. Replace it.` },
    ];
  });
}

/** Reports a schedule under which no run may fall into the renewal window. */
export function renewalFindings({ settings, issuer }: CertificateSituation): Finding[] {
  const { renewalGap = 0, certificate, ca } = settings;
  const window = Math.min(certificate.renewBefore, issuer.makesCa ? ca.renewBefore : Infinity);
  if (!issuer.makesCertificate || renewalGap < window) return [];
  const message = Number.isFinite(renewalGap)
    ? `The CronJob runs up to ${formatDuration(renewalGap)} apart, but the renewal window is ${formatDuration(window)}, ` +
      'so the certificate can expire between two runs. Shorten or unset cronJob.schedule, or set watch.enabled.'
    : 'Nothing renews the certificate between Helm runs, so it will expire. Set cronJob.enabled or watch.enabled.';
  return [{ level: 'warning', reason: 'RenewalTooRare', message }];
}

export function immutableFindings({ observed: { immutableSecrets = [] } }: Situation): Finding[] {
  return immutableSecrets.map((message) => ({ level: 'warning', reason: 'Immutable', message, isUnhealthy: true }));
}
