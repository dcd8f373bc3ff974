// Whether the API server, calling now, would accept what the pods serve.
import { serviceHost } from '../../settings/names.ts';
import { judgeServed } from '../judge/pod.ts';
import type { Finding } from '../model/finding.ts';
import { podName } from '../model/observed.ts';
import type { CaRecord } from '../model/record.ts';
import { hostsInUse } from '../serving/names.ts';
import { waitsForWebhook, type CertificateSituation, type Situation } from '../situation.ts';

function whyNotServing(record: CaRecord, situation: CertificateSituation): string | undefined {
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
    const why = chain ? judgeServed({ chain }, record, situation)?.message : (error ?? 'no answer');
    if (why) return `${name}: ${why}`;
  }
  return undefined;
}

/** An additional certificate is awaited only if an entry calls it. */
export function whyNotAnswering(record: CaRecord, { certificates }: Situation): string | undefined {
  const awaited = certificates.filter(
    ({ settings, owned }) => settings.service && (!settings.addedBy || owned.length > 0),
  );
  return awaited.map((each) => whyNotServing(record, each)).find((why) => why);
}

export function readinessFindings(record: CaRecord, situation: Situation): Finding[] {
  const why = waitsForWebhook(situation) && whyNotAnswering(record, situation);
  return why ? [{ level: 'error', reason: 'NotAnswering', message: `${why}.`, waitUntil: Infinity }] : [];
}
