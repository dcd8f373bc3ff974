// Gathers what the API server says of its own calls, for the routes on which we have found no error.
import type { Survey } from '../../cluster/pods/survey.ts';
import { findEntries } from '../../cluster/route/entries.ts';
import { minorVersion } from '../../kube/about-server.ts';
import { verdictOf } from '../../plan/judge/verdict.ts';
import type { Route } from '../../plan/model/route.ts';
import { counterOf, NO_CALLS, takeLaterSample, type Calls, type Sample } from './call-counts.ts';
import { isInDoubt, withTestimony, type Testimony } from './calls.ts';

/** From this version, the check behind an APIService's condition verifies the certificate. */
const VERIFYING_MINOR = 36;

const fails = (route: Route): boolean => verdictOf(route) === 'error';

const minus = (later: Calls, earlier: Calls): Calls => ({
  answered: later.answered - earlier.answered,
  failed: later.failed - earlier.failed,
  notFound: later.notFound - earlier.notFound,
});

/** How many webhooks of the cluster count under each name. Undefined if they cannot be listed. */
async function countWebhooks({ client }: Survey): Promise<Map<string, string[]> | undefined> {
  const { entries, unread } = await findEntries(client, (entry) => [counterOf(entry)], [], ['validating', 'mutating']);
  return unread.size > 0 ? undefined : Map.groupBy(entries, (counter) => counter);
}

function namesakesOf(route: Route, audited: Route[], all: Map<string, string[]> | undefined): Testimony['namesakes'] {
  if (!route.entry.scope) return undefined;
  const count = all ? (all.get(counterOf(route.entry))?.length ?? 0) : Infinity;
  if (count <= 1) return undefined;
  return audited.some(fails) ? 'explained' : audited.length >= count ? 'audited' : 'unaudited';
}

async function lacksPath({ controlPlane }: Survey, { entry, servers }: Route): Promise<boolean> {
  const pod = servers.find((server) => server.pod?.reach?.is === 'reached')?.pod;
  const port = pod?.ports[0];
  return pod !== undefined && port !== undefined && controlPlane.lacksPath(pod, port, entry.path ?? '/');
}

const isUnseenApi = (route: Route): boolean =>
  route.entry.target.kind === 'apiService' && !route.entry.unavailable && verdictOf(route) === 'unknown';

/** `first` is a sample from before the routes were followed, if there is one. */
export async function hearApiServer<R extends Route>(
  survey: Survey,
  routes: R[],
  first?: Sample,
): Promise<{ routes: R[]; inDoubt: R[] }> {
  const open = routes.filter((route) => !fails(route));
  const callsIn = (sample: Sample, { entry }: Route): Calls => sample.calls.get(counterOf(entry)) ?? NO_CALLS;
  const hasFailed = first && open.some((route) => callsIn(first, route).failed > 0);
  const isCounted = first && open.some((route) => route.entry.scope && first.calls.has(counterOf(route.entry)));
  const [later, webhooks, minor] = await Promise.all([
    hasFailed ? takeLaterSample(survey.client, first) : undefined,
    isCounted ? countWebhooks(survey) : undefined,
    open.some(isUnseenApi) ? minorVersion(survey.client) : 0,
  ]);
  const byCounter = Map.groupBy(routes, ({ entry }) => counterOf(entry));

  async function testimonyOn(route: Route): Promise<Testimony> {
    const isAvailable = isUnseenApi(route) && (minor >= VERIFYING_MINOR || route.entry.skipsVerification);
    if (!first) return { isAvailable };
    const calls = callsIn(later ?? first, route);
    return {
      isAvailable,
      calls,
      recent: later && minus(calls, callsIn(first, route)),
      namesakes: namesakesOf(route, byCounter.get(counterOf(route.entry)) ?? [], webhooks),
      lacksPath: calls.notFound > 0 && (await lacksPath(survey, route)),
    };
  }
  const heard = await Promise.all(
    routes.map(async (route) => ({ route, testimony: fails(route) ? undefined : await testimonyOn(route) })),
  );
  return {
    routes: heard.map(({ route, testimony }) => (testimony ? withTestimony(route, testimony) : route)),
    inDoubt: heard.filter(({ route, testimony }) => testimony && isInDoubt(route, testimony)).map(({ route }) => route),
  };
}
