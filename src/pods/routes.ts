// The two ways to a pod, and how far what each shows can be believed.
//
// Port-forward names the pod, so what answers is the pod. An address is the pod's only in the cluster's network: on a
// laptop it is dropped, rejected, or answered by some other host. So from outside, port-forward is tried first, and an
// address is believed only once one has shown a certificate that no stranger could have.
import { covers, hostAndPort } from '../addresses.ts';
import type { Client } from '../kube/client.ts';
import type { Log } from '../log.ts';
import type { Served } from '../model/observed.ts';
import type { Chain } from '../pki/certificate.ts';
import type { Endpoint } from './endpoints.ts';
import { probe } from './probe.ts';

type Route = 'address' | 'forward';

export interface RouteOptions {
  namespace: string;
  mayForward: boolean;
  /** Nothing says that this machine is in the pods' network. */
  isOutside: boolean;
}

/** How the release's own certificates are known. */
export interface Marks {
  hostOf(endpoint: Endpoint): string;
  /** It is the serving Secret's, or under one of the release's CAs. */
  isKnown(chain: Chain): boolean;
}

export interface Sighting {
  /** In the order of the endpoints. */
  answers: Served[];
  /** Why some of them may not be the pods' own. */
  doubt?: string;
}

type Answers = Partial<Record<Route, Served>>;

/** Each tunnel is a connection to the API server. */
const MOST_TUNNELS = 16;

export function probeWithin(client: Client, address: string, port: number, name: string): Promise<Served> {
  const wait = { what: `the webhook at ${hostAndPort(address, port)} to show its certificate`, isOptional: true };
  return client.options.deadline.during(wait, () => probe(address, port, name));
}

/** Of a pod's several ports, the one that is most like the webhook's. */
function likeliest(answers: Served[], host: string): Served | undefined {
  const ours = answers.find(({ chain }) => chain && covers(chain[0].names, host));
  return ours ?? answers.find(({ chain }) => chain) ?? answers[0];
}

/** Looks at the pods, and remembers for the rest of the run which route works. */
export class Routes {
  readonly #client: Client;
  readonly #options: RouteOptions;
  readonly #log: Log;
  /** The routes by which a pod has really been seen. */
  readonly #proven = new Set<Route>();
  /** The routes that are not tried again, and why. */
  readonly #givenUp: Answers = {};
  readonly #openAtAddress = new Set<string>();
  readonly #tunnels: Promise<unknown>[] = [];
  #tunnelCount = 0;
  #hasWarned = false;

  constructor(client: Client, options: RouteOptions, log: Log) {
    this.#client = client;
    this.#options = options;
    this.#log = log;
  }

  /** Pods were seen, but none at its address. A Service's address would fare no better. */
  get isByForwardOnly(): boolean {
    return this.#proven.has('forward') && !this.#proven.has('address');
  }

