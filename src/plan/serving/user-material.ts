// Checks of the CA or the certificate that the user brings.
import { formatTime } from '../../lib/time.ts';
import { permitsName } from '../../pki/constraints.ts';
import type { UserChain } from '../issuers/issuer.ts';
import type { Note } from '../model/finding.ts';
import type { CertificateSituation } from '../situation.ts';
import { refusalAtEntries } from './acceptance.ts';
import { missingNames, neededNames } from './names.ts';

function whyOutOfDate({ place, links }: UserChain, now: number): Note | undefined {
  for (const { subject, notBefore, notAfter } of links) {
    if (now > notAfter) {
      const message = `${place}: "${subject}" expired at ${formatTime(notAfter)}. Put a valid certificate there.`;
      return { reason: 'Expired', message };
    }
    if (now < notBefore) {
      const message = `${place}: "${subject}" is not valid before ${formatTime(notBefore)}. Check the clocks, or wait.`;
      return { reason: 'NotYetValid', message };
    }
  }
  return undefined;
}

function whyLacksNames({ place, links }: UserChain, situation: CertificateSituation): Note | undefined {
  const missing = missingNames(situation);
  if (missing.length === 0) return undefined;
  const has = links[0]?.names.join(', ') ?? '';
  const message = `${place}: the certificate lacks ${missing.join(', ')} (it has ${has || 'no names'}). Have it reissued with them.`;
  return { reason: 'NameMissing', message };
}

function whyNameIsBarred({ place, links }: UserChain, situation: CertificateSituation): Note | undefined {
  const barred = links.length > 0 ? neededNames(situation).find((name) => !permitsName(links, name)) : undefined;
  if (!barred) return undefined;
  const message =
    `${place}, holds a CA whose certificate for ${barred} would be refused: permitted subtree violation: ` +
    'a root or intermediate certificate is not authorized to sign for this name. Use a CA whose constraints allow it.';
  return { reason: 'Untrusted', message };
}

export function whyUnusable(situation: CertificateSituation): Note | undefined {
  const { issuer, settings, observed, chain, now } = situation;
  const theirs = issuer.userChain(settings, observed);
  // All else that a CA of theirs may forbid shows when a certificate is issued.
  if (issuer.makesCertificate) return whyOutOfDate(theirs, now) ?? whyNameIsBarred(theirs, situation);
  const refused = refusalAtEntries(chain, observed.user?.anchors ?? [], situation)?.message;
  if (!refused) return whyLacksNames(theirs, situation);
  const message = `${theirs.place}: the API server would refuse it: ${refused}. Have it reissued.`;
  return whyOutOfDate(theirs, now) ?? whyLacksNames(theirs, situation) ?? { reason: 'Untrusted', message };
}
