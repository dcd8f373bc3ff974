// The two ways to a pod, and how far what each shows can be believed.
//
// Port-forward names the pod, so what answers is the pod. An address is the pod's only in the cluster's network: on a
// laptop it is dropped, rejected, or answered by some other host. So from outside, port-forward is tried first, and an
// address is believed only once one has shown a certificate that no stranger could have.
import type { Client } from '../../kube/client.ts';
import { covers } from '../../lib/addresses.ts';
import type { Log } from '../../lib/log.ts';
import type { Chain } from '../../pki/certificate.ts';
import type { Answer } from '../../plan/model/route.ts';
import { ControlPlane } from './control-plane.ts';
import type { Endpoint } from './endpoints.ts';
import { Forwarder, type ForwardedAnswer } from './forwarded.ts';
import { probeWithin } from './probe.ts';

type Way = 'address' | 'forward';

export interface ViewerOptions {
  mayForward: boolean;
  /** Nothing says that this machine is in the pods' network. */
  isOutside: boolean;
  /** Hears once that port-forward is forbidden, if a pod stays unseen for that. */
  log?: Log;
}

/** What does this pod serve for this name? */
export interface Question {
  endpoint: Endpoint;
  host: string;
  /** How long to wait for the handshake, if longer than usual. */
  patience?: number;
  /** Whether the chain is from a CA that the asker expects there. Without this, only the name tells a stranger. */
  isExpected?: (chain: Chain) => boolean;
}

export interface Sighting {
  /** In the order of the questions. */
  answers: Answer[];
  /** Why some of them may not be the pods' own. */
  doubt?: string;
}

type AnswersByWay = Partial<Record<Way, ForwardedAnswer>>;

/** Of a pod's several ports, the one that is most like the webhook's. */
function likeliest(answers: ForwardedAnswer[], host: string): ForwardedAnswer | undefined {
  const named = answers.find(({ chain }) => chain && covers(chain[0].names, host));
  return named ?? answers.find(({ chain }) => chain) ?? answers[0];
}

/** Looks at pods, and remembers for the rest of the run which way works. */
export class PodViewer {
  readonly controlPlane: ControlPlane;
  readonly #client: Client;
  readonly #options: ViewerOptions;
  readonly #forwarder: Forwarder;
  /** The ways by which a pod has really been seen. */
  readonly #proven = new Set<Way>();
  /** Why addresses are not tried again. */
  #addressesGivenUp: Answer | undefined;
  #hasWarned = false;

  constructor(client: Client, options: ViewerOptions) {
    this.#client = client;
    this.#options = options;
    this.controlPlane = new ControlPlane(client);
    this.#forwarder = new Forwarder(client, this.controlPlane);
  }

  /** Pods were seen, but none at its address. A Service's address would fare no better. */
  get isByForwardOnly(): boolean {
    return this.#proven.has('forward') && !this.#proven.has('address');
  }

  get #believesAddresses(): boolean {
    return !this.#options.isOutside || this.#proven.has('address');
  }

  /** Asks many at once, so pods that hang cost one timeout together. */
  async look(questions: Question[], onAnswer?: () => void): Promise<Sighting> {
    const tried = await Promise.all(questions.map((question) => this.#try(question).finally(onAnswer)));
    const silent = tried.find(({ address }) => address && !address.chain && !address.fault)?.address;
    // Waiting for addresses in every round would slow the whole run.
    if (silent && this.isByForwardOnly && this.#options.isOutside) this.#addressesGivenUp = silent;
    const answers = questions.map((question, index) => this.#judge(question, tried[index] ?? {}));
    if (answers.some(({ chain }) => !chain) || !this.#believesAddresses) this.#warnOfRight();
    const doubted = questions.find((_, index) => answers[index]?.chain && !tried[index]?.forward?.chain);
    if (!doubted || this.#believesAddresses) return { answers };
    const doubt = `what answers at ${doubted.endpoint.address} may be another host of this machine's network`;
    return { answers, doubt };
  }

  #warnOfRight(): void {
    const why = this.#forwarder.whyForbidden;
    if (!why || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#options.log?.warn(`Not every pod can be seen from here, and port-forward is forbidden: ${why}.`, {
      reason: 'Forbidden',
    });
  }

  #order({ name }: Endpoint): Way[] {
    if (!this.#options.mayForward || !name) return ['address'];
    const forwardsFirst = this.#options.isOutside
      ? this.#proven.has('forward') || !this.#proven.has('address')
      : this.isByForwardOnly;
    return forwardsFirst ? ['forward', 'address'] : ['address', 'forward'];
  }

  async #ask(way: Way, { endpoint, host, patience }: Question): Promise<ForwardedAnswer | undefined> {
    const askPort = async (port: number): Promise<ForwardedAnswer> =>
      way === 'forward'
        ? this.#forwarder.probe(endpoint, port, host, patience)
        : (this.#addressesGivenUp ?? probeWithin(this.#client, endpoint.address, port, host, patience));
    return likeliest(await Promise.all(endpoint.ports.map(askPort)), host);
  }

  async #try(question: Question): Promise<AnswersByWay> {
    const answers: AnswersByWay = {};
    for (const way of this.#order(question.endpoint)) {
      const answer = await this.#ask(way, question);
      if (!answer) break;
      answers[way] = answer;
      if (answer.chain && this.#proves(way, answer.chain, question)) this.#proven.add(way);
      if (answer.chain || this.#isLastWord(way, answer, question.endpoint)) break;
    }
    return answers;
  }

  #proves(way: Way, chain: Chain, { host, isExpected }: Question): boolean {
    if (way === 'forward' || !this.#options.isOutside) return true;
    return covers(chain[0].names, host) && (isExpected?.(chain) ?? true);
  }

  #isLastWord(way: Way, { fault }: Answer, { ready }: Endpoint): boolean {
    if (way === 'forward') return fault !== undefined;
    // A NetworkPolicy may reject us at a pod that is ready, and let the API server in.
    return fault !== undefined && this.#believesAddresses && !(fault === 'closed' && ready);
  }

  #judge(question: Question, { address, forward }: AnswersByWay): Answer {
    const { service, ready } = question.endpoint;
    if (forward?.chain ?? forward?.fault) return forward;
    if (!address) return { error: `Service ${service} leads to none of its ports` };
    const direct = this.#believed(address, question);
    if (!forward || direct.chain) return direct;
    // A server may listen on the pod's address alone, unless it is not ready and its like were found on localhost.
    const isDown = forward.isLocalhostClosed === true && !ready && this.#proven.has('forward');
    return {
      error: [direct.error, forward.error].join('; by port-forward: '),
      fault: isDown ? 'closed' : direct.fault,
      isSilent: direct.isSilent,
      isForbidden: forward.isForbidden,
    };
  }

  #believed(answer: Answer, { endpoint, host, isExpected }: Question): Answer {
    const { chain, error } = answer;
    if (this.#believesAddresses) return answer;
    // A firewall rejects a connection in the same way as a port on which nothing listens.
    if (!chain) return { error };
    if (covers(chain[0].names, host) || isExpected?.(chain)) return answer;
    return { error: `${endpoint.address} shows a certificate that is not for ${host}, and may not be the pod` };
  }
}
