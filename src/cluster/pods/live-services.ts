import type { Client } from '../../kube/client.ts';
import { unlessForbidden } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import { namespaced, type KubeObject } from '../../kube/objects.ts';
import { dnsLabel } from '../../settings/reader.ts';

/** Without the right to list them, we cannot rule them out. */
async function mayHaveSlices(client: Client, namespace: string, name: string): Promise<boolean> {
  const labelSelector = `kubernetes.io/service-name=${name}`;
  const listing = { group: 'apis/discovery.k8s.io/v1', resource: 'endpointslices', namespace, labelSelector };
  const slices = await listAll(client, listing, ({ metadata }: KubeObject) => [metadata.name]);
  return slices === undefined || slices.length > 0;
}

/** The Jobs may not read other Services, but one that selects pods has EndpointSlices even while there are none. */
async function mayExist(client: Client, namespace: string, name: string): Promise<boolean> {
  const service = await client.get(namespaced(namespace, 'services', name)).catch(unlessForbidden);
  return service !== undefined || mayHaveSlices(client, namespace, name);
}

/** Those of `names` that exist, or of which we cannot tell. */
export async function liveServices(client: Client, namespace: string, names: string[]): Promise<string[]> {
  const live: string[] = [];
  for (const name of names) if (dnsLabel.test(name) && (await mayExist(client, namespace, name))) live.push(name);
  return live;
}
