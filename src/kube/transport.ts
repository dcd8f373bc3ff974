import http from 'node:http';
import https from 'node:https';
import { canonicalHost } from '../addresses.ts';
import { VERSION } from '../version.ts';
import { Credentials, type RequestCredentials, type RequestOptions } from './credentials.ts';
import { checkServerIdentity } from './identity.ts';
import type { Access } from './kubeconfig.ts';
import { proxyFor } from './proxy.ts';

export interface Exchange {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** From `credentials.get`, which is called first so that a login does not count against the request's time. */
  credentials: RequestCredentials;
}

/** HTTP to one API server, with the kubeconfig's credentials, over a connection that is kept. */
export class Transport {
  readonly server: URL;
  readonly credentials: Credentials;
  readonly isInCluster: boolean;
  readonly #agent: http.Agent;

  constructor(access: Access) {
    this.server = new URL(access.cluster.server);
    this.credentials = new Credentials(access);
    this.isInCluster = access.isInCluster === true;
    const proxy = proxyFor(this.server, process.env);
    const options = { keepAlive: true, keepAliveMsecs: 15_000, proxyEnv: proxy ? { HTTPS_PROXY: proxy } : undefined };
    this.#agent = this.#isPlain ? new http.Agent(options) : new https.Agent({ ...options, checkServerIdentity });
  }

  get #isPlain(): boolean {
    return this.server.protocol === 'http:';
  }

  /** Ends with `signal`, which a request that waits for a proxy's tunnel does not heed by itself. */
  send(exchange: Exchange): Promise<http.IncomingMessage> {
    const { signal } = exchange;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(new Error('aborted'));
      signal.addEventListener('abort', abort, { once: true });
      void this.#request(exchange)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', abort));
    });
  }

  /** All that Node needs to send a request for `path`. */
  optionsFor(path: string, { options }: RequestCredentials, headers: Record<string, string> = {}): RequestOptions {
    return {
      ...options,
      host: canonicalHost(this.server.hostname),
      port: this.server.port || undefined,
      path: this.server.pathname.replace(/\/$/, '') + path,
      headers: { 'User-Agent': `webhook-certs/${VERSION}`, ...headers, ...options.headers },
      agent: options.agent ?? this.#agent,
    };
  }

  #request({ method, path, headers, body, signal, credentials }: Exchange): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      (this.#isPlain ? http : https)
        .request({ ...this.optionsFor(path, credentials, headers), method, signal }, resolve)
        .on('error', reject)
        .end(body);
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

export async function readBody(response: http.IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of response) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks).toString();
}
