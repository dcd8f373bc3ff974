// From a context of a kubeconfig to one API server, and who we are there.
// By its own path: the package's index would bring along its HTTP client and every typed API.
import { newClusters, newUsers, type Cluster, type User } from '@kubernetes/client-node/dist/config_types.js';
import { InputError } from '../../lib/errors.ts';
import { parseProxy } from '../proxy.ts';
import type { AuthProvider, ClusterFields, ExecConfig, Kubeconfig, UserFields } from './kubeconfig-schema.ts';

/** What kubectl reads of a user, and the library overlooks or leaves untyped. */
interface MoreOfUser {
  tokenFile?: string;
  impersonateUid?: string;
  impersonateGroups?: string[];
  impersonateExtra?: Record<string, string[]>;
  exec?: ExecConfig | null;
  authProvider?: AuthProvider | null;
  /** The kubeconfig that defines it. */
  file?: string;
}

export interface Access {
  cluster: Cluster & { disableCompression?: boolean; execExtension?: unknown };
  user: Omit<User, keyof MoreOfUser> & MoreOfUser;
  namespace?: string;
  /** We run in a pod of this cluster, on its service account. */
  isInCluster?: boolean;
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

/** As in kubectl, a bare host and port means plain HTTP. */
export function serverOf({ server }: Pick<Cluster, 'server'>): URL | null {
  return URL.parse(/^[^/]+\/?$/.test(server) ? `http://${server}` : server);
}

function clusterFault(cluster: ClusterFields): string | undefined {
  const protocol = serverOf(cluster)?.protocol ?? '';
  const cas = [cluster['certificate-authority'], cluster['certificate-authority-data']].filter(Boolean);
  if (!/^https?:$/.test(protocol)) return 'needs a server such as https://example.com:6443';
  if (cluster['proxy-url'] && !parseProxy(cluster['proxy-url']))
    return 'needs a proxy-url such as http://proxy.example.com:3128';
  if (cas.length > 1) return 'has both certificate-authority and certificate-authority-data: keep one';
  if (cas.length > 0 && cluster['insecure-skip-tls-verify'] && protocol === 'https:')
    return 'has both a certificate authority and insecure-skip-tls-verify: keep one';
  return undefined;
}

const RIVALS = [
  ['exec', 'auth-provider'],
  ['token', 'username'],
  ['token', 'password'],
  ['tokenFile', 'username'],
  ['client-certificate', 'client-certificate-data'],
  ['client-key', 'client-key-data'],
] as const;

function userFault(user: UserFields): string | undefined {
  const rivals = RIVALS.find(([one, other]) => user[one] && user[other]);
  if (rivals) return `has both ${rivals.join(' and ')}: keep one`;
  if (
    (user['client-certificate'] || user['client-certificate-data']) &&
    !user['client-key'] &&
    !user['client-key-data']
  )
    return 'has a client certificate without its key: add client-key or client-key-data';
  if (!user.as && [user['as-uid'], user['as-groups'], Object.keys(user['as-user-extra'])].some(({ length }) => length))
    return 'has as-uid, as-groups or as-user-extra: add "as" too';
  return undefined;
}

function readCluster({ name, cluster }: Kubeconfig['clusters'][number]): Access['cluster'] {
  const fault = clusterFault(cluster);
  const [known] = fault ? [] : newClusters([{ name: 'chosen', cluster }]);
  if (!known) throw new InputError(`The kubeconfig's cluster "${name}" ${fault ?? 'cannot be read'}.`);
  const execExtension = cluster.extensions.find((each) => each.name === EXEC_EXTENSION)?.extension;
  return { ...known, name, server: cluster.server, disableCompression: cluster['disable-compression'], execExtension };
}

function readUser({ name, user }: Kubeconfig['users'][number]): Access['user'] {
  const fault = userFault(user);
  if (fault) throw new InputError(`The kubeconfig's user "${name}" ${fault}.`);
  return {
    ...newUsers([{ name: 'chosen', user }])[0],
    name,
    tokenFile: user.tokenFile,
    impersonateUid: user['as-uid'],
    impersonateGroups: user['as-groups'],
    impersonateExtra: user['as-user-extra'],
  };
}

/** As in kubectl, the first kubeconfig to define a name wins. Undefined when there is no such context. */
export function accessOf(configs: (Kubeconfig & { file?: string })[], contextName: string): Access | undefined {
  const context = configs.flatMap(({ contexts }) => contexts).find(({ name }) => name === contextName)?.context;
  if (!context) return undefined;
  const cluster = configs.flatMap(({ clusters }) => clusters).find(({ name }) => name === context.cluster);
  if (!cluster)
    throw new InputError(
      `The kubeconfig's context "${contextName}" names the cluster "${context.cluster}", which it lacks: correct that name.`,
    );
  const user = configs
    .flatMap(({ users, file }) => users.map((each) => ({ ...each, file })))
    .find(({ name }) => name === context.user);
  return {
    cluster: readCluster(cluster),
    user: user ? { ...readUser(user), file: user.file } : { name: 'anonymous' },
    namespace: context.namespace || undefined,
  };
}
