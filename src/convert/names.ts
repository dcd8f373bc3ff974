// The Services and names of a Certificate, and the names of what replaces it.
import { createHash } from 'node:crypto';
import { isIP } from 'node:net';
import { unique } from '../lib/lists.ts';
import { asText, dig } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { Leaf } from './cert-manager/issuers.ts';
import type { Input } from './input.ts';
import { isBehind, type PodGroup } from './workloads.ts';

export interface Names {
  /** The Services whose pods serve the certificate, those that targets call first. */
  services: string[];
  /** The first of them. When there is none, the first that the Certificate seems to name. */
  service: string | undefined;
  clusterDomain: string | undefined;
  /** Beyond the four that each of those Services gets. */
  dnsNames: string[];
}

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

/**
 * The name of our release and the start of its objects' names. It depends on nothing but its first Secret, so an
 * upgrade of the chart renames nothing. It is short enough for the chart's suffixes.
 */
export function releaseName({ namespace, spec: { secretName } }: Leaf): string {
  const stem = secretName
    .replaceAll('.', '-')
    .replace(/^(?=\d)/, 'w')
    .slice(0, 28)
    .replace(/-+$/, '');
  return `${stem}-${digest(`${namespace}/${secretName}`)}`;
}

/** Undefined when the chart's default, SECRET-ca, is free. cert-manager leaves a CA's Secret behind. */
export function caSecretName(leaf: Leaf, input: Input): string | undefined {
  const usual = `${leaf.spec.secretName}-ca`;
  const isTaken =
    usual === leaf.userCaSecret ||
    input.find('Secret', leaf.namespace, usual) !== undefined ||
    input.certificates.some(({ content }) => asText(dig(content, 'spec', 'secretName')) === usual);
  return isTaken || usual.length > 253 ? `${releaseName(leaf)}-ca` : undefined;
}

/** SERVICE, SERVICE.NAMESPACE, SERVICE.NAMESPACE.svc, or that with the cluster's domain. */
function parseServiceName(name: string, namespace: string): { service: string; domain: string }[] {
  const [service = '', inNamespace = namespace, svc = 'svc', ...domain] = name.split('.');
  const isService = /^[a-z0-9]/.test(service) && inNamespace === namespace && svc === 'svc';
  return isService ? [{ service, domain: domain.join('.') }] : [];
}

/** The four that the chart gives a Service's certificate. */
export function namesOfService(service: string, namespace: string, clusterDomain = ''): string[] {
  const host = `${service}.${namespace}.svc`;
  return [service, `${service}.${namespace}`, host, `${host}.${clusterDomain || 'cluster.local'}`];
}

export function namesOf(leaf: Leaf, calls: InjectedCall[], users: PodGroup[], input: Input): Names {
  const { namespace, spec } = leaf;
  const named = spec.dnsNames.flatMap((name) => parseServiceName(name, namespace));
  const called = calls.flatMap(({ service }) => (service?.namespace === namespace ? [service.name] : []));
  const served = unique(named.map(({ service }) => service)).filter((name) =>
    users.some((workload) => isBehind(workload, input.find('Service', namespace, name))),
  );
  const services = unique([...called, ...served]);
  const service = services[0] ?? named[0]?.service;
  const domains = named.map(({ domain }) => domain).filter(Boolean);
  const clusterDomain = domains.includes('cluster.local') ? undefined : domains[0];
  const usual = (service ? [service, ...services] : []).flatMap((name) =>
    namesOfService(name, namespace, clusterDomain),
  );
  // An old Certificate may have a host only as its common name.
  const asked = [...spec.dnsNames, ...calls.map(({ host }) => host).filter((host) => host === spec.commonName)];
  const dnsNames = unique(asked).filter((name) => !usual.includes(name) && !isIP(name));
  return { services, service, clusterDomain, dnsNames };
}
