// Making sure that no pod of ours writes any more.
import { setTimeout as sleep } from 'node:timers/promises';
import { patchMetadata } from '../../cluster/conflicts.ts';
import { withoutOurClaims } from '../../cluster/managed-fields.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { OurObject, Whereabouts } from './our-objects.ts';

const POD_INTERVAL = 300;

interface Pod extends KubeObject {
  spec: { containers: { name: string }[] };
  status?: { phase?: string };
}

/** The chart renders the replicas, and we keep no claim on them, so any upgrade resumes it. */
export async function pauseWatch(client: Client, { path }: OurObject): Promise<void> {
  await client.patch(path, 'merge', { spec: { replicas: 0 } });
  await patchMetadata(client, path, withoutOurClaims);
}

export async function untilPodsEnd(
  client: Client,
  { namespace, instances }: Whereabouts,
  component = 'certificates,watch',
): Promise<void> {
  const labelSelector = `app.kubernetes.io/component in (${component}),app.kubernetes.io/instance in (${instances.join(',')})`;
  const running = ({ metadata, spec, status }: Pod): string[] => {
    const isOurs = spec.containers.some(({ name }) => name === 'webhook-certs');
    return isOurs && !['Succeeded', 'Failed'].includes(status?.phase ?? '') ? [metadata.name] : [];
  };
  await client.options.deadline.during({ what: 'the pods of webhook-certs to end' }, async () => {
    while ((await listAll(client, { group: 'api/v1', resource: 'pods', namespace, labelSelector }, running))?.length)
      await sleep(POD_INTERVAL);
  });
}
