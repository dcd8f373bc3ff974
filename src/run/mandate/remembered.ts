// Whether an entry that only the record leads to shows by itself that it is the release's. Whoever may write the
// Secrets can put any target, host or certificate into them, but cannot change the entry or forge a key. No I/O.
import { isSame } from '../../pki/certificate.ts';
import { whyRefused } from '../../pki/verify.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { Observed, PresentTarget } from '../../plan/model/observed.ts';
import { namedEntries } from '../../plan/targets/ownership.ts';
import type { Settings } from '../../settings/settings.ts';

function trustsOurKey({ cas, host }: Entry, { record, user, certificates }: Observed, now: number): boolean {
  const signers = [...(record?.ownCas ?? []), ...(user?.signer ? [user.signer] : [])];
  if (signers.some(({ chain }) => cas.some((ca) => isSame(ca, chain[0])))) return true;
  const chains = certificates.flatMap(({ serving }) => (serving?.chain && !serving.fault ? [serving.chain] : []));
  // One that has expired is judged as it was at its end.
  return chains.some((chain) => !whyRefused(chain, cas, host, Math.min(now, chain[0].notAfter)));
}

/** `settings` must hold no name outside their namespace that a person has not typed. */
export function isEvidentlyOurs(
  { target, entry }: { target: PresentTarget; entry: Entry },
  settings: Settings,
  observed: Observed,
  now: number,
): boolean {
  return (
    target.registeredByUs ||
    (!target.ref.cluster && entry.service?.namespace === settings.namespace) ||
    namedEntries(target, settings).includes(entry) ||
    trustsOurKey(entry, observed, now)
  );
}
