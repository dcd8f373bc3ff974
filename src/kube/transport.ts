import type http from 'node:http';
import { gunzipSync } from 'node:zlib';
import { canonicalHost } from '../lib/addresses.ts';
import { VERSION } from '../lib/version.ts';
import { agentFor, sendRequest } from './agent.ts';
import { serverOf, type Access } from './config/access.ts';
import { Credentials, type RequestCredentials, type RequestOptions } from './config/credentials.ts';
import { proxyFor } from './proxy.ts';
import { ServerCheck } from './server-check.ts';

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
  /** Unless the kubeconfig says `disable-compression`. */
  readonly wantsGzip: boolean;
  readonly #proxy: string | undefined;
  readonly #check: ServerCheck;
  #agent: http.Agent | undefined;

  constructor(access: Access) {
    const { cluster } = access;
    this.server = new URL(serverOf(cluster) ?? cluster.server);
    this.credentials = new Credentials(access);
    this.isInCluster = access.isInCluster === true;
    this.wantsGzip = cluster.disableCompression !== true;
    this.#proxy = cluster.proxyUrl?.length ? cluster.proxyUrl : proxyFor(this.server, process.env);
    this.#check = new ServerCheck(this.server, cluster);
  }

  async send({ method, path, headers, body, signal, credentials }: Exchange): Promise<http.IncomingMessage> {
    return sendRequest({ ...this.optionsFor(path, credentials, headers), method, signal }, body);
  }

  /** All that Node needs to send a request for `path`. */
  optionsFor(path: string, credentials: RequestCredentials, headers: Record<string, string> = {}): RequestOptions {
    const { ca, cert, key } = credentials;
    const { protocol, hostname, port, pathname } = this.server;
    const tls = { ...this.#check.optionsFor(ca), cert, key };
    this.#agent ??= agentFor(this.server, this.#proxy, tls);
    return {
      ...tls,
      protocol,
      host: canonicalHost(hostname),
      port: port || undefined,
      path: pathname.replace(/\/+$/, '') + path,
      headers: { 'User-Agent': `webhook-certs/${VERSION}`, ...headers, ...credentials.headers },
      agent: this.#agent,
    };
  }

  close(): void {
    this.#agent?.destroy();
  }
}

export async function readBody(response: http.IncomingMessage, onProgress?: () => void): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of response) {
    chunks.push(chunk as Buffer);
    onProgress?.();
  }
  const body = Buffer.concat(chunks);
  return (response.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString();
}
