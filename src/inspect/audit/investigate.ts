// Reads what the advice on a troubled route needs. A sound cluster costs none of these requests.
import type { Service } from '../../cluster/pods/endpoints.ts';
import type { Survey } from '../../cluster/pods/survey.ts';
import { canExist } from '../../cluster/route/called-services.ts';
import { unlessRefused } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { unique } from '../../lib/lists.ts';
import { onceEach } from '../../lib/once-each.ts';
import { selects } from '../../lib/selectors.ts';
import { findingsOf } from '../../plan/judge/verdict.ts';
import { destinationName, type ServiceRef } from '../../plan/model/entry.ts';
import type { Reason } from '../../plan/model/finding.ts';
import type { PodFacts, Route } from '../../plan/model/route.ts';
import { needsClues } from './advice/advice.ts';
import type { Clues, Leads } from './advice/case.ts';
import { certificateReader, type CertificateReader } from './cert-manager.ts';
import type { ManagedEntry } from './keepers.ts';
import { trySelectors, tryServicePorts, tryServices, tryTargetPorts } from './trials.ts';
import { listWorkloads, type KnownWorkload } from './workloads.ts';

type Troubled = Route<ManagedEntry>;

const reasonsOf = (route: Troubled): Reason[] => findingsOf(route).map(({ reason }) => reason);

/** The same name but for a prefix, as Kustomize and Helm add, or in one namespace also but for a suffix. */
function isSimilar(one: ServiceRef, other: ServiceRef): boolean {
  const holds = ({ name }: ServiceRef, part: ServiceRef): boolean =>
    `-${name}`.endsWith(`-${part.name}`) || (one.namespace === other.namespace && name.startsWith(`${part.name}-`));
  return holds(one, other) || holds(other, one);
}

/** The Services that its pods' certificates are for. */
function namedServices({ servers }: Troubled, { port }: ServiceRef): ServiceRef[] {
  return unique(servers.flatMap(({ chain }) => chain?.[0].names ?? [])).flatMap((host) => {
    const [, name, namespace] = /^([^.*]+)\.([^.]+)\.svc$/.exec(host) ?? [];
    return name && namespace ? [{ namespace, name, port }] : [];
  });
}

export class Investigator {
  readonly #survey: Survey;
  readonly #now: number;
  readonly #certificates: CertificateReader;
  readonly #workloadsIn: (namespace: string) => Promise<KnownWorkload[]>;
  readonly #allServices: () => Promise<KubeObject['metadata'][]>;
  /** Many entries may share one fault. */
  readonly #leadsFor: (
    route: Troubled,
    ref: ServiceRef,
    service: Service | undefined,
    pods: PodFacts[],
  ) => Promise<Leads>;

  constructor(survey: Survey, now: number) {
    const { client } = survey;
    this.#survey = survey;
    this.#now = now;
    this.#certificates = certificateReader(client);
    this.#workloadsIn = onceEach(String, (namespace: string) => listWorkloads(client, namespace));
    this.#allServices = onceEach(String, async () => {
      const listing = { group: 'api/v1', resource: 'services', metadataOnly: true };
      return (await listAll(client, listing, ({ metadata }: KubeObject) => [metadata]).catch(unlessRefused)) ?? [];
    });
    this.#leadsFor = onceEach<[Troubled, ServiceRef, Service | undefined, PodFacts[]], Promise<Leads>>(
      ({ entry }) => [destinationName(entry), entry.skipsVerification, entry.caBundle].join(),
      (route, ref, service, pods) =>
        service ? this.#tryChanges(route, ref, service, pods) : this.#findService(route, ref),
    );
  }

  async cluesFor(route: Troubled): Promise<Clues> {
    const { entry } = route;
    const { service: ref } = entry;
    const reasons = reasonsOf(route);
    const none: Clues = { pods: [], workloads: [], namespaceLabels: {}, certificates: [], leads: {} };
    const injected = reasons.length > 0 ? await this.#certificates.injectedInto(entry) : undefined;
    const isWorthIt = reasons.some(needsClues);
    if (!ref || !canExist(ref) || !isWorthIt) return { ...none, injected };

    const { namespace } = ref;
    const service = await this.#survey.services.service(ref).catch(unlessRefused);
    if (!service) return { ...none, injected, leads: await this.#leadsFor(route, ref, service, []) };
    const [pods, workloads, namespaceLabels, certificates] = await Promise.all([
      this.#podsOf(route, ref, service),
      this.#workloadsIn(namespace),
      this.#survey.facts.ofNamespace(namespace),
      injected && injected.is !== 'notInstalled' ? this.#certificates.allIn(namespace) : [],
    ]);
    const leads = await this.#leadsFor(route, ref, service, pods);
    return { service, pods, workloads, namespaceLabels, injected, certificates, leads };
  }

  /** Those that are called. If none is, those that the Service selects. */
  async #podsOf(
    { servers }: Troubled,
    { namespace }: ServiceRef,
    { spec: { selector } }: Service,
  ): Promise<PodFacts[]> {
    const { facts } = this.#survey;
    if (servers.length === 0 && selector)
      return (await facts.ofAllPods(namespace)).filter(({ labels }) => selects({ matchLabels: selector }, labels));
    const called = servers.flatMap(({ pod }) => (pod?.name ? [facts.ofPod(pod.namespace, pod.name)] : []));
    return (await Promise.all(called)).filter((pod) => pod !== undefined);
  }

  async #findService(route: Troubled, ref: ServiceRef): Promise<Leads> {
    if (!reasonsOf(route).includes('ServiceMissing')) return {};
    const all = (await this.#allServices()).map(({ namespace = '', name }) => ({ namespace, name, port: ref.port }));
    const similar = all.filter((each) => isSimilar(each, ref));
    const service = await tryServices(this.#survey, route.entry, similar, this.#now);
    if (service) return { similar, service };
    const neighbours = all.filter((each) => each.namespace === ref.namespace && !similar.includes(each));
    return { similar, service: await tryServices(this.#survey, route.entry, neighbours, this.#now), isUnlike: true };
  }

  async #tryChanges(route: Troubled, ref: ServiceRef, service: Service, pods: PodFacts[]): Promise<Leads> {
    const survey = this.#survey;
    const { entry, servers } = route;
    const reasons = reasonsOf(route);
    if (reasons.includes('NameMissing'))
      return { service: await tryServices(survey, entry, namedServices(route, ref), this.#now) };
    if (reasons.includes('PortMissing')) return { service: await tryServicePorts(survey, entry, ref, service) };
    if (!service.spec.selector) return {};
    if (reasons.includes('NoReadyPod')) {
      if (pods.length === 0) return { selector: await trySelectors(survey, entry, ref, service) };
      return { targetPort: await tryTargetPorts(survey, entry, ref, pods) };
    }
    const isWrongPort =
      servers.length > 0 && servers.every(({ answer }) => answer?.fault === 'closed' || answer?.fault === 'notTls');
    if (!isWrongPort) return {};
    // Another port of the Service leaves this one to whoever else uses it.
    const other = await tryServicePorts(survey, entry, ref, service);
    return other ? { service: other } : { targetPort: await tryTargetPorts(survey, entry, ref, pods) };
  }
}
