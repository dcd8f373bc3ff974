// The `oidc` auth provider. Like kubectl it leaves it to the API server to verify a token: an answer that we refused
// would take the only valid refresh token with it.
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { codeOf, messageOf } from '../../errors.ts';
import { SECOND } from '../../time.ts';
import { isRecord } from '../objects.ts';
import { proxyFor } from '../proxy.ts';
import { hasExpired, LoginError, type Identity } from './login.ts';
import { checkWritable, storedConfig, storeTokens, type ProviderConfig, type StoredUser } from './token-store.ts';

const EARLY = 10 * SECOND;
const TIMEOUT = 30 * SECOND;
const MOST_REDIRECTS = 5;

interface Answer {
  status: number;
  body: Record<string, unknown>;
}

function recordIn(json: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

function identityOf(token = ''): Identity {
  const { exp } = recordIn(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return { token, expiresAt: (Number(exp) || 0) * SECOND - EARLY };
}

async function ask(url: URL, options: https.RequestOptions, form?: string, redirects = 0): Promise<Answer> {
  const proxy = proxyFor(url, process.env);
  const agent = proxy ? new https.Agent({ proxyEnv: { HTTPS_PROXY: proxy } }) : false;
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    (url.protocol === 'http:' ? http : https)
      .request(url, { ...options, agent, signal: AbortSignal.timeout(TIMEOUT) }, resolve)
      .on('error', reject)
      .end(form);
  });
  const [status, body, { location }] = [response.statusCode ?? 0, await text(response), response.headers];
  const next = location && !form && redirects < MOST_REDIRECTS ? new URL(location, url) : undefined;
  if (next?.protocol === url.protocol && status >= 300 && status < 400) return ask(next, options, form, redirects + 1);
  return { status, body: recordIn(body) };
}

function caOf(config: ProviderConfig): Buffer | undefined {
  const { 'idp-certificate-authority-data': data, 'idp-certificate-authority': file } = config;
  if (data) return Buffer.from(data, 'base64');
  return file ? readFileSync(file) : undefined;
}

/** The provider's answer to the refresh token. */
async function redeem(config: ProviderConfig): Promise<Record<string, unknown>> {
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret = '' } = config;
  const ca = caOf(config);
  const discovery = await ask(new URL(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`), { ca });
  const endpoint = URL.parse(String(discovery.body.token_endpoint));
  if (!endpoint) throw new Error(`its discovery page answers with ${discovery.status} and no token_endpoint`);
  const post = (fields: Record<string, string>, auth?: string): Promise<Answer> => {
    const form = { grant_type: 'refresh_token', refresh_token: config['refresh-token'] ?? '', ...fields };
    const headers = { 'Content-Type': 'application/x-www-form-urlencoded', Accept: 'application/json' };
    return ask(endpoint, { ca, method: 'POST', headers, auth }, new URLSearchParams(form).toString());
  };
  // Providers differ in where they want the client's name, so both places are tried, in kubectl's order.
  let answer = await post({}, `${encodeURIComponent(id)}:${encodeURIComponent(secret)}`);
  if (answer.status !== 200) answer = await post({ client_id: id, ...(secret && { client_secret: secret }) });
  if (answer.status === 200) return answer.body;
  // Only the error's code is shown, since its description may quote the token.
  const code = /^[a-z]+(_[a-z]+){1,3}$/.exec(String(answer.body.error))?.[0];
  throw new Error(`it answers with ${answer.status}${code ? ` (${code})` : ''}`);
}

const expired = (why: string): LoginError =>
  new LoginError(`The kubeconfig's OIDC token has expired, and ${why}. Log in again.`);

async function refresh(user: StoredUser, config: ProviderConfig): Promise<Identity> {
  const lacking = ['refresh-token', 'idp-issuer-url', 'client-id'].find((field) => !config[field]);
  if (lacking) throw expired(`there is no ${lacking} to refresh it with`);
  checkWritable(user);
  const answer = await redeem(config).catch((error: unknown) => {
    throw expired(`${config['idp-issuer-url'] ?? ''} did not refresh it: ${messageOf(error)}`);
  });
  const tokens = { 'id-token': answer.id_token, 'refresh-token': answer.refresh_token };
  const given = Object.entries(tokens).filter(
    (each): each is [string, string] => typeof each[1] === 'string' && !!each[1],
  );
  const fresh: ProviderConfig = Object.fromEntries(given);
  await storeTokens(user, fresh).catch((error: unknown) => {
    throw expired(`the new one cannot be stored in ${user.file} (${codeOf(error) ?? 'it has changed'})`);
  });
  if (!fresh['id-token'])
    throw expired('the provider refreshed it without an id_token, as for a login without the scope "openid"');
  return identityOf(fresh['id-token']);
}

/** The file is read anew, since kubectl or another run may have refreshed the tokens, before us or beside us. */
export async function oidcIdentity(user: StoredUser, loaded: ProviderConfig): Promise<Identity> {
  const current = (): ProviderConfig => storedConfig(user) ?? loaded;
  const config = current();
  const known = identityOf(config['id-token']);
  if (!hasExpired(known)) return known;
  try {
    return await refresh(user, config);
  } catch (error) {
    const other = identityOf(current()['id-token']);
    if (hasExpired(other)) throw error;
    return other;
  }
}
