import { once } from 'node:events';
import { createConnection, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext } from 'node:tls';
import type { Client } from '../../kube/client.ts';
import { hostAndPort } from '../../lib/addresses.ts';
import { codeOf, messageOf } from '../../lib/errors.ts';
import { formatDuration, SECOND } from '../../lib/time.ts';
import type { Answer } from '../../plan/model/route.ts';
import { sentCertificates } from './sent-chain.ts';

const CONNECT_TIMEOUT = 2 * SECOND;
const HANDSHAKE_TIMEOUT = 5 * SECOND;
const CLIENT_REFUSED = /ALERT_(HANDSHAKE_FAILURE|BAD_CERTIFICATE|CERTIFICATE_REQUIRED)$/;
const NOT_TLS = /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|RECORD_LAYER_FAILURE/;

/** What Go offers in TLS 1.2. At its usual level OpenSSL hangs up on weak keys, which we want to see and name. */
const CIPHERS = 'ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1:@SECLEVEL=0';
// An empty trust store: nothing is verified here.
const secureContext = createSecureContext({ ca: [], ciphers: CIPHERS });

function failed(error: Error): Answer {
  if (NOT_TLS.test(codeOf(error) ?? ''))
    return { error: 'it answers without TLS, as plain HTTP does', fault: 'notTls' };
  // OpenSSL's whole message is a line of its source code.
  return { error: 'reason' in error ? String(error.reason) : messageOf(error), fault: 'noHandshake' };
}

/** What the server at the other end of `wire` serves for `name`. Nothing is sent, and nothing learnt here is ever trusted. */
export function handshake(wire: Duplex & { bytesRead: number }, where: string, name: string): Promise<Answer> {
  return new Promise((resolve) => {
    const socket = connect({
      socket: wire,
      servername: isIP(name) ? undefined : name,
      secureContext,
      rejectUnauthorized: false,
    });
    const silence = `no answer from ${where} in ${formatDuration(HANDSHAKE_TIMEOUT)}`;
    const timer = setTimeout(() => socket.destroy(new Error(silence)), HANDSHAKE_TIMEOUT);
    socket.on('secureConnect', () => {
      const [leaf, ...rest] = sentCertificates(socket, wire.bytesRead);
      resolve(leaf ? { chain: [leaf, ...rest] } : failed(new Error('it sent no certificate')));
      // Ending politely keeps handshake errors out of the server's log.
      socket.end().resume();
    });
    socket.on('error', (error: Error) => {
      // In TLS 1.2 a server that demands a client certificate ends the handshake, but has shown its own by then.
      const [leaf, ...rest] = CLIENT_REFUSED.test(codeOf(error) ?? '') ? sentCertificates(socket, wire.bytesRead) : [];
      resolve(leaf ? { chain: [leaf, ...rest] } : failed(error));
    });
    socket.on('close', () => {
      clearTimeout(timer);
      resolve(failed(new Error('it closed the connection')));
    });
  });
}

/** What an address serves for `name`. */
export async function probe(host: string, port: number, name: string): Promise<Answer> {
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
  return handshake(wire, where, name);
}

/** The same, as a wait that a timeout of the run can name. */
export function probeWithin(client: Client, host: string, port: number, name: string): Promise<Answer> {
  const wait = { what: `the webhook at ${hostAndPort(host, port)} to show its certificate`, isOptional: true };
  return client.options.deadline.during(wait, () => probe(host, port, name));
}
