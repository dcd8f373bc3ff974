// The places in targets from which the API server calls.
import type { CallConditions } from '../../cluster/targets/kinds.ts';
import { hostAndPort } from '../../lib/addresses.ts';
import { isLoopback } from '../../lib/loopback.ts';
import { SECOND } from '../../lib/time.ts';
import type { Certificate } from '../../pki/certificate.ts';
import type { TargetRef } from '../../settings/settings.ts';

export interface ServiceRef {
  namespace: string;
  name: string;
  port: number;
}

/** One place in a target that says where to call and whom to trust. */
export interface Entry extends CallConditions {
  name: string;
  /** JSON pointer to the object that holds `caBundle`. */
  pointer: string;
  /** The name that the API server verifies. */
  host: string;
  port: number;
  service?: ServiceRef;
  /** As stored: base64, or empty. */
  caBundle: string;
  cas: readonly Certificate[];
  skipsVerification: boolean;
  /** It fails closed on objects that our own Jobs need. */
  mayBlockJobs: boolean;
}

/** Where a route starts. */
export interface TargetEntry extends Entry {
  target: TargetRef;
  /** The Service to which its URL is meant to lead. Its pods are asked too, and stand in if the URL is out of reach. */
  urlLeadsTo?: ServiceRef;
}

export function destinationName({ service, host, port }: Entry): string {
  return service ? `${service.namespace}/${service.name}:${port}` : hostAndPort(host, port);
}

/** The API server calls itself by its loopback connection, which has a CA of its own, whatever the caBundle says. */
export function callsApiServer({ target, host, port }: TargetEntry): boolean {
  return target.kind !== 'apiService' && host === 'kubernetes.default.svc' && port === 443;
}

/** Go gives a handshake this long, however long the call may take. */
const LONGEST_HANDSHAKE = 10 * SECOND;
const AVAILABILITY_CHECK = 5 * SECOND;

/** How long the API server waits for a handshake at this entry. */
export function handshakeLimit({ target, scope }: TargetEntry): number {
  if (target.kind === 'apiService') return AVAILABILITY_CHECK;
  return Math.min((scope?.timeoutSeconds ?? Infinity) * SECOND, LONGEST_HANDSHAKE);
}

/** A `url` on loopback, as EKS and GKE have, leads to a server on the API server's own machine. */
export const isOnControlPlane = ({ service, host }: Entry): boolean => !service && isLoopback(host);

/** To other webhooks the API server offers only HTTP/1.1, whose connections spread over the pods. */
export const allowsHttp2 = (entry: TargetEntry): boolean =>
  entry.target.kind === 'apiService' || isOnControlPlane(entry);
