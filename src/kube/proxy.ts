import { BlockList, isIP, isIPv6 } from 'node:net';
import { canonicalHost } from '../addresses.ts';
import { InputError } from '../errors.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

function inRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  if (!isIP(host) || !isIP(network) || !/^\d+$/.test(bits) || Number(bits) > (isIPv6(network) ? 128 : 32)) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), familyOf(network));
  return list.check(host, familyOf(host));
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === '*') return true;
  if (rule.includes('/')) return inRange(host, rule);
  const [, ruleHost = rule, rulePort] = isIPv6(rule) ? [] : (/^(.*):(\d+)$/.exec(rule) ?? []);
  if (rulePort && rulePort !== port) return false;
  const name = canonicalHost(ruleHost).replace(/^\*\./, '.');
  return name.startsWith('.') ? host.endsWith(name) : host === name || (!isIP(host) && host.endsWith(`.${name}`));
}

/** Follows Go's rules, as kubectl does. Node's own NO_PROXY knows no CIDR ranges, and clusters rely on them. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const firstOf = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find((value) => value);
  const proxy = firstOf('HTTPS_PROXY');
  const host = canonicalHost(server.hostname);
  if (!proxy || server.protocol !== 'https:') return undefined;
  const rules = ['localhost', '127.0.0.0/8', '::1', ...(firstOf('NO_PROXY') ?? '').split(/[\s,]+/)];
  if (rules.some((rule) => rule && exempts(rule, host, server.port || '443'))) return undefined;
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  // The value may hold a password, so it is not shown.
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError('HTTPS_PROXY is not valid: give a URL such as http://proxy.example.com:3128.');
  return url.href;
}
