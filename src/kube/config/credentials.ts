import { readFileSync } from 'node:fs';
import type https from 'node:https';
import { unescape } from 'node:querystring';
import { messageOf } from '../../lib/errors.ts';
import { serverOf, type Access } from './access.ts';
import { Login, LoginError, type Identity } from './login/login.ts';
import { providerOf } from './login/providers.ts';

type Headers = Record<string, string | string[]>;
export type RequestOptions = Omit<https.RequestOptions, 'headers'> & { headers: Headers };

export interface RequestCredentials {
  /** The cluster's CA, if the kubeconfig has one. */
  ca?: Buffer;
  cert?: Buffer | string;
  key?: Buffer | string;
  headers: Headers;
  /** What a login gave for them. */
  identity?: Identity;
}

function readFile(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new LoginError(`A file that is needed to reach the API server cannot be read: ${messageOf(error)}.`);
  }
}

function fileOrData(file: string | undefined, base64: string | undefined): Buffer | undefined {
  if (file) return readFile(file);
  return base64 ? Buffer.from(base64, 'base64') : undefined;
}

/** As in kubectl, the file wins while it can be read. */
function writtenToken({ token, tokenFile }: Access['user']): string | undefined {
  try {
    return (tokenFile && readFile(tokenFile).toString().trim()) || token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

const escapeHeaderName = (name: string): string =>
  encodeURIComponent(name).replaceAll('(', '%28').replaceAll(')', '%29');

function impersonation(user: Access['user']): Headers {
  if (!user.impersonateUser) return {};
  const values = {
    User: user.impersonateUser,
    Uid: user.impersonateUid,
    Group: user.impersonateGroups,
    ...Object.fromEntries(
      Object.entries(user.impersonateExtra ?? {}).map(([key, list]) => [`Extra-${escapeHeaderName(key)}`, list]),
    ),
  };
  // Node sends a header as Latin-1, and the API server reads it as UTF-8.
  const asBytes = (value: unknown): string => Buffer.from(String(value)).toString('latin1');
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value ? [[`Impersonate-${name}`, [value].flat().map(asBytes)]] : [],
    ),
  );
}

const basic = (name: string, password = ''): string => `Basic ${Buffer.from(`${name}:${password}`).toString('base64')}`;

function authorization({ cluster, user }: Access, identity: Identity = {}): Headers {
  const { username, password } = serverOf(cluster) ?? {};
  if (username) return { Authorization: basic(unescape(username), unescape(password ?? '')) };
  if (user.username) return { Authorization: basic(user.username, user.password) };
  const token = (identity.token ?? writtenToken(user))?.trim();
  if (token && /[^\t -~]/.test(token))
    throw new LoginError('The token for the API server has a line break or a stray character in it. Copy it again.');
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Files are read for each request, since the kubelet replaces a pod's token while it runs. */
function credentialsOf(access: Access, identity: Identity | undefined): RequestCredentials {
  const { cluster, user } = access;
  const cert = identity?.cert ?? fileOrData(user.certFile, user.certData);
  return {
    ca: fileOrData(cluster.caFile, cluster.caData),
    cert,
    key: cert && (identity?.key ?? fileOrData(user.keyFile, user.keyData)),
    headers: { ...authorization(access, identity), ...impersonation(user) },
    identity,
  };
}

/** As in kubectl, a server without TLS is told whom to impersonate, and gets none of the user's credentials. */
function withoutCredentials(access: Access): Access {
  const { name, impersonateUser, impersonateUid, impersonateGroups, impersonateExtra } = access.user;
  return { ...access, user: { name, impersonateUser, impersonateUid, impersonateGroups, impersonateExtra } };
}

/** What each request needs in order to be let in. */
export class Credentials {
  readonly #access: Access;
  readonly #login: Login | undefined;
  readonly #isPlain: boolean;

  constructor(access: Access) {
    this.#isPlain = serverOf(access.cluster)?.protocol === 'http:';
    this.#access = this.#isPlain ? withoutCredentials(access) : access;
    const provider = providerOf(this.#access, () => fileOrData(access.cluster.caFile, access.cluster.caData));
    this.#login = provider && new Login(provider);
  }

  /** Names what supplies them, if they are not written in the kubeconfig. */
  get provider(): string | undefined {
    return this.#login?.provider.name;
  }

  /** What to do about a 401, beyond logging in again. */
  get advice(): string | undefined {
    if (!this.#isPlain) return undefined;
    return "A server without TLS is sent no credentials: start the kubeconfig's server with https://.";
  }

  async get(): Promise<RequestCredentials> {
    return credentialsOf(this.#access, await this.#login?.get());
  }

  accepted({ identity }: RequestCredentials): void {
    if (identity) this.#login?.accepted(identity);
  }

  /** Takes note of a 401. True if `get` now gives other credentials, which are worth a try. */
  refused({ identity }: RequestCredentials): boolean {
    return identity !== undefined && this.#login?.refused(identity) === true;
  }
}
