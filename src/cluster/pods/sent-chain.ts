// The certificates of a handshake, as they were sent.
//
// `getPeerCertificate` keeps only the path that OpenSSL likes. `getPeerX509Certificate` keeps them all, but Node never
// frees those after the first, about 5 KB each. So a process that has read many, as `watch` does over weeks, reads a
// chain again only when OpenSSL's path or the size of the handshake is new.
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import { certificateFromDer, type Certificate } from '../../pki/certificate.ts';

const AFFORDABLE_LEAKS = 1000;
const REMEMBERED_LIMIT = 256;

let leaks = 0;
const remembered = new Map<string, Certificate[]>();

function readAll(socket: TLSSocket): Certificate[] {
  const chain: Certificate[] = [];
  for (let link = socket.getPeerX509Certificate(); link; link = link.issuerCertificate) {
    if (chain.length > 0) leaks += 1;
    chain.push(certificateFromDer(link.raw));
  }
  return chain;
}

function pathFingerprints(socket: TLSSocket): string {
  const path = new Set<Partial<DetailedPeerCertificate>>([socket.getPeerCertificate(true)]);
  for (const { issuerCertificate } of path) if (issuerCertificate) path.add(issuerCertificate);
  return [...path].map(({ fingerprint256 }) => fingerprint256).join();
}

export function sentCertificates(socket: TLSSocket, handshakeBytes: number): Certificate[] {
  if (leaks < AFFORDABLE_LEAKS) return readAll(socket);
  const key = `${handshakeBytes} ${pathFingerprints(socket)}`;
  const chain = remembered.get(key) ?? readAll(socket);
  if (remembered.size >= REMEMBERED_LIMIT) remembered.clear();
  remembered.set(key, chain);
  return chain;
}
