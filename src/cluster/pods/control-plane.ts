// Has the API server dial a pod for us. Its proxy takes the same network path as its calls to a webhook.
import type { Attempt } from '../../kube/attempt.ts';
import type { Client } from '../../kube/client.ts';
import { hasStatus } from '../../kube/errors.ts';
import { namespaced } from '../../kube/objects.ts';
import { SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { CalledPod, Reach } from '../../plan/model/route.ts';

type Pod = Pick<CalledPod, 'namespace' | 'name' | 'address'>;

const [QUICK_TIMEOUT, SURE_TIMEOUT] = [2 * SECOND, 5 * SECOND];
const MOST_AT_ONCE = 16;

const REFUSED = /connection refused/i;
/** The last is EKS's, for a pod whose address is outside the VPC. */
const UNROUTABLE = /no route to host|network is unreachable|dial tcp \S+ i\/o timeout|Address is not allowed/;
/** The API server's own refusals. Any other answer has come from the pod, or is about its handshake. */
const NOT_DIALLED = /pods ".*" not found|address not allowed|admission webhook|failed calling webhook/;
const SILENCE: Reach = { is: 'dropped', why: 'it gets no answer' };

function reachOf(result: Attempt, { namespace }: Pod): Reach {
  if ('text' in result) return { is: 'reached' };
  if (result.isOverdue) return SILENCE;
  const { error } = result;
  if (hasStatus(error, 403) && error.message.includes('pods/proxy'))
    return { is: 'forbidden', why: `it needs "get" on pods/proxy in namespace ${namespace}` };
  if (error.status === 0 || NOT_DIALLED.test(error.message)) return { is: 'untested', why: error.message };
  if (hasStatus(error, 400, 500, 502, 503) && REFUSED.test(error.message))
    return { is: 'refused', why: 'it is refused' };
  const [words] = UNROUTABLE.exec(error.message) ?? [];
  return words ? { is: 'unroutable', why: `it gets "${words}"` } : { is: 'reached', status: error.status };
}

const keyOf = ({ namespace, name, address }: Pod, port: number): string => [namespace, name, address, port].join(' ');

export class ControlPlane {
  readonly #client: Client;
  readonly #inTurn = takingTurns(MOST_AT_ONCE, SECOND);
  readonly #dialled = new Map<string, Promise<Reach>>();
  readonly #confirmed = new Map<string, Promise<Reach>>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** One `GET /`, with little patience. A port that was not refused is not dialled again in this run. */
  async dial(pod: Pod, port: number): Promise<Reach> {
    const key = keyOf(pod, port);
    const dialled = this.#dialled.get(key) ?? this.#get(pod, 'https', port, QUICK_TIMEOUT);
    this.#dialled.set(key, dialled);
    if ((await dialled).is === 'refused') this.#dialled.delete(key);
    return dialled;
  }

  /** The same, but `dropped` only if it is the network that is silent. `slowness` is what the server is known to take. */
  async reach(pod: Pod, port: number, slowness = 0): Promise<Reach> {
    const first = await this.dial(pod, port);
    if (first.is !== 'dropped') return first;
    const key = keyOf(pod, port);
    const confirmed = this.#confirmed.get(key) ?? this.#confirmSilence(pod, port, slowness);
    this.#confirmed.set(key, confirmed);
    return confirmed;
  }

  /** Whether a GET of `path` gets 404. Some servers answer so for a path that takes only POST. */
  async lacksPath(pod: Pod, port: number, path: string): Promise<boolean> {
    const reach = await this.#get(pod, 'https', port, QUICK_TIMEOUT, path);
    return reach.status === 404;
  }

  async #confirmSilence(pod: Pod, port: number, slowness: number): Promise<Reach> {
    // A server may sit on a GET, but it turns plain HTTP away at once.
    const plain = await this.#get(pod, 'http', port, SURE_TIMEOUT + slowness);
    if (plain.is !== 'dropped') return plain;
    // The API server refuses this scheme without dialling. If even that takes long, our own link is slow.
    const control = await this.#get(pod, 'none', port, QUICK_TIMEOUT);
    return control.is === 'reached' ? plain : { is: 'untested', why: 'pods/proxy does not answer in time' };
  }

  async #get(pod: Pod, scheme: string, port: number, timeout: number, path = '/'): Promise<Reach> {
    const proxy = `${namespaced(pod.namespace, 'pods')}/${scheme}:${encodeURIComponent(pod.name ?? '')}:${port}/proxy`;
    const escaped = path.split('/').map(encodeURIComponent).join('/');
    return reachOf(await this.#inTurn(() => this.#client.peek(proxy + escaped, { timeout, isPassedOn: true })), pod);
  }
}
