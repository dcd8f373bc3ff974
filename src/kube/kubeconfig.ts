import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
// By its own path: the package's index, and even KubeConfig alone, take longer to load than a whole idle run.
import { newClusters, newContexts, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import type { Cluster, Context, User } from '@kubernetes/client-node/dist/config_types.js';
import { load } from 'js-yaml';
import { hostAndPort } from '../addresses.ts';
import { InputError, messageOf } from '../errors.ts';
import { isRecord } from './objects.ts';

export interface ExecConfig {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: string;
}

/** What kubectl reads of a user, and the library overlooks or leaves untyped. */
interface MoreOfUser {
  tokenFile?: string;
  impersonateUid?: string;
  impersonateGroups?: string[];
  impersonateExtra?: Record<string, string[]>;
  exec?: ExecConfig;
  authProvider?: { name?: string; config?: Record<string, string> };
  /** The kubeconfig that defines it. */
  file?: string;
}

/** One API server, and who we are there. */
export interface Access {
  cluster: Cluster & { disableCompression?: boolean; execExtension?: unknown };
  user: Omit<User, keyof MoreOfUser> & MoreOfUser;
  namespace?: string;
  /** We run in a pod of this cluster, on its service account. */
  isInCluster?: boolean;
}

export interface Kubeconfig {
  clusters: Access['cluster'][];
  users: Access['user'][];
  contexts: Context[];
  currentContext: string;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';
/** As in kubectl, a broken entry matters only to the context that uses it. */
const LENIENT = { onInvalidEntry: 'filter' } as const;

/** A YAML error goes on to quote the lines around it, which may hold a credential. */
export function firstLineOf(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

/** The fields of the entry with this name, in a list of clusters, users or extensions. */
function fieldsOf(list: unknown, name: string, part: string): Record<string, unknown> | undefined {
  const entry: unknown = Array.isArray(list) && list.find((each) => isRecord(each) && each.name === name);
  return isRecord(entry) && isRecord(entry[part]) ? entry[part] : undefined;
}

function readCluster(cluster: Cluster, fields: Record<string, unknown> = {}): Access['cluster'] {
  return {
    ...cluster,
    disableCompression: fields['disable-compression'] === true || undefined,
    execExtension: fieldsOf(fields.extensions, EXEC_EXTENSION, 'extension'),
  };
}

function readUser(user: User, fields: Record<string, unknown> = {}): Access['user'] {
  const {
    tokenFile,
    'as-uid': impersonateUid,
    'as-groups': impersonateGroups,
    'as-user-extra': impersonateExtra,
  } = fields;
  return { ...user, tokenFile, impersonateUid, impersonateGroups, impersonateExtra } as Access['user'];
}

export function readKubeconfig(document: Record<string, unknown>): Kubeconfig {
  const { clusters, users, contexts, 'current-context': current } = document;
  return {
    clusters: newClusters(clusters, LENIENT).map((each) => readCluster(each, fieldsOf(clusters, each.name, 'cluster'))),
    users: newUsers(users).map((each) => readUser(each, fieldsOf(users, each.name, 'user'))),
    contexts: newContexts(contexts, LENIENT),
    currentContext: typeof current === 'string' ? current : '',
  };
}

/** As in kubectl, the first to define a name wins. Undefined when the context leads to no cluster. */
export function accessOf({ clusters, users, contexts }: Kubeconfig, contextName: string): Access | undefined {
  const context = contexts.find(({ name }) => name === contextName);
  const cluster = clusters.find(({ name }) => name === context?.cluster);
  const user = users.find(({ name }) => name === context?.user) ?? { name: 'anonymous' };
  return cluster && { cluster, user, namespace: context?.namespace };
}

function loadFile(file: string): Kubeconfig {
  const beside = (path: string | undefined): string | undefined => (path ? resolve(dirname(file), path) : undefined);
  try {
    const text = readFileSync(file, 'utf8');
    const document = /^\s*[^\s#]/m.test(text) ? load(text, { json: true }) : {};
    if (!isRecord(document)) throw new Error('it is not a kubeconfig');
    const config = readKubeconfig(document);
    for (const cluster of config.clusters) cluster.caFile = beside(cluster.caFile);
    for (const user of config.users) {
      for (const field of ['certFile', 'keyFile', 'tokenFile'] as const) user[field] = beside(user[field]);
      // A bare name is looked up on the PATH.
      const { exec } = user;
      if (exec?.command && basename(exec.command) !== exec.command) exec.command = beside(exec.command);
      user.file = resolve(file);
    }
    return config;
  } catch (error) {
    throw new InputError(`Kubeconfig ${file} cannot be read: ${firstLineOf(error)}`);
  }
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG;
  if (listed) return listed.split(delimiter).filter((file) => existsSync(file));
  try {
    return [join(homedir(), '.kube', 'config')].filter((file) => existsSync(file));
  } catch {
    // A pod may run under a UID that has no home.
    return [];
  }
}

/** What a pod has in place of a kubeconfig. */
function inCluster(): Kubeconfig {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) throw new InputError('No kubeconfig found: set KUBECONFIG, or give --kubeconfig.');
  const name = 'inClusterContext';
  // These are the ports of a kubectl proxy beside the pod.
  const scheme = ['80', '8001', '8080'].includes(port) ? 'http' : 'https';
  const server = `${scheme}://${hostAndPort(host, Number(port))}`;
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined;
  return {
    clusters: [{ name, server, caFile: `${SERVICE_ACCOUNT}/ca.crt`, skipTLSVerify: false }],
    users: [{ name, tokenFile: `${SERVICE_ACCOUNT}/token` }],
    contexts: [{ name, cluster: name, user: name, namespace }],
    currentContext: name,
  };
}

function checked(access: Access): Access {
  const { cluster, user } = access;
  const { impersonateUid: uid, impersonateGroups: groups, impersonateExtra: extra } = user;
  if (!/^https?:$/.test(URL.parse(cluster.server)?.protocol ?? ''))
    throw new InputError(`The kubeconfig's cluster "${cluster.name}" needs a server such as https://example.com:6443.`);
  if (user.exec && user.authProvider)
    throw new InputError(`The kubeconfig's user "${user.name}" has both exec and auth-provider: keep one.`);
  if (!user.impersonateUser && [uid, groups, extra].some((each) => Object.keys(each ?? {}).length > 0))
    throw new InputError(`The kubeconfig's user "${user.name}" has as-uid, as-groups or as-user-extra: add "as" too.`);
  return access;
}

export function loadAccess(file: string | undefined, context: string | undefined): Access {
  const files = file ? [file] : defaultFiles();
  const configs = files.length > 0 ? files.map(loadFile) : [inCluster()];
  const merged: Kubeconfig = {
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: context ?? configs.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  };
  const access = accessOf(merged, merged.currentContext);
  if (access) return checked({ ...access, isInCluster: files.length === 0 });
  const known = merged.contexts.map(({ name }) => name).join(', ') || 'none';
  throw new InputError(
    `The kubeconfig has no usable context "${merged.currentContext}": choose one with --context (${known}).`,
  );
}
