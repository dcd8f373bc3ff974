// The few parts of Kubernetes objects that we read. Objects stay plain JSON, so all other fields survive a write.

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  managedFields?: { manager?: string; operation?: string; time?: string; fieldsV1?: unknown }[];
}

export interface KubeObject {
  metadata: Metadata;
}

export interface List<T> {
  metadata?: { continue?: string };
  items: T[];
}

export const FIELD_MANAGER = 'webhook-certs';

/** A create goes by a name of its own, which starts the same. */
export const isOurManager = (manager = ''): boolean => manager.startsWith(FIELD_MANAGER);

/** The key of a label or an annotation of ours. */
export const mark = (name: string): string => `webhook-certs/${name}`;

export function namespaced(namespace: string, resource: string, name?: string, group = 'api/v1'): string {
  return `/${group}/namespaces/${encodeURIComponent(namespace)}/${resource}${name ? `/${encodeURIComponent(name)}` : ''}`;
}

export function withQuery(path: string, query: Record<string, string>): string {
  return `${path}?${new URLSearchParams(query).toString()}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
