// Pods, as seen through the API server.
//
// Port-forward leads to localhost in the pod, while the API server calls the pod's address. Its proxy dials that
// address too, and so tells whether the two differ.
import type { Client } from '../../kube/client.ts';
import { ApiError, hasStatus } from '../../kube/errors.ts';
import { forwardPort } from '../../kube/port-forward.ts';
import { hostAndPort } from '../../lib/addresses.ts';
import { messageOf } from '../../lib/errors.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Answer } from '../../plan/model/route.ts';
import type { ControlPlane } from './control-plane.ts';
import type { Endpoint } from './endpoints.ts';
import { handshake, inEitherProtocol, USUAL_PATIENCE, type Greeting } from './probe.ts';

export interface ForwardedAnswer extends Answer {
  /** Nothing listens on localhost. That is a fault only if nothing listens on the pod's address either. */
  isLocalhostClosed?: boolean;
}

/** Each tunnel is a new connection to the API server. A node that is down must not hold up the others. */
const [MOST_TUNNELS, TURN_PATIENCE] = [16, SECOND];
/** Through a slower tunnel, silence says nothing of the pod. */
const LONGEST_LAG = 2 * SECOND;
const MOST_ROUND_TRIPS = 2;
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

function withoutLag(answer: Answer, lag: number): Answer {
  if (answer.isSilent && lag > LONGEST_LAG) return { error: 'it is too slow, or has stalled' };
  return answer.waited ? { ...answer, waited: Math.max(0, answer.waited - MOST_ROUND_TRIPS * lag) } : answer;
}

export class Forwarder {
  readonly #client: Client;
  readonly #controlPlane: ControlPlane;
  readonly #inTurn = takingTurns(MOST_TUNNELS, TURN_PATIENCE);
  readonly #forbiddenIn = new Map<string, Answer>();

  constructor(client: Client, controlPlane: ControlPlane) {
    this.#client = client;
    this.#controlPlane = controlPlane;
  }

  /** Names the right that was found to be missing. */
  get whyForbidden(): string | undefined {
    const [first] = this.#forbiddenIn.values();
    return first?.error;
  }

  probe(endpoint: Endpoint, port: number, name: string, patience = USUAL_PATIENCE): Promise<ForwardedAnswer> {
    const wait = { what: `port-forward to pod ${endpoint.name ?? ''}`, isOptional: true };
    return this.#client.options.deadline.during(wait, async () => {
      const answer = await inEitherProtocol((protocol) =>
        this.#inTurn(() => this.#onLocalhost(endpoint, port, { name, protocol, patience })),
      );
      return this.#alsoAtAddress(answer, endpoint, port);
    });
  }

  async #alsoAtAddress(answer: ForwardedAnswer, endpoint: Endpoint, port: number): Promise<ForwardedAnswer> {
    if (!answer.chain && !(answer.isLocalhostClosed && endpoint.ready)) return answer;
    const reach = await this.#controlPlane.dial(endpoint, port);
    if (reach.is === 'refused') {
      const refusal = `the API server is refused at ${hostAndPort(endpoint.address, port)}`;
      return answer.chain
        ? { error: `the server listens on localhost, but ${refusal}`, fault: 'localhostOnly' }
        : { error: refusal, fault: 'closed' };
    }
    if (answer.chain || reach.is !== 'forbidden') return answer;
    return {
      ...answer,
      error: `${answer.error ?? ''}, and ${reach.why ?? ''} to try the pod's address`,
      isForbidden: true,
    };
  }

  async #onLocalhost({ namespace, name = '' }: Endpoint, port: number, greeting: Greeting): Promise<ForwardedAnswer> {
    if (this.#forbiddenIn.has(namespace)) return this.#forbid(namespace);
    try {
      const tunnel = await forwardPort(this.#client, namespace, name, port);
      const answer: Answer = tunnel.errored ? {} : await handshake(tunnel, `port ${port}`, greeting);
      const isConclusive = answer.chain !== undefined || answer.fault === 'notTls' || answer.refusesHttp1;
      return tunnel.errored && !isConclusive ? tunnelFailure(tunnel.errored, port) : withoutLag(answer, tunnel.lag);
    } catch (error) {
      if (hasStatus(error, 403) && error.message.includes('pods/portforward')) return this.#forbid(namespace);
      // A tunnel that did not open has not come near the pod, whoever refused it.
      return { error: error instanceof ApiError ? error.message : `it did not open: ${messageOf(error)}` };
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
}
