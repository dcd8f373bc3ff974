import { hostname } from 'node:os';
import type { SecretRef } from '../cluster/secrets/secret.ts';
import type { Client } from '../kube/client.ts';
import { FIELD_MANAGER, namespaced } from '../kube/objects.ts';
import { oneLine } from '../lib/terminal-safe.ts';

export interface EventNote {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const MESSAGE_LIMIT = 1024;

/** Every Event is about the serving Secret: one about a cluster-wide target could not live in our namespace. */
export async function createEvent(
  client: Client,
  secret: SecretRef,
  { type, reason, message }: EventNote,
  now: number,
): Promise<void> {
  const time = new Date(now).toISOString();
  await client.post(namespaced(secret.namespace, 'events'), {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { generateName: 'webhook-certs-' },
    involvedObject: { apiVersion: 'v1', kind: 'Secret', ...secret },
    type,
    reason,
    message: oneLine(message).slice(0, MESSAGE_LIMIT),
    source: { component: FIELD_MANAGER },
    reportingComponent: FIELD_MANAGER,
    reportingInstance: hostname(),
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  });
}
