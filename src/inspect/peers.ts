// Releases that sign with one CA of the user's, and whose pods verify each other. No I/O.
import { unique } from '../lib/lists.ts';
import type { FoundRelease } from '../settings/release/found.ts';
import type { Runner } from '../settings/release/runners.ts';

const sharedCaOf = ({ values }: Runner): unknown =>
  values['peer-trust'] === true ? values['issuer-secret'] : undefined;

/** Each moves to a new CA when its own runner comes, which can be hours after the other. */
export function whyPeersAreApart({ secret, runners: [own], neighbours = [] }: FoundRelease): string | undefined {
  const ca = own && sharedCaOf(own);
  const others = neighbours
    .filter((runner) => typeof ca === 'string' && sharedCaOf(runner) === ca)
    .map(({ values }) => String(values.secret));
  if (others.length === 0 || typeof ca !== 'string') return undefined;
  return (
    `Secrets ${unique([secret, ...others]).join(' and ')} share the CA in ${ca}, but each has a runner of its own, so their pods distrust ` +
    'each other for a while when that CA changes. Keep one release, and list the other Secrets in its additionalCertificates.'
  );
}
