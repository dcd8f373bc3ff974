// Says once what an `ok` does not stand for in this audit. No I/O.
import { someOf, unique } from '../../lib/lists.ts';
import type { Route } from '../../plan/model/route.ts';
import { showsOurs } from './keepers.ts';

export interface Gaps {
  /** Why the counts of calls were not read. */
  calls?: string;
  /** Why not all runners were listed. */
  runners?: string;
  /** The entries whose calls have failed earlier, and that had none during the audit. */
  inDoubt?: string[];
}

const sentence = (what: string, why: string): string => `${what}: ${why.replace(/\.$/, '')}.`;

function ofPaths(routes: Route[]): string | undefined {
  const pods = routes.flatMap(({ servers }) => servers.flatMap(({ pod }) => pod ?? []));
  const what = 'Whether the control plane can reach the pods, past any firewall';
  const forbiddenIn = unique(pods.filter(({ reach }) => reach?.is === 'forbidden').map(({ namespace }) => namespace));
  if (forbiddenIn.length > 0) return sentence(what, `it needs "get" on pods/proxy in ${someOf(forbiddenIn)}`);
  const failed = pods.find(({ reach }) => reach?.is === 'untested')?.reach;
  return failed?.why && sentence(what, failed.why);
}

export function untestedOf(routes: Route[], { calls, runners, inDoubt = [] }: Gaps): string[] {
  return [
    ofPaths(routes),
    calls && sentence("Whether the API server's own calls succeed, past the handshake", calls),
    inDoubt.length > 0
      ? sentence(
          `Whether calls of ${someOf(inDoubt)} still fail`,
          'some have since the API server started, and none was made just now. Repeat a request while audit runs',
        )
      : undefined,
    runners && routes.some(showsOurs)
      ? sentence('Whether a release renews what webhook-certs made', runners)
      : undefined,
  ].flatMap((each) => (each ? [each] : []));
}
