// Finds the kubeconfigs as kubectl does, or else a pod's own way to its cluster.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { hostAndPort } from '../../lib/addresses.ts';
import { decodeText } from '../../lib/decode-text.ts';
import { InputError, messageOf } from '../../lib/errors.ts';
import { accessOf, type Access } from './access.ts';
import { readKubeconfig, type Kubeconfig } from './kubeconfig-schema.ts';
import { meaningOf } from './kubeconfig-text.ts';

export type { Access };

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function loadFile(file: string): Kubeconfig & { file: string } {
  const beside = (path: string): string => path && resolve(dirname(file), path);
  try {
    const config = readKubeconfig(meaningOf(decodeText(readFileSync(file))));
    for (const { cluster } of config.clusters)
      cluster['certificate-authority'] = beside(cluster['certificate-authority']);
    for (const { user } of config.users) {
      for (const field of ['client-certificate', 'client-key', 'tokenFile'] as const) user[field] = beside(user[field]);
      // A bare name is looked up on the PATH.
      const { exec } = user;
      if (exec && basename(exec.command) !== exec.command) exec.command = beside(exec.command);
    }
    return { ...config, file: resolve(file) };
  } catch (error) {
    throw new InputError(`Kubeconfig ${file} cannot be read: ${messageOf(error).replace(/\.$/, '')}.`);
  }
}

/** The file of this name in ~/.kube, if there is one. */
export function inKubeFolder(name: string): string | undefined {
  try {
    return [join(homedir(), '.kube', name)].find((file) => existsSync(file));
  } catch {
    // A pod may run under a UID that has no home.
    return undefined;
  }
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG;
  return (listed ? listed.split(delimiter) : [inKubeFolder('config') ?? '']).filter((file) => existsSync(file));
}

function podNamespace(): string | undefined {
  const { KUBERNETES_SERVICE_HOST: host, POD_NAMESPACE: given } = process.env;
  if (!host || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  if (given) return given;
  const file = `${SERVICE_ACCOUNT}/namespace`;
  return (existsSync(file) && readFileSync(file, 'utf8').trim()) || undefined;
}

/** What a pod has in place of a kubeconfig. */
function inCluster(): Access | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) return undefined;
  const caFile = [`${SERVICE_ACCOUNT}/ca.crt`].find((file) => existsSync(file));
  const name = 'in-cluster';
  return {
    cluster: { name, server: `https://${hostAndPort(host, Number(port))}`, caFile, skipTLSVerify: false },
    user: { name, tokenFile: `${SERVICE_ACCOUNT}/token` },
    isInCluster: true,
  };
}

export function loadAccess(file: string | undefined, context: string | undefined): Access {
  const configs = (file ? [file] : defaultFiles()).map(loadFile);
  const name = [context, ...configs.map((config) => config['current-context'])].find(Boolean);
  const access = name ? accessOf(configs, name) : inCluster();
  if (access) return { ...access, namespace: access.namespace ?? podNamespace() };
  if (configs.length === 0) throw new InputError('No kubeconfig found: set KUBECONFIG, or give --kubeconfig.');
  const known = configs.flatMap(({ contexts }) => contexts.map((each) => each.name)).join(', ');
  if (!known) throw new InputError('The kubeconfig has no context: set KUBECONFIG to another, or give --kubeconfig.');
  throw new InputError(`The kubeconfig has no usable context "${name ?? ''}": choose one with --context (${known}).`);
}
