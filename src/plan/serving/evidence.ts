// Whether the serving Secret is ours to overwrite. A mistyped name must not cost anyone a private key.
import { isIP } from 'node:net';
import { covers } from '../../lib/addresses.ts';
import { unique } from '../../lib/lists.ts';
import { isSame, type Certificate, type Chain } from '../../pki/certificate.ts';
import { isUnder } from '../../pki/chain.ts';
import { lacks } from '../../pki/fields.ts';
import { whyRefused } from '../../pki/verify.ts';
import { certificateNames, servicesOf } from '../../settings/names.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Entry } from '../model/entry.ts';
import type { Observed as ObservedRelease, ObservedCertificate } from '../model/observed.ts';

type Observed = ObservedRelease & ObservedCertificate;

function hostsIn({ names, subject, isCa }: Certificate): string[] {
  // Old tools put the host in the common name alone. A CA may merely be named after a Service.
  const commonName = isCa ? undefined : /(?:^|, )CN=([^,]+)/.exec(subject)?.[1];
  return [...names, ...(commonName ? [commonName] : [])];
}

/** The Services of our namespace that it names in full. */
function servicesIn(certificate: Certificate, { namespace }: Settings): string[] {
  const parts = hostsIn(certificate).map((host) => host.split('.'));
  return unique(parts.filter((each) => each[1] === namespace && each[2] === 'svc').map(([service = '']) => service));
}

export function otherServicesIn(certificate: Certificate, settings: Settings): string[] {
  return servicesIn(certificate, settings).filter((service) => !servicesOf(settings).includes(service));
}

function namesThisWebhook(certificate: Certificate, settings: Settings): boolean {
  const ours = servicesOf(settings);
  const hosts = [...ours, ...ours.map((service) => `${service}.${settings.namespace}`), ...settings.urlHosts];
  return (
    hostsIn(certificate).some((host) => hosts.includes(host)) ||
    servicesIn(certificate, settings).some((service) => ours.includes(service))
  );
}

/** One with no Service is known by its subject and names: it has all that were asked for, and no other name. */
function isAsAsked(certificate: Certificate, settings: Settings): boolean {
  const { subject = [] } = settings.fields;
  const names = certificateNames(settings);
  const isNamed = names.length > 0 || subject.some(({ key }) => key === 'CN');
  if (settings.service || !isNamed || certificate.isCa || !certificate.details) return false;
  const hasSameNames = certificate.names.toSorted().join() === names.toSorted().join();
  return hasSameNames && lacks(certificate, { subject }).length === 0;
}

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

export function namesOnlyThisWebhook(certificate: Certificate, settings: Settings): boolean {
  const ours = [...certificateNames(settings), ...LOOPBACK];
  const isOurs = (name: string): boolean =>
    ours.includes(name) ||
    servicesOf(settings).some((service) => name.startsWith(`${service}.${settings.namespace}.svc.`));
  return (
    namesThisWebhook(certificate, settings) &&
    otherServicesIn(certificate, settings).length === 0 &&
    certificate.names.every(isOurs)
  );
}

const entriesIn = ({ targets }: Observed): Entry[] =>
  targets.flatMap((target) => (target.state === 'present' ? target.entries : []));

/** Those of the certificate's other Services that may exist, and that none of our targets calls. */
export function servicesOfOthers(observed: Observed, { namespace }: Settings): string[] {
  const isCalled = (name: string): boolean =>
    entriesIn(observed).some(({ service }) => service?.namespace === namespace && service.name === name);
  return observed.serving?.liveServices?.filter((name) => !isCalled(name)) ?? [];
}

/** It is for a Service that this webhook once had. One that also has an outside name serves something else. */
function isLeftover(certificate: Certificate, observed: Observed, settings: Settings): boolean {
  const isLocal = (name: string): boolean =>
    isIP(name) !== 0 || [settings.namespace, undefined].includes(name.split('.')[1]);
  const namesOne = servicesIn(certificate, settings).length > 0;
  return namesOne && certificate.names.every(isLocal) && servicesOfOthers(observed, settings).length === 0;
}

function isInUse(chain: Chain, observed: Observed, settings: Settings, now: number): boolean {
  const names = certificateNames(settings);
  const accepts = ({ host, service, cas }: Entry): boolean =>
    (covers(names, host) || service?.namespace === settings.namespace) && !whyRefused(chain, cas, host, now);
  return observed.pods.pods.some((pod) => isSame(pod.chain?.[0], chain[0])) || entriesIn(observed).some(accepts);
}

/** True when the Secret holds something, and nothing shows that this belongs to a webhook of this namespace. */
export function isForeignSecret(observed: Observed, settings: Settings, now: number): boolean {
  const { serving, record } = observed;
  if (!serving || serving.isEmpty || serving.issuedByUs) return false;
  const { chain, marks } = serving;
  if (!chain) return marks === 'none';
  // Our marks say nothing of a certificate that someone has put there since.
  const wasAdopted = marks === 'adopted' && !!record?.trusted.some(({ certificate }) => isUnder(chain, certificate));
  const [leaf] = chain;
  if (wasAdopted || namesThisWebhook(leaf, settings) || isAsAsked(leaf, settings)) return false;
  return !isLeftover(leaf, observed, settings) && !isInUse(chain, observed, settings, now);
}
