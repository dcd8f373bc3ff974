// Warns of an entry that calls a port which its Service lacks. No certificate mends that, and no hook fails for it.
import { targetName } from '../../settings/names.ts';
import { asSentence } from '../judge/verdict.ts';
import type { Finding } from '../model/finding.ts';
import type { Situation } from '../situation.ts';

/** Only once nothing in `planned` is awaited. Only the first: it becomes an Event, and 200 CRDs may share the fault. */
export function wrongPortFindings(planned: Finding[], { observed, now }: Situation): Finding[] {
  if (planned.some(({ waitUntil = 0 }) => waitUntil > now)) return [];
  for (const { entry, obstacles } of observed.certificates.flatMap(({ pods }) => pods.traces ?? [])) {
    const wrongPort = obstacles.find(({ reason }) => reason === 'PortMissing');
    if (!wrongPort) continue;
    const { message, fix = '' } = asSentence(wrongPort);
    const subject = `Calls of ${entry.name} in ${targetName(entry.target)} fail.`;
    return [{ level: 'warning', reason: 'PortMissing', message: `${subject} ${message} ${fix}` }];
  }
  return [];
}
