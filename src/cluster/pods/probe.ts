// A TLS handshake, made as the API server makes it.
import { once } from 'node:events';
import { createConnection, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type TLSSocket } from 'node:tls';
import type { Client } from '../../kube/client.ts';
import { hostAndPort } from '../../lib/addresses.ts';
import { codeOf, messageOf } from '../../lib/errors.ts';
import { idleTime } from '../../lib/idle-time.ts';
import { formatDuration, SECOND } from '../../lib/time.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Answer } from '../../plan/model/route.ts';
import { sentCertificates } from './sent-chain.ts';

type Protocol = 'http/1.1' | 'h2';
type Wire = Duplex & { bytesRead: number };

export interface Greeting {
  /** The server's name. */
  name: string;
  protocol: Protocol;
  patience: number;
}

export const USUAL_PATIENCE = 5 * SECOND;
const CONNECT_TIMEOUT = 2 * SECOND;
/** How long after a handshake a server may take to object that we showed no certificate. */
const OBJECTION_TIME = 250;
/** More would overflow a server's backlog or our own files. One that hangs holds up the rest for only a second. */
const inTurn = takingTurns(64, SECOND);

const CLIENT_REFUSED = /ALERT_(HANDSHAKE_FAILURE|BAD_CERTIFICATE|CERTIFICATE_REQUIRED)$/;
const NOT_TLS = /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|RECORD_LAYER_FAILURE/;
const PROTOCOL_REFUSED = /NO_APPLICATION_PROTOCOL/;

/** What Go offers in TLS 1.2. At its usual level OpenSSL hangs up on weak keys, which we want to see and name. */
const CIPHERS = 'ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1:@SECLEVEL=0';
// An empty trust store: nothing is verified here.
const secureContext = createSecureContext({ ca: [], ciphers: CIPHERS });

function failed(error: Error): Answer {
  const code = codeOf(error) ?? '';
  if (NOT_TLS.test(code)) return { error: 'it answers without TLS, as plain HTTP does', fault: 'notTls' };
  // OpenSSL's whole message is a line of its source code.
  const why = 'reason' in error ? String(error.reason) : messageOf(error);
  return { error: why, fault: 'noHandshake', ...(PROTOCOL_REFUSED.test(code) && { refusesHttp1: true }) };
}

function shownOn(socket: TLSSocket, wire: Wire, since: number): Answer | undefined {
  const [leaf, ...rest] = sentCertificates(socket, wire.bytesRead);
  return leaf && { chain: [leaf, ...rest], waited: idleTime() - since };
}

/** What the server at the other end of `wire` serves. Nothing is sent, and nothing learnt here is ever trusted. */
export function handshake(wire: Wire, where: string, { name, protocol, patience }: Greeting): Promise<Answer> {
  return new Promise((resolve) => {
    const since = idleTime();
    const socket = connect({
      socket: wire,
      servername: isIP(name) ? undefined : name,
      ALPNProtocols: [protocol],
      secureContext,
      rejectUnauthorized: false,
    });
    let shown: Answer | undefined;
    let objection: NodeJS.Timeout | undefined;
    const timer = setTimeout(() => {
      const error = `no answer from ${where} in ${formatDuration(patience)}`;
      resolve(shown ?? { error, fault: 'noHandshake', isSilent: true });
      socket.destroy();
    }, patience);
    function finish(): void {
      resolve(shown ?? failed(new Error('it sent no certificate')));
      // Ending politely keeps handshake errors out of the server's log.
      socket.end().resume();
    }
    socket.on('secureConnect', () => {
      shown = shownOn(socket, wire, since);
      // In TLS 1.3 the server has the last word: a session ticket, an alert, or nothing.
      const time = socket.getProtocol() === 'TLSv1.3' ? OBJECTION_TIME + Math.min(shown?.waited ?? 0, SECOND) : 0;
      objection = setTimeout(finish, time);
      socket.once('session', () => setImmediate(finish)).resume();
    });
    socket.on('error', (error: Error) => {
      // A server that demands a client certificate has shown its own by then.
      const refusing = CLIENT_REFUSED.test(codeOf(error) ?? '') && (shown ?? shownOn(socket, wire, since));
      resolve(refusing ? { ...refusing, demandsClientCertificate: true } : (shown ?? failed(error)));
    });
    socket.on('close', () => {
      clearTimeout(timer);
      clearTimeout(objection);
      resolve(shown ?? failed(new Error('it closed the connection')));
    });
  });
}

/** HTTP/1.1 is all that the API server offers a webhook. A server that refuses it may still do for an APIService. */
export async function inEitherProtocol<A extends Answer>(ask: (protocol: Protocol) => Promise<A>): Promise<A> {
  const answer = await ask('http/1.1');
  return answer.refusesHttp1 ? { ...(await ask('h2')), refusesHttp1: true } : answer;
}

async function dial(host: string, port: number, greeting: Greeting): Promise<Answer> {
  const where = hostAndPort(host, port);
  const wire = createConnection({ host, port });
  const timer = setTimeout(() => wire.destroy(new Error(`no answer from ${where}`)), CONNECT_TIMEOUT);
  try {
    await once(wire, 'connect');
  } catch (error) {
    return { error: messageOf(error), fault: codeOf(error) === 'ECONNREFUSED' ? 'closed' : undefined };
  } finally {
    clearTimeout(timer);
  }
  return handshake(wire, where, greeting);
}

/** What an address serves for `name`. */
export function probe(host: string, port: number, name: string, patience = USUAL_PATIENCE): Promise<Answer> {
  return inEitherProtocol((protocol) => inTurn(() => dial(host, port, { name, protocol, patience })));
}

/** The same, as a wait that a timeout of the run can name. */
export function probeWithin(
  client: Client,
  host: string,
  port: number,
  name: string,
  patience?: number,
): Promise<Answer> {
  const wait = { what: `the webhook at ${hostAndPort(host, port)} to show its certificate`, isOptional: true };
  return client.options.deadline.during(wait, () => probe(host, port, name, patience));
}
