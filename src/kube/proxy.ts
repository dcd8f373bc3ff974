// Which proxy leads to a server.
import { BlockList, isIP, isIPv6 } from 'node:net';
import { canonicalHost } from '../lib/addresses.ts';
import { InputError } from '../lib/errors.ts';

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
  return host === name || (!isIP(host) && host.endsWith(name.startsWith('.') ? name : `.${name}`));
}

export function parseProxy(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.host && /^(https?|socks|socks4a?|socks5h?):$/.test(url.protocol) ? url : undefined;
}

/** Follows Go's rules, as kubectl does. Node's own NO_PROXY knows no CIDR ranges, and clusters rely on them. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const firstOf = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find((value) => value);
  const [variable, usualPort] = server.protocol === 'https:' ? ['HTTPS_PROXY', '443'] : ['HTTP_PROXY', '80'];
  const proxy = firstOf(variable);
  const host = canonicalHost(server.hostname);
  if (!proxy || host === 'localhost') return undefined;
  const rules = ['127.0.0.0/8', '::1', ...(firstOf('NO_PROXY') ?? '').split(',')].map((rule) => rule.trim());
  if (rules.some((rule) => rule && exempts(rule, host, server.port || usualPort))) return undefined;
  const url = parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`);
  // The value may hold a password, so it is not shown.
  if (!url) throw new InputError(`${variable} is not valid: give a URL such as http://proxy.example.com:3128.`);
  return url.href;
}
