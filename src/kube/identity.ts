import { X509Certificate } from 'node:crypto';
import { isIPv6 } from 'node:net';
import tls, { type PeerCertificate } from 'node:tls';

/** Node's own check, but for IPv6 addresses, which Node 24.17 to 24.19 never find in a certificate. */
export function checkServerIdentity(host: string, certificate: PeerCertificate): Error | undefined {
  if (isIPv6(host) && new X509Certificate(certificate.raw).checkIP(host)) return undefined;
  return tls.checkServerIdentity(host, certificate);
}
