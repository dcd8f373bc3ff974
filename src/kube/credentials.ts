import { readFileSync } from 'node:fs';
import type https from 'node:https';
import { canonicalHost } from '../addresses.ts';
import { messageOf } from '../errors.ts';
import { checkServerIdentity } from './identity.ts';
import type { Access } from './kubeconfig.ts';
import { Login, LoginError, type Identity } from './login/login.ts';
import { providerOf } from './login/providers.ts';

type Headers = Record<string, string | string[]>;
export type RequestOptions = Omit<https.RequestOptions, 'headers'> & { headers: Headers };

export interface RequestCredentials {
  /** `agent` is set only for a kubeconfig's own proxy-url. */
  options: RequestOptions;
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

function impersonation(user: Access['user']): Headers {
  if (!user.impersonateUser) return {};
  const values = {
    User: user.impersonateUser,
    Uid: user.impersonateUid,
    Group: user.impersonateGroups,
    ...Object.fromEntries(
      Object.entries(user.impersonateExtra ?? {}).map(([key, list]) => [`Extra-${encodeURIComponent(key)}`, list]),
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

/** Files are read for each request, since the kubelet replaces a pod's token while it runs. */
function optionsOf({ cluster, user }: Access, identity: Identity = {}): RequestOptions {
  const token = (identity.token ?? writtenToken(user))?.trim();
  return {
    ca: fileOrData(cluster.caFile, cluster.caData),
    cert: identity.cert ?? fileOrData(user.certFile, user.certData),
    key: identity.key ?? fileOrData(user.keyFile, user.keyData),
    ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
    ...(cluster.tlsServerName && { servername: cluster.tlsServerName }),
    ...(user.username && { auth: `${user.username}:${user.password ?? ''}` }),
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...impersonation(user) },
  };
}

/** The library is loaded only for this: loading it takes longer than a whole idle run. */
async function proxyAgent({ cluster }: Access, options: RequestOptions): Promise<RequestOptions['agent']> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, { name: 'none' });
  const applied = { ...options };
  await config.applyToHTTPSOptions(applied);
  return applied.agent;
}

/** What each request needs in order to be let in. */
export class Credentials {
  readonly #access: Access;
  readonly #login: Login | undefined;
  /** An agent holds on to the client certificate that it was made with. */
  #proxy: { cert: string; agent: Promise<RequestOptions['agent']> } | undefined;

  /** Behind a SOCKS proxy Node does not learn the server's address, and would look for "localhost". */
  readonly #checkIdentity: typeof checkServerIdentity = (_, certificate) => {
    const { server, tlsServerName } = this.#access.cluster;
    return checkServerIdentity(
      canonicalHost(tlsServerName?.length ? tlsServerName : new URL(server).hostname),
      certificate,
    );
  };

  constructor(access: Access) {
    const provider = providerOf(access, () => fileOrData(access.cluster.caFile, access.cluster.caData));
    this.#access = access;
    this.#login = provider && new Login(provider);
  }

  /** Names what supplies them, if they are not written in the kubeconfig. */
  get provider(): string | undefined {
    return this.#login?.provider.name;
  }

  /** What to do about a 401, beyond logging in again. */
  get advice(): string | undefined {
    return this.#login?.provider.advice;
  }

  async get(): Promise<RequestCredentials> {
    const identity = await this.#login?.get();
    const options = optionsOf(this.#access, identity);
    if (!this.#access.cluster.proxyUrl) return { options, identity };
    const cert = String(options.cert);
    if (this.#proxy?.cert !== cert) this.#proxy = { cert, agent: proxyAgent(this.#access, options) };
    return {
      options: { ...options, agent: await this.#proxy.agent, checkServerIdentity: this.#checkIdentity },
      identity,
    };
  }

  accepted({ identity }: RequestCredentials): void {
    if (identity) this.#login?.accepted(identity);
  }

  /** Takes note of a 401. True if `get` now gives other credentials, which are worth a try. */
  refused({ identity }: RequestCredentials): boolean {
    return identity !== undefined && this.#login?.refused(identity) === true;
  }
}
