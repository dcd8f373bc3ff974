// The places at which a target calls a webhook.
import { KINDS, TARGET_KINDS, type TargetKind, type TargetObject } from '../../cluster/targets/kinds.ts';
import { canonicalHost, covers } from '../../lib/addresses.ts';
import type { Path } from '../../lib/yaml/edit.ts';
import { asList, asMap, asText, dig, isEmpty, type Value, type ValueMap } from '../../lib/yaml/value.ts';
import { serviceHost } from '../../settings/names.ts';
import { dnsLabel } from '../../settings/reader.ts';
import type { Manifest } from '../manifests.ts';
import type { Leaf } from './issuers.ts';

export interface InjectedCall {
  target: Manifest;
  kind: TargetKind;
  /** Of its clientConfig. */
  path: Path;
  config: ValueMap;
  host: string;
  service?: { namespace: string; name: string };
  url?: string;
}

export function targetKindOf({ group, kind }: Manifest): TargetKind | undefined {
  return TARGET_KINDS.find((each) => KINDS[each].kind === kind && KINDS[each].apiVersion.startsWith(`${group}/`));
}

function addressOf(config: ValueMap): Pick<InjectedCall, 'host' | 'service' | 'url'> | undefined {
  if (!isEmpty(config.service)) {
    const [namespace, name] = [asText(dig(config.service, 'namespace')), asText(dig(config.service, 'name'))];
    return { host: serviceHost({ service: name, namespace }), service: { namespace, name } };
  }
  if (isEmpty(config.url)) return undefined;
  const url = URL.parse(asText(config.url));
  const host = url?.protocol === 'https:' ? canonicalHost(url.hostname) : JSON.stringify(config.url);
  // Parsing has escaped any braces, which the chart would take for a template.
  return { host, url: url ? url.origin + url.pathname : undefined };
}

function toPath(pointer: string): Path {
  const steps = pointer.split('/').slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** None for an object that is no target. */
export function callsOf(target: Manifest): InjectedCall[] {
  const kind = targetKindOf(target);
  if (!kind) return [];
  // The table trusts an object's shape, and no API server has checked this one.
  const { spec, webhooks } = target.content;
  const object = { spec, webhooks: asList(webhooks).map(asMap) } as unknown as TargetObject;
  return KINDS[kind].places(object).flatMap((place) => {
    const config = asMap(place.config as Value);
    const address = addressOf(config);
    return address ? [{ target, kind, path: toPath(place.pointer), config, ...address }] : [];
  });
}

/** The API server has nothing to convert for a CRD with one version, whatever its spec.conversion says. */
export function isNeverCalled(target: Manifest): boolean {
  return targetKindOf(target) === 'crd' && asList(dig(target.content, 'spec', 'versions')).length === 1;
}

/** A configuration with no webhooks, which is there for an operator to fill. */
export function isShell(target: Manifest): boolean {
  return target.kind.endsWith('WebhookConfiguration') && isEmpty(target.content.webhooks);
}

/** As opposed to a placeholder, such as Cg==. */
export function hasBundle({ config }: InjectedCall): boolean {
  return Buffer.from(asText(config.caBundle), 'base64').includes('-----BEGIN CERTIFICATE-----');
}

/** Whether the Certificate has the name that is called. */
export function isFor({ spec }: Leaf, { host, service }: InjectedCall): boolean {
  if (service && !(dnsLabel.test(service.name) && dnsLabel.test(service.namespace))) return false;
  return covers([...spec.dnsNames, ...spec.ipAddresses, spec.commonName], host);
}
