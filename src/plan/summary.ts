// Decides what to publish about a release.
import { formatTime, HOUR } from '../lib/time.ts';
import { targetName } from '../settings/names.ts';
import { stageOf } from './ca/stage.ts';
import type { Summary } from './model/summary.ts';
import type { Situation } from './situation.ts';

/** How often a watch that has nothing new to say publishes its last success. */
export const WATCH_REPORT_INTERVAL = HOUR;

/** How a pass of `watch` ended. */
export interface WatchOutcome {
  /** A reason code. Messages may name Secrets' contents, such as a subject. */
  failure?: string;
}

export function summarize(situation: Situation): Summary {
  const { observed, certificates, owned } = situation;
  const { record } = observed;
  const [first, ...others] = certificates.map(
    ({ settings: { secret }, chain }) =>
      chain && { secret, fingerprint: chain[0].fingerprint, notAfter: formatTime(chain[0].notAfter) },
  );
  return {
    certificate: first && { fingerprint: first.fingerprint, notAfter: first.notAfter },
    additionalCertificates: others.length > 0 ? others.filter((each) => each !== undefined) : undefined,
    cas:
      record?.trusted.map((ca) => ({
        fingerprint: ca.certificate.fingerprint,
        notAfter: formatTime(ca.certificate.notAfter),
        stage: stageOf(ca, record, situation).is,
        leaked: ca.replace === 'leaked' || undefined,
      })) ?? [],
    targets: owned
      .map(({ target }) => target.ref)
      .filter(({ cluster }) => !cluster)
      .sort((a, b) => (targetName(a) < targetName(b) ? -1 : 1))
      .map(({ kind, name }) => ({ kind, name })),
  };
}

export function watchReport(published: Summary['watch'], { failure }: WatchOutcome, now: number): Summary['watch'] {
  const { succeededAt } = published ?? {};
  if (failure) return { succeededAt, failure };
  const isRecent = succeededAt !== undefined && Math.abs(now - Date.parse(succeededAt)) < WATCH_REPORT_INTERVAL;
  return { succeededAt: isRecent && !published?.failure ? succeededAt : formatTime(now) };
}
