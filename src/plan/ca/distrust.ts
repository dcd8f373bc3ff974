import { shortId } from '../../pki/certificate.ts';
import type { Note } from '../model/finding.ts';
import { trustedCas } from '../model/trust.ts';
import type { TrustRule } from '../rules.ts';
import { wantedCas, type Situation } from '../situation.ts';
import { casInBundles } from './found.ts';

/** Marks the CAs that an operator distrusts as leaked: each goes once no pod serves under it, and never comes back. */
export const distrust: TrustRule = (state, { settings }) => {
  const isNamed = ({ fingerprint }: { fingerprint: string }): boolean =>
    settings.distrust.some((prefix) => fingerprint.startsWith(prefix));
  const fresh = [
    ...state.trusted.filter(({ replace }) => replace !== 'leaked').map(({ certificate }) => certificate),
    ...[...state.unknownCas, ...state.dropped].filter(({ leaked }) => !leaked),
  ].filter(isNamed);
  return {
    state: {
      ...state,
      trusted: state.trusted.map((ca) => (isNamed(ca.certificate) ? { ...ca, replace: 'leaked' } : ca)),
      unknownCas: state.unknownCas.map((ca) => (isNamed(ca) ? { ...ca, leaked: true } : ca)),
      dropped: state.dropped.map((ca) => (isNamed(ca) ? { ...ca, leaked: true } : ca)),
    },
    notes: fresh.map((ca) => ({ reason: 'Distrusted', message: `Distrust CA ${shortId(ca)}` })),
  };
};

export function whyNotDistrust(situation: Situation): Note | undefined {
  const { settings, observed } = situation;
  if (settings.distrust.length === 0) return undefined;
  const { trust } = observed;
  const wanted = wantedCas(trust, situation);
  const seen = [
    ...casInBundles(situation),
    ...(trust ? [...trustedCas(trust), ...trust.unknownCas, ...trust.dropped] : []),
  ];
  for (const prefix of settings.distrust) {
    const isNamed = ({ fingerprint }: { fingerprint: string }): boolean => fingerprint.startsWith(prefix);
    const fix = situation.issuer.makesCa ? 'Replace it with rotate --ca --leaked' : 'Take it out of your Secret first';
    if (wanted.some(isNamed)) return { reason: 'Distrusted', message: `CA ${prefix} is the one in use. ${fix}.` };
    if (!seen.some(isNamed))
      return {
        reason: 'UnknownCa',
        message: `No CA of this release has the fingerprint ${prefix}. Take it from status.`,
      };
  }
  return undefined;
}
