import { InputError } from '../lib/errors.ts';
import { issuerOf, ISSUERS } from '../plan/issuers/issuers.ts';
import { hasIssuer } from '../plan/model/record.ts';
import type { RunRequest } from '../plan/situation.ts';
import type { Settings } from '../settings/settings.ts';
import { observe } from './observe.ts';
import type { Release } from './release.ts';

type Subject = 'certificate' | 'ca';

function checkAllowed(settings: Settings, what: Subject): void {
  const { makesCa, makesCertificate } = issuerOf(settings);
  if (!(what === 'ca' ? makesCa : makesCertificate)) {
    throw new InputError(
      `That ${what === 'ca' ? 'CA' : 'certificate'} is yours: replace it in your Secret, then run reconcile.`,
    );
  }
}

/** Names what is in use now as the thing to replace. Throws if that cannot be rotated. `only` may name one additional certificate's Secret. */
export async function rotationRequest(release: Release, what: Subject, only?: string): Promise<RunRequest> {
  const { settings } = release;
  const { issuer, namespace, secret } = settings;
  checkAllowed(settings, what);
  const { record, certificates } = (await observe(release)).observed;
  if (!record && !certificates.some(({ serving }) => serving)) {
    throw new InputError(
      `There is nothing to rotate: Secret ${namespace}/${secret} does not exist. Check --namespace and --secret.`,
    );
  }
  if (record && !hasIssuer(record, issuer)) {
    const flag = ISSUERS[record.issuer].describeFlags({ type: record.issuer, secret: record.issuerSecret });
    throw new InputError(
      `This release is run with ${flag}, and rotate must be too. To change the issuer, run reconcile.`,
    );
  }
  if (what === 'ca') return { replace: { ca: record?.ownCas[0]?.chain[0].fingerprint ?? '' } };
  const meant = certificates.filter((each) => only === undefined || only === secret || only === each.secret);
  return { replace: { certificates: meant.flatMap(({ serving }) => serving?.chain?.[0].fingerprint ?? []) } };
}
