import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../lib/errors.ts';
import { SECOND } from '../lib/time.ts';
import { attemptCall, type Attempt, type Call } from './attempt.ts';
import type { Clock } from './clock.ts';
import type { Access } from './config/access.ts';
import type { RequestCredentials } from './config/credentials.ts';
import type { Deadline, Wait } from './deadline.ts';
import { ApiError, DeniedError, hasStatus } from './errors.ts';
import { FIELD_MANAGER, withQuery, type KubeObject } from './objects.ts';
import { rightFor, type Gate } from './rights.ts';
import { Transport } from './transport.ts';

export interface ClientOptions {
  requestTimeout: number;
  attempts: number;
  deadline: Deadline;
  /** Set by the answers. Another cluster's client has none. */
  clock?: Clock;
}

export const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

const FIRST_BACKOFF = 200;
const LONGEST_BACKOFF = 10 * SECOND;
const HEALTH_TIMEOUT = 4 * SECOND;
const NAMES_MISSING_OBJECT = /" not found/;

const managed = (path: string): string => withQuery(path, { fieldManager: FIELD_MANAGER });

/**
 * JSON calls with bounded retries. Retrying a write is safe: each carries a resourceVersion, so one that
 * arrived although its reply was lost ends in a conflict, and the caller observes again.
 */
export class Client {
  readonly transport: Transport;
  readonly options: ClientOptions;
  readonly #gate: Gate | undefined;
  #addressCheck: Promise<void> | undefined;

  constructor(access: Access | Transport, options: ClientOptions, gate?: Gate) {
    this.transport = access instanceof Transport ? access : new Transport(access);
    this.options = options;
    this.#gate = gate;
  }

  /** The same connection, on which each call must first pass `gate`. */
  behind(gate: Gate): Client {
    return new Client(this.transport, this.options, gate);
  }

  /** Undefined when the object does not exist. */
  get<T>(path: string, accept?: string): Promise<T | undefined> {
    return this.#unlessAbsent<T>({ method: 'GET', path, accept });
  }

