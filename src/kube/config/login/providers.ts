// Which login a kubeconfig's user has.
import { AzureAuth } from '@kubernetes/client-node/dist/azure_auth.js';
import { FileAuth } from '@kubernetes/client-node/dist/file_auth.js';
import { GoogleCloudPlatformAuth } from '@kubernetes/client-node/dist/gcp_auth.js';
import type { Access } from '../access.ts';
import type { AuthProvider } from '../kubeconfig-schema.ts';
import { runPlugin } from './exec.ts';
import { checkMayRun } from './kuberc.ts';
import { LoginError, type Identity, type Provider } from './login.ts';
import { oidcIdentity } from './oidc.ts';

const SUCCESSORS: Partial<Record<string, string>> = {
  gcp: 'install gke-gcloud-auth-plugin, and run gcloud container clusters get-credentials',
  azure: 'install kubelogin, and run kubelogin convert-kubeconfig',
};

/** kubectl has dropped these. The library still knows them, so they serve for as long as they give a token. */
function removedProvider(authProvider: AuthProvider): Provider {
  const { name, config } = authProvider;
  const user = { name, authProvider };
  const successor = SUCCESSORS[name] ?? 'log in again with a credential plugin (exec)';
  const advice = `The auth provider "${name}" has been removed from kubectl: ${successor}.`;
  async function fetch(): Promise<Identity> {
    if (config['cmd-path']) checkMayRun(config['cmd-path']);
    const known = [new GoogleCloudPlatformAuth(), new AzureAuth(), new FileAuth()];
    const options: { headers: { Authorization?: string } } = { headers: {} };
    await known
      .find((each) => each.isAuthProvider(user))
      ?.applyAuthentication(user, options)
      // The library's errors may quote a token.
      .catch(() => undefined);
    const token = options.headers.Authorization?.replace(/^Bearer /, '');
    if (!token) throw new LoginError(`The kubeconfig's auth provider gave no token. ${advice}`);
    return { token, expiresAt: Date.parse(String(config.expiry)) || undefined };
  }
  return { name: `the kubeconfig's auth provider "${name}"`, advice, fetch };
}

/** As in kubectl, credentials that are written out win over a login. */
export function providerOf({ cluster, user }: Access, readCa: () => Buffer | undefined): Provider | undefined {
  const { exec, authProvider, name, file = '' } = user;
  if (user.token || user.tokenFile || user.username) return undefined;
  if (exec) {
    if (user.certData || user.certFile) return undefined;
    return {
      name: `the kubeconfig's credential plugin "${exec.command}"`,
      fetch: () => runPlugin(exec, cluster, readCa()),
      renewsOnRefusal: true,
    };
  }
  if (!authProvider) return undefined;
  if (authProvider.name !== 'oidc') return removedProvider(authProvider);
  return { name: "the kubeconfig's OIDC provider", fetch: () => oidcIdentity({ name, file }, authProvider.config) };
}
