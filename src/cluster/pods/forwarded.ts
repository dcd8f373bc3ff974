// Pods, as seen through the API server.
//
// Port-forward leads to localhost in the pod, while the API server calls the pod's address. Its proxy dials that
// address too, and so tells whether the two differ.
import type { Client } from '../../kube/client.ts';
import { ApiError, hasStatus } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import { forwardPort } from '../../kube/port-forward.ts';
import { hostAndPort } from '../../lib/addresses.ts';
import { messageOf } from '../../lib/errors.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Answer } from '../../plan/model/route.ts';
import type { Endpoint } from './endpoints.ts';
import { handshake } from './probe.ts';

export interface ForwardedAnswer extends Answer {
  /** Nothing listens on localhost. That is a fault only if nothing listens on the pod's address either. */
  isLocalhostClosed?: boolean;
}

type AtAddress = 'refused' | 'forbidden' | 'notRefused';

/** Each tunnel is a new connection to the API server. A node that is down must not hold up the others. */
const [MOST_OPENING, OPENING_PATIENCE] = [16, SECOND];
const PROXY_TIMEOUT = 2 * SECOND;
const REFUSED = /connection refused/i;
const RESET = /reset by peer|broken pipe/i;

/** The container runtime tells through the tunnel what became of its own connection to the port. */
function tunnelFailure(error: unknown, port: number): ForwardedAnswer {
  const message = messageOf(error);
  if (message.includes(`:${port}`) && RESET.test(message))
    return { error: 'it closed the connection', fault: 'noHandshake' };
  if (!REFUSED.test(message)) return { error: message };
  return { error: `nothing listens on localhost:${port} in the pod, which is where it leads`, isLocalhostClosed: true };
}

export class Forwarder {
  readonly #client: Client;
  readonly #inTurn = takingTurns(MOST_OPENING, OPENING_PATIENCE);
  readonly #forbiddenIn = new Map<string, Answer>();
  readonly #atAddress = new Map<string, Promise<AtAddress>>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Names the right that was found to be missing. */
  get whyForbidden(): string | undefined {
    const [first] = this.#forbiddenIn.values();
    return first?.error;
  }

  probe(endpoint: Endpoint, port: number, host: string): Promise<ForwardedAnswer> {
    const wait = { what: `port-forward to pod ${endpoint.name ?? ''}`, isOptional: true };
    return this.#client.options.deadline.during(wait, () => this.#onBothSides(endpoint, port, host));
  }

  async #onBothSides(endpoint: Endpoint, port: number, host: string): Promise<ForwardedAnswer> {
    const answer = await this.#onLocalhost(endpoint, port, host);
    if (!answer.chain && !(answer.isLocalhostClosed && endpoint.ready)) return answer;
    const atAddress = await this.#dialAddress(endpoint, port);
    if (atAddress === 'refused') {
      const refusal = `the API server is refused at ${hostAndPort(endpoint.address, port)}`;
      return answer.chain
        ? { error: `the server listens on localhost, but ${refusal}`, fault: 'localhostOnly' }
        : { error: refusal, fault: 'closed' };
    }
    if (answer.chain || atAddress === 'notRefused') return answer;
    const right = `it needs "get" on pods/proxy in namespace ${endpoint.namespace} to try the pod's address`;
    return { ...answer, error: `${answer.error ?? ''}, and ${right}`, isForbidden: true };
  }

  async #onLocalhost({ namespace, name = '' }: Endpoint, port: number, host: string): Promise<ForwardedAnswer> {
    try {
      const tunnel = await this.#inTurn(async () =>
        this.#forbiddenIn.has(namespace) ? undefined : forwardPort(this.#client, namespace, name, port),
      );
      if (!tunnel) return this.#forbid(namespace);
      const answer: Answer = tunnel.errored ? {} : await handshake(tunnel, `port ${port}`, host);
      const isConclusive = answer.chain !== undefined || answer.fault === 'notTls';
      return tunnel.errored && !isConclusive ? tunnelFailure(tunnel.errored, port) : answer;
    } catch (error) {
      if (hasStatus(error, 403) && error.message.includes('pods/portforward')) return this.#forbid(namespace);
      return error instanceof ApiError ? { error: error.message } : tunnelFailure(error, port);
    }
  }

  #forbid(namespace: string): Answer {
    // A WebSocket needs "get", and since Kubernetes 1.35 "create" as well.
    const answer = {
      error: `it needs "get" and "create" on pods/portforward in namespace ${namespace}`,
      isForbidden: true,
    };
    this.#forbiddenIn.set(namespace, answer);
    return answer;
  }

  /** A port that was not refused is not dialled again in this run. */
  async #dialAddress({ namespace, name = '', address }: Endpoint, port: number): Promise<AtAddress> {
    const key = `${namespace}/${name} ${address} ${port}`;
    const dial = async (): Promise<AtAddress> => {
      const path = `${namespaced(namespace, 'pods')}/https:${encodeURIComponent(name)}:${port}/proxy/`;
      const error = await this.#client.whyProxyFails(path, PROXY_TIMEOUT);
      if (hasStatus(error, 400, 500, 502, 503) && REFUSED.test(error.message)) return 'refused';
      return hasStatus(error, 403) && error.message.includes('pods/proxy') ? 'forbidden' : 'notRefused';
    };
    const dialled = this.#atAddress.get(key) ?? this.#inTurn(dial);
    this.#atAddress.set(key, dialled);
    if ((await dialled) === 'refused') this.#atAddress.delete(key);
    return dialled;
  }
}