  /**
   * RBAC can name the object of a server-side apply, but not that of a POST. The stale resourceVersion and the
   * manager of its own make the apply fail with a conflict if the object exists.
   */
  create(path: string, object: { metadata: object } & Record<string, unknown>): Promise<KubeObject> {
    const fieldManager = `${FIELD_MANAGER}-${randomBytes(4).toString('hex')}`;
    const body = { ...object, metadata: { ...object.metadata, resourceVersion: '1' } };
    return this.#call({
      method: 'PATCH',
      path: withQuery(path, { fieldManager }),
      body,
      type: 'application/apply-patch+yaml',
    });
  }

  /** By PUT: an apply would bring back an object that was deleted meanwhile. */
  replace(path: string, object: KubeObject): Promise<KubeObject> {
    return this.#call({ method: 'PUT', path: managed(path), body: object });
  }

  patch<T = KubeObject>(path: string, kind: 'json' | 'merge', body: unknown): Promise<T> {
    return this.#call({ method: 'PATCH', path: managed(path), body, type: `application/${kind}-patch+json` });
  }

  /** What a JSON patch would leave, after admission. Nothing is stored. */
  tryPatch<T>(path: string, body: unknown): Promise<T> {
    const query = { fieldManager: FIELD_MANAGER, dryRun: 'All' };
    return this.#call({ method: 'PATCH', path: withQuery(path, query), body, type: 'application/json-patch+json' });
  }

  /** Not retried: nothing would stop a second copy. */
  post(path: string, body: unknown): Promise<unknown> {
    return this.#call({ method: 'POST', path, body, attempts: 1 });
  }

  /** False when there was nothing to delete. */
  async delete(path: string, resourceVersion?: string): Promise<boolean> {
    const body = { propagationPolicy: 'Background', preconditions: { resourceVersion } };
    return (await this.#unlessAbsent({ method: 'DELETE', path, body })) !== undefined;
  }

  /**
   * One try of a GET that names no object, and that a run can do without. The answer may be another server's, so its
   * 401 and its time are not heeded.
   */
  peek(path: string, options: Pick<Call, 'timeout' | 'accept' | 'isPassedOn'> = {}): Promise<Attempt> {
    const call = { method: 'GET', path, timeout: this.options.requestTimeout, ...options };
    const wait = { what: `the API server to answer GET ${path}`, isOptional: true };
    return this.options.deadline.during(wait, async () => attemptCall(this.transport, await this.logIn(), call));
  }

  /** Undefined when the API server is up. Anyone may ask this, and a refusal is an answer too. */
  async whyDown(): Promise<string | undefined> {
    const timeout = Math.min(HEALTH_TIMEOUT, this.options.requestTimeout);
    try {
      await this.#retried({ method: 'GET', path: '/readyz', attempts: 2, timeout }, { what: 'its health' });
      return undefined;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 0) return messageOf(error);
      return error.status >= 500 ? `${this.transport.server.origin}/readyz answers with ${error.status}.` : undefined;
    }
  }

  /** A login may take a person's time, so only the run's own timeout bounds it. */
  logIn(): Promise<RequestCredentials> {
    const { credentials } = this.transport;
    const what = credentials.provider;
    return what ? this.options.deadline.during({ what, isCause: true }, () => credentials.get()) : credentials.get();
  }

  async #unlessAbsent<T>(call: Call): Promise<T | undefined> {
    try {
      return await this.#call<T>(call);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      if (!NAMES_MISSING_OBJECT.test(error.message)) await (this.#addressCheck ??= this.#checkAddress());
      return undefined;
    }
  }

  /** A kind that is not served gets a bare 404. So does everything, at an address that leads to no API server. */
  async #checkAddress(): Promise<void> {
    const result = await this.peek('/api');
    if (!('error' in result) || result.error.status !== 404) return;
    this.#addressCheck = undefined;
    const { origin, pathname } = this.transport.server;
    const advice = "Check the kubeconfig's server, with its path, and any gateway.";
    throw new ApiError(0, `There is no API server at ${origin}${pathname}: even GET /api gets 404. ${advice}`);
  }

  async #call<T>(call: Call): Promise<T> {
    await this.#gate?.(rightFor(call.method, call.path));
    const { deadline } = this.options;
    const { server } = this.transport;
    const wait = {
      what: `the API server at ${server.origin} to answer ${call.method} ${call.path.replace(/\?.*/, '')}`,
    };
    return parseAnswer(await deadline.during(wait, () => this.#retried(call, wait)), call) as T;
  }

  async #retried(call: Call, wait: Wait): Promise<string> {
    const attempts = call.attempts ?? this.options.attempts;
    for (let attempt = 1; ; attempt++) {
      const result = await this.#loggedIn(call);
      if ('text' in result) return result.text;
      const { error, retryAfter } = result;
      if (retryAfter === undefined) throw error;
      if (attempt >= attempts) throw new ApiError(error.status, `${error.message} Gave up after ${attempt} tries.`);
      wait.failure = error.message;
      const backoff = FIRST_BACKOFF * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
      await sleep(Math.min(Math.max(retryAfter, backoff), LONGEST_BACKOFF));
    }
  }

  /** A refused request has done nothing, so any may be sent once more with renewed credentials. */
  async #loggedIn(call: Call, mayRenew = true): Promise<Attempt> {
    const { credentials } = this.transport;
    const used = await this.logIn();
    const result = await attemptCall(
      this.transport,
      used,
      { timeout: this.options.requestTimeout, ...call },
      this.options.clock,
    );
    const error = 'error' in result ? result.error : undefined;
    if (error?.status !== 401 || error instanceof DeniedError) {
      if (error?.status !== 0) credentials.accepted(used);
      return result;
    }
    if (credentials.refused(used) && mayRenew) return this.#loggedIn(call, false);
    return { error: new ApiError(401, [error.message, credentials.advice].join(' ').trim()) };
  }
}

function parseAnswer(text: string, { method, path }: Call): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // JSON.parse quotes the text, which may be a Secret.
    throw new ApiError(0, `The answer to ${method} ${path} is not JSON. Check that the address is an API server's.`);
  }
}
