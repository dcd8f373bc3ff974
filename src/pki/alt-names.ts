// The four kinds of name that Go knows, and how it reads each.
import { isIP } from 'node:net';
import { DerError, TAG, type Der } from './der.ts';

export type NameType = 'email' | 'dns' | 'uri' | 'ip';

export interface AltName {
  type: NameType;
  /** As written, but an address is its bytes in hex. In a constraint, the mask follows the address. */
  value: string;
}

const TYPES: Record<number, NameType> = { 1: 'email', 2: 'dns', 6: 'uri', 7: 'ip' };

/** Undefined for a kind of name that Go ignores. */
export function readName(list: Der): AltName | undefined {
  const type = TYPES[(list.nextTag ?? 0) - TAG.field];
  const body = list.read();
  if (!type) return undefined;
  if (type !== 'ip' && body.some((byte) => byte > 0x7f)) throw new DerError(`${list.what} is not ASCII`);
  return { type, value: body.toString(type === 'ip' ? 'hex' : 'latin1') };
}

/** Empty, or labels of printable characters with no dot at either end. */
export const isDomain = (text: string): boolean =>
  text === '' || text.split('.').every((label) => /^[!-~]+$/.test(label));

export function parseMailbox(text: string): { local: string; domain: string } | undefined {
  const [, quoted, plain, domain] =
    /^(?:"((?:[^\0\t\n\r"\\]|\\[^\0\n\r])*)"|((?:[\w!#$%&'*+/=?^`{|}~.-]|\\.)+))@(.*)$/s.exec(text) ?? [];
  if (domain === undefined || !isDomain(domain)) return undefined;
  const local = (quoted ?? plain ?? '').replace(/\\(.)/gs, '$1');
  return plain !== undefined && local.split('.').includes('') ? undefined : { local, domain };
}

const AUTHORITY = /^(?:[\w.:~!$&'()*+,;=%@-]*@)?((?:\[[\da-f:.]+\]|[\w.:~!$&'()*+,;=<>"\]-]*?)(?::\d*)?)$/i;

function hostOf(authority: string): string | undefined {
  const host = AUTHORITY.exec(authority)?.[1];
  const hasBadPort = /:\d*[^\d:\]][^:\]]*$/.test(host ?? '');
  return hasBadPort ? undefined : host;
}

/** The host and port of a URI: empty if it has none, and undefined if Go cannot parse it. */
export function uriHost(text: string): string | undefined {
  const [, scheme, rest = '', query = '', fragment = ''] =
    /^([a-z][a-z\d+.-]*:)?([^?#]*)([^#]*)(.*)$/is.exec(text) ?? [];
  const isOpaque = scheme !== undefined && !rest.startsWith('/');
  if (/[^ -~]/.test(rest + query) || /%(?![\da-f]{2})/i.test(isOpaque ? fragment : `${rest} ${fragment}`))
    return undefined;
  if (isOpaque) return '';
  if (!rest.startsWith('//')) return /^[^/]*:/.test(rest) ? undefined : '';
  return hostOf(rest.split('/')[2] ?? '');
}

function addressToHex(address: string): string {
  if (!address.includes(':')) return Buffer.from(address.split('.').map(Number)).toString('hex');
  // The URL parser turns a dotted ending into groups.
  const shortest = URL.parse(`https://[${address}]`)?.hostname.slice(1, -1) ?? '';
  const [head = '', tail = ''] = shortest.split('::').map((part) =>
    part
      .split(':')
      .map((group) => group.padStart(4, '0'))
      .join(''),
  );
  return head + tail.padStart(32 - head.length, '0');
}

/** A DNS name or an address, as a certificate would hold it. */
export function toAltName(host: string): AltName {
  const bare = host.startsWith('[') ? host.slice(1, -1) : host;
  return isIP(bare) ? { type: 'ip', value: addressToHex(bare) } : { type: 'dns', value: host };
}

export function nameText({ type, value }: AltName): string {
  if (type !== 'ip') return value;
  if (value.length === 8) return Buffer.from(value, 'hex').join('.');
  return URL.parse(`https://[${value.replace(/.{4}(?!$)/g, '$&:')}]`)?.hostname.slice(1, -1) ?? value;
}

const isHostname = (text: string): boolean => text.split('.').every((label) => /^\w[\w-]*$/.test(label));

function matchesDns(pattern: string, host: string): boolean {
  if (pattern === host) return true;
  const relative = host.replace(/\.$/, '');
  const isMatch = pattern === relative || (relative.includes('.') && pattern === relative.replace(/^[^.]+/, '*'));
  return isMatch && isHostname(relative);
}

const withoutMapping = (hex: string): string => hex.replace(/^0{20}ffff/, '');

/** Whether a certificate with these names is valid for `host`. The common name never counts. */
export function matchesHost(names: readonly AltName[], host: string): boolean {
  const wanted = toAltName(host.toLowerCase());
  return names.some(
    ({ type, value }) =>
      type === wanted.type &&
      (type === 'ip'
        ? withoutMapping(value) === withoutMapping(wanted.value)
        : matchesDns(value.toLowerCase(), wanted.value)),
  );
}
