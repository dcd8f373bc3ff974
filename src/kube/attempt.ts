// One try of one call, and whether another may help.
import { codeOf, messageOf } from '../lib/errors.ts';
import { formatDuration, SECOND } from '../lib/time.ts';
import type { Clock } from './clock.ts';
import type { RequestCredentials } from './config/credentials.ts';
import { ApiError, DeniedError, refusalError } from './errors.ts';
import { readBody, type Transport } from './transport.ts';

export interface Call {
  method: string;
  path: string;
  body?: unknown;
  type?: string;
  accept?: string;
  attempts?: number;
  /** How long the answer may stall. One that keeps coming, as a large one does on a slow link, may take longer. */
  timeout?: number;
  /** The API server passes it on to another server, whose whole answer must come within `timeout`. */
  isPassedOn?: boolean;
}

export type Attempt = { text: string } | { error: ApiError; retryAfter?: number; isOverdue?: boolean };

/** What to check after a failure of TLS, which another try would not mend. A weak key is UNSPECIFIED. */
const TLS_SUSPECTS: [codes: RegExp, suspect: string][] = [
  [/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, "this machine's clock"],
  [/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|SIGNATURE_FAILURE/, 'the CA that is trusted for it, and any proxy'],
  [/ALTNAME/, 'its address, and any tls-server-name'],
  [/ERR_OSSL/, "the kubeconfig's client certificate and its key"],
  [/CERT|INVALID_PURPOSE|INVALID_CA|UNSPECIFIED/, 'the certificate that it serves'],
];

function unanswered(server: URL, error: unknown): Attempt {
  const [, suspect] = TLS_SUSPECTS.find(([codes]) => codes.test(codeOf(error) ?? '')) ?? [];
  const advice = `Check ${suspect ?? 'its address, the network and any proxy'}.`;
  const message = `Cannot reach the API server at ${server.origin}: ${messageOf(error)}. ${advice}`;
  return { error: new ApiError(0, message), retryAfter: suspect ? undefined : 0 };
}

function refused(error: ApiError, retryAfter: string | undefined): Attempt {
  const mayPass = !(error instanceof DeniedError) && (error.status === 429 || error.status >= 500);
  return { error, retryAfter: mayPass ? (Number(retryAfter) || 0) * SECOND : undefined };
}

function headersOf({ wantsGzip }: Transport, call: Call, json: string | undefined): Record<string, string> {
  const { type = 'application/json', accept = 'application/json', isPassedOn } = call;
  return {
    Accept: accept,
    ...(wantsGzip && !isPassedOn && { 'Accept-Encoding': 'gzip' }),
    ...(json && { 'Content-Type': type, 'Content-Length': String(Buffer.byteLength(json)) }),
  };
}

export async function attemptCall(
  transport: Transport,
  credentials: RequestCredentials,
  call: Call & { timeout: number },
  clock?: Clock,
): Promise<Attempt> {
  const { method, path, body, timeout: limit, isPassedOn } = call;
  const timeout = new AbortController();
  const timer = setTimeout(() => {
    timeout.abort();
  }, limit);
  const json = body === undefined ? undefined : JSON.stringify(body);
  const headers = headersOf(transport, call, json);
  try {
    const sentAt = performance.now();
    const response = await transport.send({ method, path, headers, body: json, signal: timeout.signal, credentials });
    const status = response.statusCode ?? 0;
    // A 5xx may come from a proxy, with a clock of its own.
    if (status < 500) clock?.learn(response.headers.date, sentAt);
    const text = await readBody(response, isPassedOn ? undefined : () => timer.refresh());
    return status < 300 ? { text } : refused(refusalError(method, path, status, text), response.headers['retry-after']);
  } catch (error) {
    if (!timeout.signal.aborted) return unanswered(transport.server, error);
    return { ...unanswered(transport.server, new Error(`no answer in ${formatDuration(limit)}`)), isOverdue: true };
  } finally {
    clearTimeout(timer);
  }
}
