// The names that the serving certificate must have.
import { covers } from '../../lib/addresses.ts';
import { unique } from '../../lib/lists.ts';
import { permitsName } from '../../pki/constraints.ts';
import { certificateNames, dialledNames, namesFit, serviceHost } from '../../settings/names.ts';
import type { Note } from '../model/finding.ts';
import type { CertificateSituation } from '../situation.ts';
import { rememberedUrlHosts } from '../targets/ownership.ts';

export function hostsInUse({ owned }: CertificateSituation): string[] {
  return unique(owned.flatMap(({ entries }) => entries.map(({ host }) => host)));
}

/** The names that targets dial, or may be about to. */
export function calledNames(situation: CertificateSituation): string[] {
  const { settings } = situation;
  const additional = settings.additionalServices.map((service) => serviceHost({ ...settings, service }));
  return unique([...dialledNames(settings), ...additional, ...hostsInUse(situation)]);
}

/** The names that are dialled or were asked for. */
export function neededNames(situation: CertificateSituation): string[] {
  return unique([...calledNames(situation), ...situation.settings.extraNames]);
}

/** `names` without those that are not needed and that the user's CA may not sign for. */
function permittedNames(names: string[], situation: CertificateSituation): string[] {
  const issuers = situation.observed.user?.signer?.chain;
  if (!issuers) return names;
  const needed = new Set(neededNames(situation));
  return names.filter((name) => needed.has(name) || permitsName(issuers, name));
}

/** Someone else's certificate is good enough when it has the names that are needed. */
export function missingNames(situation: CertificateSituation): string[] {
  const { settings, observed, chain } = situation;
  const usual = observed.serving?.issuedByUs ? permittedNames(certificateNames(settings), situation) : [];
  return unique([...usual, ...neededNames(situation)]).filter((name) => !covers(chain?.[0].names ?? [], name));
}

/** The names for a new certificate. Only a renewal sheds those that this run was not told of and no target dials. */
export function namesFor(situation: CertificateSituation, { reason }: Note): string[] {
  const renewal = (reason === 'Expiring' || reason === 'Expired') && missingNames(situation).length === 0;
  const present = situation.chain?.[0].names ?? rememberedUrlHosts(situation.settings, situation.observed.record);
  // A target that cannot be read may dial any of them.
  const kept = renewal && situation.blockers.length === 0 ? [] : present;
  const wanted = permittedNames(unique([...certificateNames(situation.settings), ...hostsInUse(situation)]), situation);
  const all = unique([...wanted, ...permittedNames([...kept], situation)]);
  return namesFit(all) ? all : wanted;
}
