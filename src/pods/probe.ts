import { createConnection, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import { hostAndPort } from '../addresses.ts';
import { codeOf, messageOf } from '../errors.ts';
import type { Served } from '../model/observed.ts';
import { sentCertificates } from './sent-chain.ts';

const TIMEOUT = 2000;
const CLIENT_REFUSED = /ALERT_(HANDSHAKE_FAILURE|BAD_CERTIFICATE|CERTIFICATE_REQUIRED)$/;

// An empty trust store: loading the system's would cost more than the rest of a run.
let secureContext: SecureContext | undefined;

/** What the server at the other end of `wire` serves for `name`. Nothing is sent, and nothing learnt here is ever trusted. */
export function handshake(
  wire: Duplex & { bytesRead: number },
  where: string,
  name: string,
  timeout: number,
): Promise<Served> {
  // At its usual level OpenSSL hangs up on weak keys, which we want to see and name.
  secureContext ??= createSecureContext({ ca: [], ciphers: 'DEFAULT@SECLEVEL=0' });
  return new Promise((resolve) => {
    const socket = connect({
      socket: wire,
      servername: isIP(name) ? undefined : name,
      secureContext,
      rejectUnauthorized: false,
    });
    const timer = setTimeout(() => socket.destroy(new Error(`no answer from ${where}`)), timeout);
    socket.on('secureConnect', () => {
      const [leaf, ...rest] = sentCertificates(socket, wire.bytesRead);
      resolve(leaf ? { chain: [leaf, ...rest] } : { error: 'it sent no certificate' });
      // Ending politely keeps handshake errors out of the server's log.
      socket.end().resume();
    });
    socket.on('error', (error: Error) => {
      // In TLS 1.2 a server that demands a client certificate ends the handshake, but has shown its own by then.
      const [leaf, ...rest] = CLIENT_REFUSED.test(codeOf(error) ?? '') ? sentCertificates(socket, wire.bytesRead) : [];
      if (leaf) resolve({ chain: [leaf, ...rest] });
      else resolve({ error: messageOf(error).trim(), closed: codeOf(error) === 'ECONNREFUSED' });
    });
    socket.on('close', () => {
      clearTimeout(timer);
      resolve({ error: 'it closed the connection' });
    });
  });
}

/** What an address serves for `name`. */
export function probe(host: string, port: number, name: string): Promise<Served> {
  return handshake(createConnection({ host, port }), hostAndPort(host, port), name, TIMEOUT);
}
