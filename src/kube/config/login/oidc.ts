// The `oidc` auth provider. The library makes the requests, but does not judge the answers: as with kubectl, it is for
// the API server to verify a token. An answer that we refused would take the only valid refresh token with it.
import { readFileSync } from 'node:fs';
import * as oauth from 'oauth4webapi';
import { codeOf, messageOf } from '../../../lib/errors.ts';
import { SECOND } from '../../../lib/time.ts';
import { isRecord } from '../../objects.ts';
import { fetchTrusting } from './fetch.ts';
import { hasExpired, LoginError, type Identity } from './login.ts';
import { checkStorable, storedConfig, storeTokens, type ProviderConfig, type StoredUser } from './token-store.ts';

const EARLY = 10 * SECOND;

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

function caOf(config: ProviderConfig): Buffer | undefined {
  const { 'idp-certificate-authority-data': data, 'idp-certificate-authority': file } = config;
  if (data) return Buffer.from(data, 'base64');
  return file ? readFileSync(file) : undefined;
}

/** The library's own needs a secret, and escapes "-", "." and "_", which not every provider undoes. */
function inHeader(secret: string): oauth.ClientAuth {
  return (_server, { client_id: id }, _form, headers) =>
    headers.set('Authorization', `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`);
}

/** The provider's answer to the refresh token. */
async function redeem(config: ProviderConfig): Promise<Record<string, unknown>> {
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret = '' } = config;
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- kubectl allows an issuer at http:// too
  const options = { [oauth.customFetch]: fetchTrusting(caOf(config)), [oauth.allowInsecureRequests]: true };
  const discovery = await oauth.discoveryRequest(new URL(issuer), options);
  const { token_endpoint: endpoint } = recordIn(await discovery.text());
  if (typeof endpoint !== 'string')
    throw new Error(`its discovery page answers with ${discovery.status} and no token_endpoint`);
  const server = { issuer, token_endpoint: endpoint };
  const ask = (client: oauth.ClientAuth): Promise<Response> =>
    oauth.refreshTokenGrantRequest(server, { client_id: id }, client, config['refresh-token'] ?? '', options);
  // Providers differ in where they want the client's name, so both places are tried, in kubectl's order.
  let response = await ask(inHeader(secret));
  if (!response.ok) response = await ask(secret ? oauth.ClientSecretPost(secret) : oauth.None());
  const answer = recordIn(await response.text());
  if (response.ok) return answer;
  // Only the error's code is shown, since its description may quote the token.
  const code = /^[a-z]+(_[a-z]+){1,3}$/.exec(String(answer.error))?.[0];
  throw new Error(`it answers with ${response.status}${code ? ` (${code})` : ''}`);
}

const expired = (why: string): LoginError =>
  new LoginError(`The kubeconfig's OIDC token has expired, and ${why}. Log in again.`);

async function refresh(user: StoredUser, config: ProviderConfig): Promise<Identity> {
  const lacking = ['refresh-token', 'idp-issuer-url', 'client-id'].find((field) => !config[field]);
  if (lacking) throw expired(`there is no ${lacking} to refresh it with`);
  checkStorable(user);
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
