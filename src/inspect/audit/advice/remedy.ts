// What a finding about trust takes, whoever manages the entry.
import { isUnder } from '../../../pki/chain.ts';
import { judgeTrust } from '../../../plan/judge/chain.ts';
import { isTrusted, servesNewerThan } from '../../../plan/judge/route.ts';
import type { Finding } from '../../../plan/model/finding.ts';
import type { Server } from '../../../plan/model/route.ts';
import { blamedFor, type Case } from './case.ts';

/**
 * - `restart`: other pods show that there is a good certificate, which these have not loaded.
 * - `agreement`: the caBundle and the pods have different CAs, and either may be behind.
 * - `certificate`: what the pods serve would not do with any caBundle.
 */
export type Remedy = 'restart' | 'agreement' | 'certificate';

export function remedyFor(finding: Finding, about: Case): Remedy {
  const { route, now } = about;
  const { cas, host } = route.entry;
  const blamed = blamedFor(finding, about);
  const isUnderBundle = ({ chain }: Server): boolean => cas.some((ca) => isUnder(chain, ca));
  const isUnfit = ({ chain }: Server): boolean =>
    chain !== undefined && judgeTrust(chain, [chain[0]], [host], now) !== undefined;
  if (finding.reason === 'StalePod') {
    const isOlder = (server: Server): boolean =>
      route.servers.filter(isTrusted).every((other) => servesNewerThan(other, server));
    return blamed.every((server) => isUnfit(server) || isOlder(server)) ? 'restart' : 'agreement';
  }
  if (blamed.some(isUnderBundle)) return 'certificate';
  if (!blamed.some(({ chain }) => chain))
    return ['Expired', 'Expiring'].includes(finding.reason) ? 'certificate' : 'agreement';
  // A caBundle that has moved on to another CA is a sign that the Secret has too.
  const hasMovedOn = cas.some(({ notAfter }) => notAfter > now);
  return hasMovedOn || !blamed.some(isUnfit) ? 'agreement' : 'certificate';
}
