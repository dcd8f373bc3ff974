// Verifies a server's certificate as Go does, and so as kubectl does.
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { ConnectionOptions, PeerCertificate } from 'node:tls';
import { canonicalHost } from '../lib/addresses.ts';
import { certificatesIn, machineRoots } from './machine-roots.ts';

/** Node's own check would accept a common name, and from 24.17 to 24.19 never finds an IPv6 address. */
function checkName(name: string, { raw }: PeerCertificate): Error | undefined {
  const certificate = new X509Certificate(raw);
  const found = isIP(name)
    ? certificate.checkIP(name)
    : certificate.checkHost(name, { subject: 'never', partialWildcards: false });
  if (found) return undefined;
  const missing = `${isIP(name) ? 'IP' : 'Host'}: ${name} is not in ${certificate.subjectAltName ?? 'an empty list'}`;
  const error = new Error(`The name does not match certificate's altnames: ${missing}`);
  return Object.assign(error, { code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
}

export class ServerCheck {
  readonly #options: ConnectionOptions;

  constructor(server: URL, { tlsServerName = '', skipTLSVerify = false } = {}) {
    const name = canonicalHost(tlsServerName || server.hostname);
    this.#options = {
      // TLS has no place for an address in its request for a name.
      servername: isIP(name) ? '' : name,
      checkServerIdentity: (_, certificate) => checkName(name, certificate),
      rejectUnauthorized: !skipTLSVerify,
      // Whatever is trusted ends a chain, be it an intermediate or the server's own certificate.
      allowPartialTrustChain: true,
    };
  }

  optionsFor(ca: Buffer | undefined): ConnectionOptions {
    return { ...this.#options, ca: ca ? certificatesIn(ca) : machineRoots() };
  }
}