  get #believesAddresses(): boolean {
    return !this.#options.isOutside || this.#proven.has('address');
  }

  async look(endpoints: Endpoint[], marks: Marks): Promise<Sighting> {
    const tried = await Promise.all(endpoints.map((endpoint) => this.#try(endpoint, marks)));
    const silent = tried.find(({ address }) => address && !address.chain && !address.closed)?.address;
    // Waiting for addresses in every round would slow the whole run.
    if (silent && this.isByForwardOnly && this.#options.isOutside) this.#givenUp.address = silent;
    const answers = endpoints.map((endpoint, index) => this.#judge(endpoint, tried[index] ?? {}, marks));
    if (answers.some(({ chain }) => !chain) || !this.#believesAddresses) this.#warnOfRight();
    const doubted = endpoints.find((_, index) => answers[index]?.chain && !tried[index]?.forward?.chain);
    if (!doubted || this.#believesAddresses) return { answers };
    return { answers, doubt: `what answers at ${doubted.address} may be another host of this machine's network` };
  }

  #warnOfRight(): void {
    const { error } = this.#givenUp.forward ?? {};
    if (!error || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#log.warn(`Not every pod can be seen from here, and port-forward is forbidden: ${error}.`, {
      reason: 'Forbidden',
    });
  }

  #order({ name }: Endpoint): Route[] {
    if (!this.#options.mayForward || !name) return ['address'];
    const forwardsFirst = this.#options.isOutside
      ? this.#proven.has('forward') || !this.#proven.has('address')
      : this.isByForwardOnly;
    return forwardsFirst ? ['forward', 'address'] : ['address', 'forward'];
  }

  async #try(endpoint: Endpoint, marks: Marks): Promise<Answers> {
    const host = marks.hostOf(endpoint);
    const answers: Answers = {};
    for (const route of this.#order(endpoint)) {
      const probePort = (port: number): Promise<Served> =>
        route === 'address'
          ? probeWithin(this.#client, endpoint.address, port, host)
          : this.#forward(endpoint, port, host);
      const answer = this.#givenUp[route] ?? likeliest(await Promise.all(endpoint.ports.map(probePort)), host);
      if (!answer) break;
      answers[route] = answer;
      const { chain, closed } = answer;
      const isProof =
        chain &&
        (route === 'forward' || !this.#options.isOutside || (covers(chain[0].names, host) && marks.isKnown(chain)));
      if (isProof) this.#proven.add(route);
      if (chain || (closed && route === 'address' && this.#believesAddresses)) break;
    }
    return answers;
  }

  #forward(endpoint: Endpoint, port: number, host: string): Promise<Served> {
    const wait = { what: `port-forward to pod ${endpoint.name ?? ''}`, isOptional: true };
    const lane = this.#tunnelCount++ % MOST_TUNNELS;
    const work = async (): Promise<Served> => this.#givenUp.forward ?? this.#throughTunnel(endpoint, port, host);
    const answer = (this.#tunnels[lane] ?? Promise.resolve()).then(work, work);
    this.#tunnels[lane] = answer;
    return this.#client.options.deadline.during(wait, () => answer);
  }

  async #throughTunnel({ name: pod = '', address }: Endpoint, port: number, host: string): Promise<Served> {
    const { probeForwarded, isClosedAtAddress } = await import('./forwarded.ts');
    const target = { namespace: this.#options.namespace, pod, port };
    const { isForbidden, ...served } = await probeForwarded(this.#client, target, host);
    if (isForbidden) this.#givenUp.forward = served;
    const key = `${pod} ${address} ${port}`;
    if (!served.chain || this.#openAtAddress.has(key)) return served;
    if (await isClosedAtAddress(this.#client, target))
      return {
        error: `the server listens on localhost, but the API server is refused at ${hostAndPort(address, port)}`,
      };
    this.#openAtAddress.add(key);
    return served;
  }

  #judge(endpoint: Endpoint, { address, forward }: Answers, marks: Marks): Served {
    if (forward?.chain) return forward;
    if (!address) return { error: `Service ${endpoint.service} leads to none of its ports` };
    const direct = this.#believed(address, endpoint, marks);
    if (!forward || direct.chain) return direct;
    // A server may listen on the pod's address alone, unless it is not ready and its like were found on localhost.
    const isDown = forward.closed === true && !endpoint.ready && this.#proven.has('forward');
    return {
      error: [direct.error, forward.error].join('; by port-forward: '),
      closed: direct.closed === true || isDown,
    };
  }

  #believed(answer: Served, endpoint: Endpoint, marks: Marks): Served {
    const { chain, error } = answer;
    if (this.#believesAddresses) return answer;
    // A firewall rejects a connection in the same way as a port on which nothing listens.
    if (!chain) return { error };
    if (covers(chain[0].names, marks.hostOf(endpoint)) || marks.isKnown(chain)) return answer;
    return {
      error: `${endpoint.address} shows a certificate that has nothing to do with this release, and may not be the pod`,
    };
  }
}
