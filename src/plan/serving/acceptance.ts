// Whether, and for how long, the API server accepts a chain at our entries.
import { trustedCas, type TrustState } from '../model/trust.ts';
import type { Certificate, Chain } from '../../pki/certificate.ts';
import { trustedUntil } from '../../pki/chain.ts';
import { whyRefused } from '../../pki/verify.ts';
import { dialledNames } from '../../settings/names.ts';
import type { Situation } from '../situation.ts';
import { hostsInUse } from './names.ts';

/** When the API server will stop accepting `chain`. */
export function endOf(chain: Chain, state: TrustState): number {
  return trustedUntil(chain, trustedCas(state)) ?? chain[0].notAfter;
}

/** Why an API server that trusts `anchors` would refuse `chain` at one of our entries. */
export function whyRefusedAtEntries(
  chain: Chain | undefined,
  anchors: readonly Certificate[],
  situation: Situation,
): string | undefined {
  if (!chain) return undefined;
  const inUse = hostsInUse(situation);
  const hosts = inUse.length > 0 ? inUse : dialledNames(situation.settings);
  return hosts.map((host) => whyRefused(chain, anchors, host, situation.now)).find((why) => why);
}
