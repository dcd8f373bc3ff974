import { isIP, isIPv6 } from 'node:net';

/** One spelling for each host: lower case, and IPv6 in its shortest form without brackets. */
export function canonicalHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, '$1').toLowerCase();
  return isIPv6(bare) ? (URL.parse(`https://[${bare}]`)?.hostname.slice(1, -1) ?? bare) : bare.replace(/\.$/, '');
}

export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Whether a certificate with these names is valid for `host`. */
export function covers(names: readonly string[], host: string): boolean {
  return names.includes(host) || (!isIP(host) && host.includes('.') && names.includes(host.replace(/^[^.]+/, '*')));
}
