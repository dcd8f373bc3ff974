import { isRecord } from './objects.ts';

export class ApiError extends Error {
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** An admission webhook or policy said no. It may choose any status, so that says nothing of the cause. */
export class DeniedError extends ApiError {}

/** A ServiceAccount lacks a right in a namespace that is not its own. */
export class OtherNamespaceError extends ApiError {
  readonly home: string;

  constructor(message: string, home: string) {
    super(403, message);
    this.home = home;
  }
}

const DENIAL = /admission webhook ".*?" denied the request|ValidatingAdmissionPolicy '.*?' denied request/;

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && !(error instanceof DeniedError) && statuses.includes(error.status);
}

/** For `catch`, where a run goes on without what it may not read. */
export function unlessForbidden(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error;
}

/** For `catch`, where an answer would only have added detail. */
export function unlessRefused(error: unknown): undefined {
  if (!(error instanceof ApiError)) throw error;
}

/** The OwnerReferencesPermissionEnforcement plugin, which OpenShift turns on, wants the right to delete the object. */
export function mayNotChangeOwners(error: unknown): boolean {
  return hasStatus(error, 403) && error.message.includes('cannot set an ownerRef');
}

function statusMessage(body: string): string {
  try {
    const status: unknown = JSON.parse(body);
    if (isRecord(status) && typeof status.message === 'string') return status.message.slice(0, 1000);
  } catch {
    // A proxy's error page may echo the request, and a request may hold a key: it is not shown.
  }
  return 'the answer was not from a Kubernetes API server';
}

function sizeError(request: string, status: number, message: string): ApiError | undefined {
  // The API server passes etcd's refusal on as a 500, but no retry would help.
  if (status === 413 || (status === 500 && /request is too large|larger than max/.test(message))) {
    const advice = 'Remove the CAs that it does not need, or spread its entries over several objects.';
    return new ApiError(413, `${request} is too large for the API server: ${message}. ${advice}`);
  }
  if (status !== 414 && status !== 431) return undefined;
  return new ApiError(status, `${request} got ${status}: a label selector or the token is too long.`);
}

function rightError(message: string): ApiError | undefined {
  const [, user = '', verb, resource = ''] = /User "(.*?)" cannot (\S+) resource "(.*?)"/.exec(message) ?? [];
  if (!verb) return undefined;
  const name = /^\S+ "(.*?)" is forbidden/.exec(message)?.[1];
  const namespace = /in the namespace "(.*?)"/.exec(message)?.[1];
  const role = namespace ? `a Role in namespace ${namespace}` : 'a ClusterRole';
  const advice = `${user} may not ${verb} ${resource}${name ? ` "${name}"` : ''}. Grant "${verb}" on it in ${role}.`;
  const home = /^system:serviceaccount:(.*?):/.exec(user)?.[1];
  return home && namespace && home !== namespace ? new OtherNamespaceError(advice, home) : new ApiError(403, advice);
}

export function refusalError(method: string, path: string, status: number, body: string): ApiError {
  const message = statusMessage(body);
  const request = `${method} ${path.replace(/\?.*/, '')}`;
  if (DENIAL.test(message)) {
    const advice = 'Allow this write in that policy, or exempt the account that made it.';
    return new DeniedError(status, `${request} got ${status}: ${message.replace(/\.$/, '')}. ${advice}`);
  }
  const known = (status === 403 ? rightError(message) : undefined) ?? sizeError(request, status, message);
  if (known) return known;
  const hint = status === 401 ? ' The credentials were not accepted: log in again, or renew the token.' : '';
  return new ApiError(status, `${request} got ${status}: ${message}.${hint}`);
}
