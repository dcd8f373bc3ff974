// What a run makes of a pod. It is the judgement of a route, by the CAs that the run has put into every bundle.
import type { Finding } from '../model/finding.ts';
import { podName, type Pod } from '../model/observed.ts';
import type { Answer } from '../model/route.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import { refusalAtEntries } from '../serving/acceptance.ts';
import type { CertificateSituation } from '../situation.ts';

/** Why the API server would refuse what was served, whether or not it calls that server now. */
export function judgeServed({ chain }: Answer, record: CaRecord, situation: CertificateSituation): Finding | undefined {
  return refusalAtEntries(chain, trustedCas(record), situation);
}

/** Only a ready pod is called. */
export function judgePod(pod: Pod, record: CaRecord, situation: CertificateSituation): Finding | undefined {
  const refusal = pod.ready ? judgeServed(pod, record, situation) : undefined;
  return refusal && { ...refusal, pod: podName(pod) };
}
