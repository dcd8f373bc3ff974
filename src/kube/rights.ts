// A request in the words of RBAC.

/** Without a name it is the whole collection. */
export interface Resource {
  group: string;
  resource: string;
  namespace?: string;
  name?: string;
}

export interface Right extends Resource {
  verb: string;
}

/** Throws to keep a request from being sent. */
export type Gate = (right: Right) => Promise<void>;

const PATH = /^\/(?:api|apis\/([^/]+))\/[^/]+(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?/;
const VERBS: Record<string, string> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

export function resourceAt(path: string): Resource {
  const [, group = '', namespace, resource = '', name] = PATH.exec(path.replace(/\?.*/, '')) ?? [];
  const decode = (part?: string): string | undefined => part && decodeURIComponent(part);
  return { group, resource, namespace: decode(namespace), name: decode(name) };
}

export function rightFor(method: string, path: string): Right {
  const resource = resourceAt(path);
  return { ...resource, verb: VERBS[method] ?? (resource.name ? 'get' : 'list') };
}

export const isRead = (verb: string): boolean => verb === 'get' || verb === 'list';

/** Names it for people; it is also unique, and so serves as a key. */
export const resourceName = ({ resource, namespace, name }: Resource): string =>
  `${resource}${name ? `/${name}` : ''}${namespace ? ` in ${namespace}` : ''}`;

export const rightName = (right: Right): string => `${right.verb} ${resourceName(right)}`;
