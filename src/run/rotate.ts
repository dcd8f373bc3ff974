import { InputError } from '../lib/errors.ts';
import { issuerOf, ISSUERS } from '../plan/issuers/issuers.ts';
import { hasIssuer } from '../plan/model/trust.ts';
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

/** Names what is in use now as the thing to replace. Throws if that cannot be rotated. */
export async function rotationRequest(release: Release, what: Subject): Promise<RunRequest> {
  const { settings } = release;
  const { issuer, namespace, secret } = settings;
  checkAllowed(settings, what);
  const { trust, serving } = (await observe(release)).observed;
  if (!trust && !serving) {
    throw new InputError(
      `There is nothing to rotate: Secret ${namespace}/${secret} does not exist. Check --namespace and --secret.`,
    );
  }
  if (trust && !hasIssuer(trust, issuer)) {
    const flag = ISSUERS[trust.issuer].describeFlags({ type: trust.issuer, secret: trust.issuerSecret });
    throw new InputError(
      `This release is run with ${flag}, and rotate must be too. To change the issuer, run reconcile.`,
    );
  }
  const replace =
    what === 'ca'
      ? { ca: trust?.ownCas[0]?.chain[0].fingerprint ?? '' }
      : { certificate: serving?.chain?.[0].fingerprint };
  return { replace };
}
