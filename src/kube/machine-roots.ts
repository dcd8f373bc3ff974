// The CAs that this machine trusts, for a server whose kubeconfig names none.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getCACertificates } from 'node:tls';
import { unique } from '../lib/lists.ts';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** Where the distributions keep their bundle, and their single certificates. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** One by one, so that a damaged certificate does not hide those after it. */
export const certificatesIn = (pem: Buffer): string[] => pem.toString().match(CERTIFICATE) ?? [];

function unlessUnreadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** On Linux it looks where Go does. Where Node looks depends on how it was built, and is only one folder. */
function systemRoots(): string[] {
  if (process.platform !== 'linux') return getCACertificates('system');
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: list } = process.env;
  const bundle = file ? [file] : BUNDLES.filter((each) => existsSync(each)).slice(0, 1);
  const singles = (list ? list.split(':') : FOLDERS).flatMap((folder) =>
    unlessUnreadable(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  return [...bundle, ...singles].flatMap((each) => unlessUnreadable(() => certificatesIn(readFileSync(each))));
}

let known: string[] | undefined;

/** The system's, and those that Node brings or is given in NODE_EXTRA_CA_CERTS. */
export function machineRoots(): string[] {
  return (known ??= unique([...getCACertificates('default'), ...systemRoots()]));
}
