// What becomes of a private key that we did not make: the run stops, or keeps a copy of it.
import type { SecretKeys } from '../../settings/settings.ts';
import type { Note } from '../model/finding.ts';
import { TAKE_OVER_ANNOTATION } from '../model/observed.ts';
import type { CertificateSituation } from '../situation.ts';
import { namesOnlyThisWebhook, servicesOfOthers } from './evidence.ts';

export function whyForeign({ isForeign, observed, settings }: CertificateSituation): Note | undefined {
  const { serving } = observed;
  const { namespace, secret } = settings;
  if (!isForeign || !serving || serving.mayTakeOver) return undefined;
  const leaf = serving.chain?.[0];
  const holds = leaf
    ? `${leaf.isCa ? 'a CA' : 'a certificate'} for ${leaf.names.slice(0, 5).join(', ') || `"${leaf.subject}"`}`
    : `something other than a certificate (${serving.fault?.message ?? 'it has none'})`;
  const [other] = servicesOfOthers(observed, settings);
  const message =
    `Secret ${namespace}/${secret} holds ${holds}, and nothing shows that it belongs to a webhook of this namespace. ` +
    (other ? `Service ${other} may be using it. ` : '') +
    `Choose another name in ${settings.addedBy ? 'additionalCertificates' : 'secret.name (--secret)'}. ` +
    'Or, to have it overwritten, take it over: ' +
    `kubectl annotate secret ${secret} --namespace ${namespace} ${TAKE_OVER_ANNOTATION}=true`;
  return { reason: 'ForeignSecret', message };
}

/** Nothing but this webhook can need the key of the Secret's certificate: we made it, or it has no other name. */
function isPairSpare({ observed: { serving }, settings }: CertificateSituation): boolean {
  if (!serving?.chain || serving.fault) return false;
  const [leaf] = serving.chain;
  // The user may keep no other copy of one that they have provided.
  return serving.issuedByUs || (settings.issuer.type !== 'provided' && namesOnlyThisWebhook(leaf, settings));
}

/** The data keys whose private keys a write to `keys` would destroy on a guess. They move to the CA Secret first. */
export function keysToKeep(keys: SecretKeys, write: 'newPair' | 'samePair', situation: CertificateSituation): string[] {
  const { serving } = situation.observed;
  if (!serving || serving.mayTakeOver) return [];
  const written = Object.values(keys).flat();
  const spare = write === 'samePair' || isPairSpare(situation) ? serving.copies.privateKey : [];
  return serving.privateKeys.filter((key) => written.includes(key) && !spare.includes(key));
}

export function keptKeyNotes(kept: string[], { settings }: CertificateSituation): Note[] {
  const message =
    `Keep the private key in ${kept.join(', ')}, which may not be this webhook's, in Secret ${settings.caSecret} ` +
    'as kept-*.key. Remove it there once you know that nothing needs it';
  return kept.length > 0 ? [{ reason: 'KeyKept', message }] : [];
}
