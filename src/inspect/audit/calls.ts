// What the API server's own calls add to a route. Old failures prove nothing, since the counts never go down. No I/O.
import type { Finding } from '../../plan/model/finding.ts';
import type { Route, Server } from '../../plan/model/route.ts';
import type { Calls } from './call-counts.ts';

export interface Testimony {
  /** Unset without the right to read the counts. */
  calls?: Calls;
  /** Those between two samples. */
  recent?: Calls;
  /** Set if other entries share its counter. They are `explained` if one of them is known to fail. */
  namesakes?: 'explained' | 'audited' | 'unaudited';
  /** A pod answers 404 at the entry's path now. */
  lacksPath?: boolean;
  /** It is an APIService whose condition was checked with the same TLS as its calls. */
  isAvailable?: boolean;
}

const GIVE_CLIENT_CERTIFICATE =
  'Give the API server one (docs/gitops.md#client-authentication), or have the server stop demanding it.';

/** An APIService always gets the aggregator's. */
const demandsCertificate = ({ entry, servers }: Route): boolean =>
  entry.target.kind !== 'apiService' && servers.some(({ answer }) => answer?.demandsClientCertificate);

function causeOf(route: Route, { calls, recent }: Testimony): Pick<Finding, 'message' | 'fix' | 'stalls'> {
  const { entry, servers } = route;
  if (((recent?.failed ? recent : calls)?.notFound ?? 0) > 0) {
    const fix = "Correct the entry's path. If the server's version no longer has this webhook, remove the entry.";
    return { message: `, with 404: the server does not serve ${entry.path ?? 'that path'}`, fix };
  }
  if (demandsCertificate(route))
    return { message: ': the server demands a client certificate', fix: GIVE_CLIENT_CERTIFICATE };
  const see = "Send a matching request with --dry-run=server, or read the API server's log, for its own words.";
  if (servers.some(({ answer }) => answer?.isControlPlanesOwn))
    return { message: '', fix: `The server is the control plane's own, so tell whoever runs that. ${see}` };
  const suspects = 'Its answer may be late or wrong, or something such as a mesh sidecar stands in between.';
  return { message: '', fix: `Read the server's log. ${suspects} ${see}`, stalls: true };
}

function symptomOf(route: Route, testimony: Testimony): Pick<Finding, 'level' | 'message'> | undefined {
  const { calls, recent, lacksPath } = testimony;
  if (recent?.failed) return { level: 'error', message: "the API server's calls are failing now" };
  if (!calls?.failed || recent?.answered) return undefined;
  if (calls.answered === 0) return { level: 'warning', message: 'every call since the API server started has failed' };
  const hasLastingCause = lacksPath === true || demandsCertificate(route);
  return hasLastingCause ? { level: 'warning', message: 'calls have failed since the API server started' } : undefined;
}

function judgeFailures(route: Route, testimony: Testimony): Finding | undefined {
  const { namesakes } = testimony;
  const symptom = namesakes === 'explained' ? undefined : symptomOf(route, testimony);
  if (!symptom) return undefined;
  const cause = causeOf(route, testimony);
  const finding: Finding = { ...cause, ...symptom, reason: 'CallsFailing', message: symptom.message + cause.message };
  if (!namesakes) return finding;
  const message = `${finding.message}. That may be another configuration's entry of the same name`;
  return { ...finding, level: namesakes === 'audited' ? 'warning' : 'info', message };
}

/** Beside a failure, an old success proves nothing either: it may have come first. */
function showsSuccess({ calls, recent, namesakes }: Testimony): boolean {
  if (namesakes || !calls?.answered) return false;
  return calls.failed === 0 || (recent?.answered ?? 0) > 0;
}

/** Its calls have failed, and nothing shows whether they still do. */
export function isInDoubt(route: Route, testimony: Testimony): boolean {
  const { calls, recent, namesakes } = testimony;
  return !namesakes && !!calls?.failed && !recent?.answered && !symptomOf(route, testimony);
}

/** The API server has reached what we could not. */
function vouchedFor(server: Server, isAnswering: boolean, { isAvailable }: Testimony): Server {
  const { finding, answer } = server;
  if (finding?.level !== 'unknown') return server;
  if (answer?.isControlPlanesOwn && (isAnswering || isAvailable)) return { ...server, finding: undefined };
  if (!isAvailable || finding.reason !== 'PodUnseen') return server;
  const message = `${finding.message}, but the API server has verified one of the pods, and holds it to be available`;
  return { ...server, finding: { ...finding, level: 'info', message } };
}

/** For a route that has shown no error of its own. */
export function withTestimony<R extends Route>(route: R, testimony: Testimony): R {
  const failure = judgeFailures(route, testimony);
  const isAnswering = !failure && showsSuccess(testimony);
  const demand: Finding = {
    level: 'info',
    reason: 'ClientCertificateDemanded',
    message: 'its server demands a client certificate, and no call has shown that the API server has one',
    fix: `If calls fail with "certificate required": ${GIVE_CLIENT_CERTIFICATE}`,
  };
  const added = failure ?? (demandsCertificate(route) && !isAnswering ? demand : undefined);
  return {
    ...route,
    findings: added ? [...route.findings, added] : route.findings,
    servers: route.servers.map((server) => vouchedFor(server, isAnswering, testimony)),
  };
}
