// Asks the servers at the ends of routes what they serve, each once for each name.
import { runsOnThisMachine } from '../../kube/about-server.ts';
import { isLoopback } from '../../lib/loopback.ts';
import { handshakeLimit, type TargetEntry } from '../../plan/model/entry.ts';
import type { Answer } from '../../plan/model/route.ts';
import type { Endpoint } from '../pods/endpoints.ts';
import { probeWithin, USUAL_PATIENCE } from '../pods/probe.ts';
import type { Survey } from '../pods/survey.ts';
import type { Destination } from './resolve.ts';

export interface AskOptions {
  probesPods?: boolean;
  /** Connect to the hosts of URLs and ExternalNames. */
  probesUrls?: boolean;
  /** Connect to endpoints that name no pod, also from a machine that is not the API server's. */
  probesAddresses?: boolean;
  onAnswer?: (answered: number, asked: number) => void;
}

/** Each gives undefined for a server that was not to be asked. */
export interface Answers {
  ofEndpoint(entry: TargetEntry, endpoint: Endpoint): Answer | undefined;
  ofHost(entry: TargetEntry, host: string): Answer | undefined;
}

type Resolved = [TargetEntry, Destination];

const CONTROL_PLANES_OWN: Answer = { isControlPlanesOwn: true };

/** Even past an entry's own limit, since a certificate that comes late still tells more than none. */
const patienceFor = (entry: TargetEntry): number => Math.max(handshakeLimit(entry), USUAL_PATIENCE);

const hostKey = ({ host, port }: TargetEntry, externalHost: string): string => [host, externalHost, port].join(' ');

/** Only there do loopback, and the addresses that the control plane keeps to itself, mean what they do to it. */
async function isBesideApiServer({ client }: Survey, resolved: Resolved[], options: AskOptions): Promise<boolean> {
  const matters = resolved.some(
    ([, { endpoints, externalHost = '' }]) =>
      (options.probesUrls === true && isLoopback(externalHost)) ||
      (options.probesPods === true && endpoints.some(({ name }) => !name)),
  );
  return matters && runsOnThisMachine(client);
}

export async function askServers(survey: Survey, resolved: Resolved[], options: AskOptions): Promise<Answers> {
  const { probesPods, probesUrls, probesAddresses = false, onAnswer } = options;
  const isBeside = await isBesideApiServer(survey, resolved, options);
  const mayDialHost = (host: string): boolean => isBeside || !isLoopback(host);
  const mayDial = ({ name, address }: Endpoint): boolean =>
    name !== undefined || isBeside || (probesAddresses && !isLoopback(address));

  const questions = resolved.flatMap(([entry, { endpoints }]) =>
    endpoints.filter(mayDial).map((endpoint) => ({ endpoint, host: entry.host, patience: patienceFor(entry) })),
  );
  const pods = probesPods ? survey.unasked(questions) : [];
  const external = resolved.flatMap(([entry, { externalHost: host }]) =>
    probesUrls && host !== undefined && mayDialHost(host) ? [{ entry, host, patience: patienceFor(entry) }] : [],
  );
  const patientLast = external.sort((a, b) => a.patience - b.patience);
  const hosts = new Map(patientLast.map((each) => [hostKey(each.entry, each.host), each]));

  let answered = 0;
  const count = (): void => onAnswer?.(++answered, pods.length + hosts.size);
  const asking = [...hosts].map(async ([key, { entry, host, patience }]): Promise<[string, Answer]> => [
    key,
    await probeWithin(survey.client, host, entry.port, entry.host, patience).finally(count),
  ]);
  const [ofHosts] = await Promise.all([Promise.all(asking).then((all) => new Map(all)), survey.ask(pods, count)]);

  return {
    ofHost: (entry, host) => (mayDialHost(host) ? ofHosts.get(hostKey(entry, host)) : CONTROL_PLANES_OWN),
    ofEndpoint(entry, endpoint) {
      const answer = survey.answerTo({ endpoint, host: entry.host });
      if (endpoint.name !== undefined || isBeside || !probesPods || answer?.chain) return answer;
      // Such an address may well turn away all but the API server.
      return CONTROL_PLANES_OWN;
    },
  };
}
