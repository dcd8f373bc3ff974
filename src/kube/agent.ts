// HTTP to a server, directly or through a proxy.
import http from 'node:http';
import https from 'node:https';
import type { ConnectionOptions } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { machineRoots } from './machine-roots.ts';

const KEPT = { keepAlive: true, keepAliveMsecs: 15_000 };

/** `tls` holds the options for the server. As in kubectl, a proxy at https:// gets them too. */
export function agentFor(server: URL, proxy: string | undefined, tls: ConnectionOptions): http.Agent {
  // Go lets a SOCKS 5 proxy look the server's name up, which the library calls socks5h.
  if (proxy && /^socks/i.test(proxy)) return new SocksProxyAgent(proxy.replace(/^socks5:/i, 'socks5h:'), KEPT);
  if (server.protocol === 'http:')
    return new http.Agent({ ...KEPT, proxyEnv: proxy ? { HTTP_PROXY: proxy } : undefined });
  if (!proxy) return new https.Agent({ ...KEPT, checkServerIdentity: tls.checkServerIdentity });
  if (/^http:/i.test(proxy)) return new HttpsProxyAgent(proxy, KEPT);
  const { cert, key, rejectUnauthorized, allowPartialTrustChain } = tls;
  const ca = [tls.ca ?? [], machineRoots()].flat();
  return new HttpsProxyAgent(proxy, { ...KEPT, ca, cert, key, rejectUnauthorized, allowPartialTrustChain });
}

/** Ends with `signal`, which a request that waits for a proxy's tunnel does not heed by itself. */
export function sendRequest(
  options: https.RequestOptions & { signal: AbortSignal },
  body?: string,
): Promise<http.IncomingMessage> {
  const { signal, protocol } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(new Error('no answer in time'));
    signal.addEventListener('abort', abort, { once: true });
    (protocol === 'http:' ? http : https)
      .request(options, resolve)
      // The agent would pass a proxy's refusal off as the server's answer.
      .on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(new Error(`the proxy answers with ${statusCode}`));
      })
      .on('error', reject)
      .on('close', () => signal.removeEventListener('abort', abort))
      .end(body);
  });
}
