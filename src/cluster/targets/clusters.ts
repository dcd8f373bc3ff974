import { Client } from '../../kube/client.ts';
import { parseRemoteKubeConfig } from '../../kube/config/remote-kubeconfig.ts';
import { namespaced, withQuery, type KubeObject, type List } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import type { Settings } from '../../settings/settings.ts';
import { bytesOf, secretName, secretPath, type Secret } from '../secrets/secret.ts';

/** Gardener, Cluster API and Flux, and vcluster, in that order. */
const KUBECONFIG_KEYS = ['kubeconfig', 'value', 'value.yaml', 'config'];

/** A cluster that is down must not hold up the others for long. */
const REMOTE_ATTEMPTS = 2;

/** The clients for other clusters, each known by the `namespace/name` of its kubeconfig Secret. */
export class Clusters {
  readonly #local: Client;
  readonly #clients = new Map<string, { resourceVersion: string; client: Client }>();

  constructor(local: Client) {
    this.#local = local;
  }

  async selected({ namespace, remote: { selector, namespaceSelector } }: Settings): Promise<Map<string, Secret>> {
    if (!selector) return new Map();
    const list = async <T>(path: string, labelSelector: string): Promise<T[]> =>
      (await this.#local.get<List<T>>(withQuery(path, { labelSelector })))?.items ?? [];
    const namespaces = namespaceSelector
      ? (await list<KubeObject>('/api/v1/namespaces', namespaceSelector)).map(({ metadata }) => metadata.name)
      : [namespace];
    const secrets = await list<Secret>(
      namespaceSelector ? '/api/v1/secrets' : namespaced(namespace, 'secrets'),
      selector,
    );
    const chosen = secrets.filter(({ metadata }) => namespaces.includes(metadata.namespace ?? ''));
    return new Map(chosen.map((secret) => [`${secret.metadata.namespace ?? ''}/${secret.metadata.name}`, secret]));
  }

  /** Undefined when the kubeconfig Secret does not exist. */
  async connect(cluster: string, listed?: Secret): Promise<Client | undefined> {
    const [namespace = '', name = ''] = cluster.split('/');
    const secret = listed ?? (await this.#local.get<Secret>(secretPath({ namespace, name })));
    const known = this.#clients.get(cluster);
    if (secret && known?.resourceVersion === secret.metadata.resourceVersion) return known.client;
    known?.client.transport.close();
    this.#clients.delete(cluster);
    if (!secret) return undefined;
    const key = KUBECONFIG_KEYS.find((each) => secret.data?.[each]);
    if (!key)
      throw new InputError(
        `${secretName(secret)} holds no kubeconfig. Put it under one of the keys ${KUBECONFIG_KEYS.join(', ')}.`,
      );
    const access = parseRemoteKubeConfig(bytesOf(secret, key), `The kubeconfig in ${secretName(secret)}, key ${key},`);
    const client = new Client(access, { ...this.#local.options, attempts: REMOTE_ATTEMPTS, clock: undefined });
    this.#clients.set(cluster, { resourceVersion: secret.metadata.resourceVersion, client });
    return client;
  }

  /** The client of a cluster that was connected to; the local one for undefined. */
  clientFor(cluster: string | undefined): Client | undefined {
    return cluster === undefined ? this.#local : this.#clients.get(cluster)?.client;
  }
}
