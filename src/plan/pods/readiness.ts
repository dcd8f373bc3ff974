// Whether the API server, calling now, would accept what the pods serve.
import { podName } from '../model/observed.ts';
import { trustedCas, type TrustState } from '../model/trust.ts';
import type { Chain } from '../../pki/certificate.ts';
import { serviceHost } from '../../settings/names.ts';
import { whyRefusedAtEntries } from '../serving/acceptance.ts';
import { hostsInUse } from '../serving/names.ts';
import { waitsForWebhook, type Situation } from '../situation.ts';
import type { Finding } from '../steps.ts';

/** Judges a pod's chain against the trusted CAs, which every live bundle holds by the time this is asked. */
export function whyPodRefused(chain: Chain | undefined, state: TrustState, situation: Situation): string | undefined {
  return whyRefusedAtEntries(chain, trustedCas(state), situation);
}

export function whyNotAnswering(state: TrustState, situation: Situation): string | undefined {
  const { settings, observed } = situation;
  const { pods, unlisted, throughService } = observed.pods;
  const nameOf = (service: string): string => `Service ${settings.namespace}/${service}`;
  const isCalled = (service: string): boolean => hostsInUse(situation).includes(serviceHost({ ...settings, service }));
  const awaited = [settings.service, ...settings.additionalServices.filter(isCalled)];
  const ready = pods.filter((pod) => pod.ready && awaited.includes(pod.service));
  const empty = awaited.find((service) => !ready.some((pod) => pod.service === service));
  if (empty) return `${nameOf(empty)} has no ready pod${unlisted ? ` (${unlisted})` : ''}. Look at the webhook's pods`;
  if (!settings.probePods) return undefined;
  const answers = [
    ...ready.map((pod) => ({ ...pod, name: podName(pod) })),
    { ...throughService, name: nameOf(settings.service) },
  ];
  for (const { name, chain, error } of answers) {
    const why = chain ? whyPodRefused(chain, state, situation) : (error ?? 'no answer');
    if (why) return `${name}: ${why}`;
  }
  return undefined;
}

export function readinessFindings(state: TrustState, situation: Situation): Finding[] {
  const why = waitsForWebhook(situation) && whyNotAnswering(state, situation);
  return why ? [{ level: 'error', reason: 'NotAnswering', message: `${why}.`, waitUntil: Infinity }] : [];
}
