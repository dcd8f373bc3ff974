// The objects of the input, and the namespace that each will be in.
import { InputError } from '../lib/errors.ts';
import { unique } from '../lib/lists.ts';
import { asList, asText, dig } from '../lib/yaml/value.ts';
import { dnsLabel } from '../settings/reader.ts';
import { describe, refusal, type Manifest } from './manifests.ts';

export const CERT_MANAGER_GROUPS = ['cert-manager.io', 'certmanager.k8s.io'];

export const isCertManagers = ({ group }: Manifest): boolean => CERT_MANAGER_GROUPS.includes(group);

/** Where the other objects expect a Certificate that names no namespace. */
function expectedNamespaces(certificate: Manifest, manifests: Manifest[]): string[] {
  const injectedFrom = (suffix: string, name: string): string[] =>
    manifests
      .flatMap(({ annotations }) => CERT_MANAGER_GROUPS.map((group) => annotations[`${group}/inject-ca-from${suffix}`]))
      .map((source) => asText(source).split('/'))
      .flatMap(([namespace = '', named]) => (named === name && dnsLabel.test(namespace) ? [namespace] : []));
  const spec = certificate.content.spec;
  return [...injectedFrom('', certificate.name), ...injectedFrom('-secret', asText(dig(spec, 'secretName')))];
}

/** The namespace in SERVICE.NAMESPACE.svc, for the Services that go wherever the Certificate goes. */
function namespacesInNames(certificate: Manifest, manifests: Manifest[]): string[] {
  const services = manifests.filter(({ kind, namespace }) => kind === 'Service' && !namespace).map(({ name }) => name);
  return asList(dig(certificate.content.spec, 'dnsNames'))
    .map((name) => asText(name).split('.'))
    .flatMap(([service = '', namespace = '', svc]) =>
      svc === 'svc' && services.includes(service) && dnsLabel.test(namespace) ? [namespace] : [],
    );
}

export class Input {
  readonly manifests: Manifest[];
  readonly certificates: Manifest[];
  readonly issuers: Manifest[];
  /** For objects that name none: the one that was given, or the only one that the objects allow. Else empty. */
  readonly #defaultNamespace: string;

  constructor(manifests: Manifest[], givenNamespace: string | undefined) {
    const theirs = manifests.filter(isCertManagers);
    this.manifests = manifests;
    this.certificates = theirs.filter(({ kind }) => kind === 'Certificate');
    this.issuers = theirs.filter(({ kind }) => kind === 'Issuer' || kind === 'ClusterIssuer');
    this.#defaultNamespace = givenNamespace ?? this.#deriveNamespace();
  }

  #deriveNamespace(): string {
    const withoutNamespace = this.certificates.filter(({ namespace }) => !namespace);
    const placed = [...this.certificates, ...this.issuers].map(({ namespace }) => namespace).filter(Boolean);
    const clues = [
      withoutNamespace.flatMap((certificate) => expectedNamespaces(certificate, this.manifests)),
      withoutNamespace.flatMap((certificate) => namespacesInNames(certificate, this.manifests)),
      // An Issuer, a Service or a Deployment that names none is then beside the Certificates.
      withoutNamespace.length === 0 ? placed : [],
    ];
    const [first = '', second] = unique(clues.find((each) => each.length > 0) ?? []);
    return second === undefined ? first : '';
  }

  /** Empty if it is not known. */
  namespaceOf({ namespace }: Manifest): string {
    return namespace || this.#defaultNamespace;
  }

  /** The namespace of a Certificate that is converted, which must be beyond doubt. */
  homeOf(certificate: Manifest): string {
    const home = this.namespaceOf(certificate);
    if (!home)
      throw new InputError(
        `${describe(certificate)} has no metadata.namespace, and the other objects do not tell it. Give --namespace.`,
      );
    if (!dnsLabel.test(home))
      throw refusal(certificate, 'metadata.namespace', `is not valid: give ${dnsLabel.expected}.`);
    const expected = certificate.namespace ? [] : expectedNamespaces(certificate, this.manifests);
    if (expected.length === 0 || expected.includes(home)) return home;
    const why = `would be ${home}, but an inject annotation looks for it in ${expected[0]}. Correct --namespace.`;
    throw refusal(certificate, 'metadata.namespace', why);
  }

  /** While the default namespace is unknown, an object without one may be in any. */
  mayBeIn(manifest: Manifest, namespace: string): boolean {
    return [namespace, ''].includes(this.namespaceOf(manifest)) || namespace === '';
  }

  /** The last of them, which is the one that kubectl would leave. */
  find(kind: string, namespace: string, name: string): Manifest | undefined {
    return this.manifests.findLast(
      (each) => each.kind === kind && each.name === name && !each.group && this.mayBeIn(each, namespace),
    );
  }
}
