// Where the API server sends an entry's calls. No I/O.
//
// By default it dials the Service's cluster IP, and kube-proxy picks the pod. With --enable-aggregator-routing it picks
// a ready endpoint itself. Nothing shows which of the two a cluster does, so where they differ, a finding says so.
import { ApiError } from '../../kube/errors.ts';
import type { ServiceRef, TargetEntry } from '../../plan/model/entry.ts';
import type { Finding } from '../../plan/model/finding.ts';
import { endpointsOf, tcpPortOf, type Endpoint, type EndpointSlice, type Service } from '../pods/endpoints.ts';
import { serviceName } from '../pods/services.ts';
import type { ServiceReading } from './called-services.ts';

export interface Destination {
  obstacles: Finding[];
  endpoints: Endpoint[];
  /** The host of a URL or of an ExternalName, which the API server dials at the entry's port. */
  externalHost?: string;
}

const FLAG = '--enable-aggregator-routing';

const deadEnd = (finding: Finding): Destination => ({ obstacles: [finding], endpoints: [] });

function unread(what: string, reason: Finding['reason'], { status, message }: ApiError): Finding {
  if (status === 403) return { level: 'unknown', reason, message: `you may not read ${what}`, fix: message };
  return { level: 'unknown', reason, message: `${what} cannot be read`, fix: `${message} Try again.` };
}

function missingService(ref: ServiceRef): Finding {
  return {
    level: 'error',
    reason: 'ServiceMissing',
    message: `Service ${serviceName(ref)} does not exist`,
    fix: 'Restore the Service, or correct its name in the entry. If its application was removed for good, remove the entry.',
  };
}

function missingPort(ref: ServiceRef, { spec: { ports = [] } }: Service): Finding {
  const present = ports.map(({ port, protocol = 'TCP' }) => (protocol === 'TCP' ? port : `${port}/${protocol}`));
  return {
    level: 'error',
    reason: 'PortMissing',
    message: `Service ${serviceName(ref)} has no port ${ref.port}${present.length > 0 ? `, only ${present.join(', ')}` : ''}`,
    fix: "Make the two agree. The entry takes the Service's port, not the pod's, and 443 if it names none.",
  };
}

function noReadyPod(ref: ServiceRef, service: Service | undefined, endpoints: Endpoint[]): Finding {
  const finding = (why: string, fix: string): Finding => ({
    level: 'error',
    reason: 'NoReadyPod',
    message: `no pod is ready behind Service ${serviceName(ref)}${why}`,
    fix,
  });
  const selector = Object.entries(service?.spec.selector ?? {}).map((pair) => pair.join('='));
  const hasNoSelector = service !== undefined && selector.length === 0;
  if (endpoints.some(({ ready }) => ready)) {
    const fix = hasNoSelector
      ? 'Give the port the same name in the Service and in its EndpointSlices.'
      : "Correct the Service's targetPort: no container has a port of that name.";
    return finding(` for its port ${ref.port}`, fix);
  }
  if (hasNoSelector)
    return finding(', which has no selector', 'Give it a selector, or an EndpointSlice with a ready address.');
  const describe = `kubectl -n ${ref.namespace} describe pods${selector.length > 0 ? ` -l ${selector.join()}` : ''}`;
  return endpoints.length > 0
    ? finding('', `See why with "${describe}".`)
    : finding(
        ', which selects no running pod',
        `Start the pods, or correct the Service's selector. See "${describe}".`,
      );
}

function dependsOnRouting(level: Finding['level'], ref: ServiceRef, what: string, fix: string): Finding {
  return { level, reason: 'DependsOnRouting', message: `Service ${serviceName(ref)} ${what}`, fix };
}

function ofExternalName(ref: ServiceRef, externalHost: string): Destination {
  const what = `is an ExternalName, which an API server with ${FLAG} cannot call`;
  const finding = dependsOnRouting('warning', ref, what, 'If calls fail with "unsupported service type", use a url.');
  return { obstacles: [finding], endpoints: [], externalHost };
}

function risksOf({ target }: TargetEntry, ref: ServiceRef, { spec }: Service): Finding[] {
  // An APIService's own condition shows whether the API server gets through.
  if (target.kind === 'apiService') return [];
  if (spec.clusterIP === 'None') {
    const what = `is headless, which only an API server with ${FLAG} can call`;
    return [dependsOnRouting('unknown', ref, what, 'Point the entry at a Service with a cluster IP.')];
  }
  if (spec.internalTrafficPolicy !== 'Local') return [];
  const what = `leads only to pods on the API server's node, unless that has ${FLAG}`;
  return [dependsOnRouting('warning', ref, what, 'Set its internalTrafficPolicy to Cluster.')];
}

function ofEndpoints(ref: ServiceRef, service: Service | undefined, slices: EndpointSlice[]): Destination {
  const family = service?.spec.ipFamilies?.[0];
  const ofFamily = slices.filter(({ addressType }) => addressType === family);
  const all = endpointsOf(ofFamily.length > 0 ? ofFamily : slices, tcpPortOf(service, ref.port));
  const withPort = all.filter(({ ports }) => ports.length > 0);
  const ready = withPort.filter((endpoint) => endpoint.ready);
  if (ready.length > 0) return { obstacles: [], endpoints: ready };
  const draining = withPort.filter(({ serving, terminating }) => serving && terminating);
  if (draining.length === 0) return deadEnd(noReadyPod(ref, service, all));
  const what = `has only terminating pods, which an API server with ${FLAG} does not call`;
  return { obstacles: [dependsOnRouting('unknown', ref, what, 'Start new pods.')], endpoints: draining };
}

function ofSlices(ref: ServiceRef, service: Service | undefined, slices: ServiceReading['slices']): Destination {
  if (!(slices instanceof ApiError)) return ofEndpoints(ref, service, slices);
  const reason = slices.status === 403 ? 'Forbidden' : 'Unreachable';
  return deadEnd(unread(`the EndpointSlices of Service ${serviceName(ref)}`, reason, slices));
}

function ofService(entry: TargetEntry, ref: ServiceRef, { service, slices }: ServiceReading): Destination {
  if (!service) return deadEnd(missingService(ref));
  if (service instanceof ApiError) {
    const { obstacles, endpoints } = ofSlices(ref, undefined, slices);
    const what = `Service ${serviceName(ref)}, which tells whether it has port ${ref.port}`;
    return { obstacles: [...obstacles, unread(what, 'ServiceUnseen', service)], endpoints };
  }
  if (service.spec.type === 'ExternalName') return ofExternalName(ref, service.spec.externalName ?? '');
  if (!tcpPortOf(service, ref.port)) return deadEnd(missingPort(ref, service));
  const { obstacles, endpoints } = ofSlices(ref, service, slices);
  return { obstacles: [...obstacles, ...risksOf(entry, ref, service)], endpoints };
}

export function resolve(entry: TargetEntry, readings: ReadonlyMap<string, ServiceReading>): Destination {
  const { service, urlLeadsTo, host } = entry;
  const readingOf = (ref: ServiceRef): ServiceReading =>
    readings.get(serviceName(ref)) ?? { service: undefined, slices: [] };
  if (service) return ofService(entry, service, readingOf(service));
  const direct = { obstacles: [], endpoints: [], externalHost: host };
  if (!urlLeadsTo) return direct;
  const { service: behind, slices } = readingOf(urlLeadsTo);
  // A webhook that runs outside the cluster has no pods to ask.
  if (slices instanceof ApiError || endpointsOf(slices).length === 0) return direct;
  return { ...ofEndpoints(urlLeadsTo, behind instanceof ApiError ? undefined : behind, slices), externalHost: host };
}
