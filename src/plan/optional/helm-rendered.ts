// A certificate that Helm rendered, as with genCA. While we change neither it nor its bundle, a rollback refuses no
// request, and Helm 3 can keep the Secret in its manifest. So we make no CA until one has to sign.
import { isSame, readableCertificates, shortId } from '../../pki/certificate.ts';
import type { Note } from '../model/finding.ts';
import { trustedCas, type CaRecord } from '../model/record.ts';
import { refusalAtEntries } from '../serving/acceptance.ts';
import type { CertificateSituation } from '../situation.ts';

export function isAsHelmLeftIt(
  record: CaRecord,
  { observed: { serving }, issuer, chain }: CertificateSituation,
): boolean {
  const isUntouched = serving?.isRenderedByHelm === true && !serving.issuedByUs;
  return issuer.makesCa && chain !== undefined && isUntouched && record.ownCas.length === 0;
}

/** A rollback to a revision that lists the Secret puts its certificate back, and no hook can change what Helm writes. */
export function whyNotRestore(situation: CertificateSituation): Note | undefined {
  const { restoredCertificate = '', namespace, secret, addedBy } = situation.settings;
  if (addedBy) return undefined;
  const { record, serving } = situation.observed;
  // The upgrade that switches runs this hook too, and may itself have had to replace the certificate.
  if ((serving?.changedAt ?? 0) >= situation.memory.startedAt) return undefined;
  const [leaf, ...issuers] = readableCertificates(Buffer.from(restoredCertificate, 'base64'));
  if (!leaf || !record || isSame(leaf, situation.chain?.[0])) return undefined;
  const sound = { ...record, trusted: record.trusted.filter(({ replace }) => replace !== 'leaked') };
  const why = refusalAtEntries([leaf, ...issuers], trustedCas(sound), situation)?.message;
  if (!why) return undefined;
  const message =
    `This revision would put certificate ${shortId(leaf)} back into Secret ${namespace}/${secret}, and the API ` +
    `server would refuse it: ${why}. Upgrade with that revision's chart and values in place of the rollback. ` +
    'Helm 3 first needs the record of this one gone: ' +
    'kubectl delete secret -n NS -l owner=helm,name=RELEASE,status=pending-rollback';
  return { reason: 'Untrusted', message };
}
