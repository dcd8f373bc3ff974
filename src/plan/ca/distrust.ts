import { shortId } from '../../pki/certificate.ts';
import type { Note } from '../model/finding.ts';
import { trustedCas } from '../model/record.ts';
import type { RecordRule } from '../rules.ts';
import { wantedCas, type Situation } from '../situation.ts';
import { casInBundles } from './found.ts';

/** Marks the CAs that an operator distrusts as leaked: each goes once no pod serves under it, and never comes back. */
export const distrust: RecordRule = (record, { settings }) => {
  const isNamed = ({ fingerprint }: { fingerprint: string }): boolean =>
    settings.distrust.some((prefix) => fingerprint.startsWith(prefix));
  const fresh = [
    ...record.trusted.filter(({ replace }) => replace !== 'leaked').map(({ certificate }) => certificate),
    ...[...record.unknownCas, ...record.dropped].filter(({ leaked }) => !leaked),
  ].filter(isNamed);
  return {
    record: {
      ...record,
      trusted: record.trusted.map((ca) => (isNamed(ca.certificate) ? { ...ca, replace: 'leaked' } : ca)),
      unknownCas: record.unknownCas.map((ca) => (isNamed(ca) ? { ...ca, leaked: true } : ca)),
      dropped: record.dropped.map((ca) => (isNamed(ca) ? { ...ca, leaked: true } : ca)),
    },
    notes: fresh.map((ca) => ({ reason: 'Distrusted', message: `Distrust CA ${shortId(ca)}` })),
  };
};

export function whyNotDistrust(situation: Situation): Note | undefined {
  const { settings, observed } = situation;
  if (settings.distrust.length === 0) return undefined;
  const { record } = observed;
  const wanted = wantedCas(record, situation);
  const seen = [
    ...casInBundles(situation),
    ...(record ? [...trustedCas(record), ...record.unknownCas, ...record.dropped] : []),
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
