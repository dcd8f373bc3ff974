// Whether the serving Secret is ours to overwrite. A mistyped name must not cost anyone a private key.
import { isIP } from 'node:net';
import { covers } from '../../addresses.ts';
import { TAKE_OVER_ANNOTATION, type Observed } from '../../model/observed.ts';
import { isSame, type Certificate, type Chain } from '../../pki/certificate.ts';
import { isUnder, whyRefused } from '../../pki/chain.ts';
import { certificateNames, servicesOf } from '../../settings/names.ts';
import type { Settings } from '../../settings/settings.ts';
import type { Situation } from '../situation.ts';
import type { Note } from '../steps.ts';

function namesAWebhook({ names, subject, isCa }: Certificate, settings: Settings): boolean {
  const { namespace, urlHosts } = settings;
  // Old tools put the host in the common name alone. A CA may merely be named after a Service.
  const commonName = isCa ? undefined : /(?:^|, )CN=([^,]+)/.exec(subject)?.[1];
  const all = [...names, ...(commonName ? [commonName] : [])];
  const ours = servicesOf(settings).flatMap((service) => [service, `${service}.${namespace}`]);
  const serviceOf = (name: string): string | undefined => {
    const [service, second, third] = name.split('.');
    return second === namespace && third === 'svc' ? service : undefined;
  };
  if (all.some((name) => [...ours, ...urlHosts].includes(name) || ours.includes(serviceOf(name) ?? ''))) return true;
  // A leftover for another Service of the namespace. One that also has an outside name serves something else.
  const isLocal = (name: string): boolean => isIP(name) !== 0 || [namespace, undefined].includes(name.split('.')[1]);
  return all.some(serviceOf) && names.every(isLocal);
}

function isInUse(chain: Chain, { targets, pods }: Observed, settings: Settings, now: number): boolean {
  const names = certificateNames(settings);
  const entries = targets.flatMap((target) => (target.state === 'present' ? target.entries : []));
  return (
    pods.pods.some((pod) => isSame(pod.chain?.[0], chain[0])) ||
    entries.some(
      ({ host, service, cas }) =>
        (covers(names, host) || service?.namespace === settings.namespace) && !whyRefused(chain, cas, host, now),
    )
  );
}

/** True when the Secret holds something, and nothing shows that this belongs to a webhook of this namespace. */
export function isForeignSecret(observed: Observed, settings: Settings, now: number): boolean {
  const { serving, trust } = observed;
  if (!serving || serving.isEmpty || serving.issuedByUs) return false;
  const { chain, marks } = serving;
  if (!chain) return marks === 'none';
  // Our marks say nothing of a certificate that someone has put there since.
  const wasAdopted = marks === 'adopted' && !!trust?.trusted.some(({ certificate }) => isUnder(chain, certificate));
  return !wasAdopted && !namesAWebhook(chain[0], settings) && !isInUse(chain, observed, settings, now);
}

export function whyForeign({
  isForeign,
  observed: { serving },
  settings: { namespace, secret },
}: Situation): Note | undefined {
  if (!isForeign || serving?.mayTakeOver) return undefined;
  const leaf = serving?.chain?.[0];
  const holds = leaf
    ? `${leaf.isCa ? 'a CA' : 'a certificate'} for ${leaf.names.slice(0, 5).join(', ') || `"${leaf.subject}"`}`
    : 'something other than a certificate';
  const message =
    `Secret ${namespace}/${secret} holds ${holds}, and nothing shows that it belongs to a webhook of this namespace. ` +
    'Choose another name in secret.name (--secret). Or, to have it overwritten, take it over: ' +
    `kubectl annotate secret ${secret} --namespace ${namespace} ${TAKE_OVER_ANNOTATION}=true`;
  return { reason: 'ForeignSecret', message };
}
