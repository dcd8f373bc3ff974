// Whether, and for how long, the API server accepts a chain at our entries.
import type { Certificate, Chain } from '../../pki/certificate.ts';
import { dialledNames } from '../../settings/names.ts';
import { endOfTrust, judgeTrust } from '../judge/chain.ts';
import type { Finding } from '../model/finding.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import type { CertificateSituation } from '../situation.ts';
import { hostsInUse } from './names.ts';

/** When the API server will stop accepting `chain`. */
export function endOf(chain: Chain, record: CaRecord): number {
  return endOfTrust(chain, trustedCas(record));
}

/** Why an API server that trusts `anchors` would refuse `chain` at one of our entries. */
export function refusalAtEntries(
  chain: Chain | undefined,
  anchors: readonly Certificate[],
  situation: CertificateSituation,
): Finding | undefined {
  if (!chain) return undefined;
  const inUse = hostsInUse(situation);
  const hosts = inUse.length > 0 ? inUse : dialledNames(situation.settings);
  return judgeTrust(chain, anchors, hosts, situation.now);
}
