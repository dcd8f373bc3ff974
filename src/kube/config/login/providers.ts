// Which login a kubeconfig's user has.
import type { Access } from '../access.ts';
import { runPlugin } from './exec.ts';
import { LoginError, type Provider } from './login.ts';
import { oidcIdentity } from './oidc.ts';

const SUCCESSORS: Partial<Record<string, string>> = {
  gcp: 'install gke-gcloud-auth-plugin, and run gcloud container clusters get-credentials',
  azure: 'install kubelogin, and run kubelogin convert-kubeconfig',
};

/** kubectl has dropped every auth provider but oidc. */
function removedProvider(name: string): Provider {
  const successor = SUCCESSORS[name] ?? 'log in again with a credential plugin (exec)';
  const message = `The auth provider "${name}" has been removed from kubectl: ${successor}.`;
  return { name: `the kubeconfig's auth provider "${name}"`, fetch: () => Promise.reject(new LoginError(message)) };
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
  if (authProvider.name !== 'oidc') return removedProvider(authProvider.name);
  return { name: "the kubeconfig's OIDC provider", fetch: () => oidcIdentity({ name, file }, authProvider.config) };
}
