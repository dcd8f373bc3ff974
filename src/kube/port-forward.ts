// A TCP connection to a pod, through the API server.
//
// It speaks the kubelet's own WebSocket protocol, which every supported version passes through. kubectl's SPDY inside a
// WebSocket needs 1.31. Each message starts with its channel's number, and each channel's first message holds the port.
import type { IncomingMessage } from 'node:http';
import { Duplex } from 'node:stream';
import { WebSocket, type ClientOptions } from 'ws';
import { idleTime } from '../lib/idle-time.ts';
import { formatDuration } from '../lib/time.ts';
import type { Client } from './client.ts';
import type { RequestCredentials } from './config/credentials.ts';
import { hasStatus, refusalError } from './errors.ts';
import { namespaced, withQuery } from './objects.ts';
import { readBody } from './transport.ts';

const PROTOCOL = 'v4.channel.k8s.io';
const [DATA, ERROR] = [0, 1];
const PORT_BYTES = 2;
const LONGEST_MESSAGE = 1024 * 1024;
const PING_EVERY = 500;
/** The connection ended, and the other side had not closed the WebSocket. */
const ABNORMAL_CLOSURE = 1006;

class Tunnel extends Duplex {
  bytesRead = 0;
  readonly #socket: WebSocket;
  readonly #opened = new Set<number | undefined>();
  #pingedAt: number | undefined;
  #slowestPong = 0;

  constructor(socket: WebSocket) {
    super({ allowHalfOpen: false });
    this.#socket = socket;
    socket.on('message', (message: Buffer) => this.#receive(message));
    socket.on('error', (error) => this.destroy(error));
    socket.on('close', (code) => (code === ABNORMAL_CLOSURE ? this.destroy(new Error('it was cut')) : this.push(null)));
    socket.on('open', () => this.#ping());
    socket.on('pong', () => {
      this.#slowestPong = this.lag;
      this.#pingedAt = undefined;
      setTimeout(() => this.#ping(), PING_EVERY).unref();
    });
    // A failure may come before anyone reads. It is then in `errored`.
    this.on('error', () => undefined);
  }

  /** The longest that the node has taken to answer a ping. That much of a delay is not the pod's. */
  get lag(): number {
    return Math.max(this.#slowestPong, this.#pingedAt === undefined ? 0 : idleTime() - this.#pingedAt);
  }

  #ping(): void {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    this.#pingedAt = idleTime();
    this.#socket.ping();
  }

  #receive(message: Buffer): void {
    const [channel] = message;
    const payload = message.subarray(this.#opened.has(channel) ? 1 : 1 + PORT_BYTES);
    if (message.length > 1) this.#opened.add(channel);
    if (payload.length === 0) return;
    if (channel === ERROR) this.destroy(new Error(payload.toString().slice(0, 1000)));
    if (channel !== DATA) return;
    this.bytesRead += payload.length;
    this.push(payload);
  }

  override _read(): void {
    // Messages are pushed as they come: only handshakes pass here, and those are small.
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    // If the other side has gone, the reason is still on its way, and says more than a failed write.
    this.#socket.send(Buffer.concat([Buffer.of(DATA), chunk]), () => done());
  }

  override _final(done: () => void): void {
    this.#socket.close();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket.terminate();
    done(error);
  }
}

async function upgrade(client: Client, credentials: RequestCredentials, path: string): Promise<Tunnel> {
  const {
    transport,
    options: { requestTimeout },
  } = client;
  const options = transport.optionsFor(path, credentials);
  const socket = new WebSocket(transport.server.origin + (options.path ?? ''), PROTOCOL, {
    ...(options as ClientOptions),
    perMessageDeflate: false,
    maxPayload: LONGEST_MESSAGE,
  });
  const tunnel = new Tunnel(socket);
  const timer = setTimeout(
    () => tunnel.destroy(new Error(`no answer in ${formatDuration(requestTimeout)}`)),
    requestTimeout,
  );
  try {
    await new Promise((resolve, reject) => {
      const refused = async (response: IncomingMessage): Promise<never> => {
        throw refusalError('GET', path, response.statusCode ?? 0, await readBody(response));
      };
      tunnel.on('error', reject);
      socket.on('open', resolve).on('unexpected-response', (_, response) => void refused(response).catch(reject));
    });
    return tunnel;
  } catch (error) {
    tunnel.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The container runtime dials `port` on the pod's localhost. If that fails, so does the tunnel. */
export async function forwardPort(client: Client, namespace: string, pod: string, port: number): Promise<Tunnel> {
  const path = withQuery(`${namespaced(namespace, 'pods', pod)}/portforward`, { ports: String(port) });
  const credentials = await client.logIn();
  try {
    return await upgrade(client, credentials, path);
  } catch (error) {
    if (!hasStatus(error, 401) || !client.transport.credentials.refused(credentials)) throw error;
    return upgrade(client, await client.logIn(), path);
  }
}
