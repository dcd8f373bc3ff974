// A pod, as seen through the API server.
import { messageOf } from '../errors.ts';
import type { Client } from '../kube/client.ts';
import { hasStatus } from '../kube/errors.ts';
import { namespaced } from '../kube/objects.ts';
import { forwardPort } from '../kube/port-forward.ts';
import type { Served } from '../model/observed.ts';
import { SECOND } from '../time.ts';
import { handshake } from './probe.ts';

export interface PodPort {
  namespace: string;
  pod: string;
  port: number;
}

/** Longer than for an address, since the way leads through the API server and the kubelet. */
const TIMEOUT = 5 * SECOND;
const REACH_TIMEOUT = 2 * SECOND;
const REFUSED = /connection refused/i;

export async function probeForwarded(
  client: Client,
  { namespace, pod, port }: PodPort,
  name: string,
): Promise<Served & { isForbidden?: boolean }> {
  try {
    const tunnel = await forwardPort(client, namespace, pod, port);
    const served = tunnel.errored ? {} : await handshake(tunnel, `port ${port}`, name, TIMEOUT);
    if (served.chain) return served;
    const error = tunnel.errored ? messageOf(tunnel.errored) : (served.error ?? 'no answer');
    if (!REFUSED.test(error)) return { error };
    return { error: `nothing listens on localhost:${port} in the pod, which is where it leads`, closed: true };
  } catch (error) {
    if (!hasStatus(error, 403) || !error.message.includes('pods/portforward')) return { error: messageOf(error) };
    // A WebSocket needs "get", and since Kubernetes 1.35 "create" as well.
    return { error: `it needs "get" and "create" on pods/portforward in namespace ${namespace}`, isForbidden: true };
  }
}

/**
 * Port-forward also finds a server that listens on localhost alone, which the API server could never call. Its proxy
 * dials the pod's address, and so shows that. Any other outcome, a lack of the right included, proves nothing.
 */
export async function isClosedAtAddress(client: Client, { namespace, pod, port }: PodPort): Promise<boolean> {
  const path = `${namespaced(namespace, 'pods')}/https:${encodeURIComponent(pod)}:${port}/proxy/`;
  const error = await client.whyProxyFails(path, REACH_TIMEOUT);
  return hasStatus(error, 400, 500, 502, 503) && REFUSED.test(error.message);
}
