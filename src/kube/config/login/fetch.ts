// The OIDC library's way to a provider: with the same proxies and the same verification as for an API server.
import { text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import type { CustomFetchOptions } from 'oauth4webapi';
import { SECOND } from '../../../lib/time.ts';
import { agentFor, sendRequest } from '../../agent.ts';
import { proxyFor } from '../../proxy.ts';
import { ServerCheck } from '../../server-check.ts';

type Request = CustomFetchOptions<string, URLSearchParams | undefined>;

const TIMEOUT = 30 * SECOND;
const MOST_REDIRECTS = 5;

async function fetchOne(url: URL, request: Request, ca: Buffer | undefined, redirects = 0): Promise<Response> {
  const { method, headers, body } = request;
  const tls = new ServerCheck(url).optionsFor(ca);
  const agent = agentFor(url, proxyFor(url, process.env), tls);
  try {
    const options = { ...tls, ...urlToHttpOptions(url), method, headers, agent, signal: AbortSignal.timeout(TIMEOUT) };
    const response = await sendRequest(options, body?.toString());
    const [status, answer, { location }] = [response.statusCode ?? 0, await text(response), response.headers];
    // A form holds the refresh token, and is sent nowhere else.
    const next = location && !body && redirects < MOST_REDIRECTS ? new URL(location, url) : undefined;
    const isMoved = next?.protocol === url.protocol && status >= 300 && status < 400;
    return isMoved ? await fetchOne(next, request, ca, redirects + 1) : new Response(answer || null, { status });
  } finally {
    agent.destroy();
  }
}

export function fetchTrusting(ca: Buffer | undefined): (url: string, request: Request) => Promise<Response> {
  return (url, request) => fetchOne(new URL(url), request, ca);
}
