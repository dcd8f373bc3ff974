// How a run by hand lays its own flags over those of the release.
import { ISSUERS } from '../../plan/issuers/issuers.ts';
import { isNewToken } from '../../plan/requests.ts';
import { RELEASE_FLAGS, type Flag } from '../flags.ts';
import type { FlagValues } from '../reader.ts';
import type { IssuerChoice } from '../settings.ts';

const FLAGS: Record<string, Flag> = RELEASE_FLAGS;

/** The flags that describe the release, without those that belong to one run. */
export function releaseFlagsOf(values: FlagValues): FlagValues {
  return Object.fromEntries(Object.entries(values).filter(([name]) => FLAGS[name] && FLAGS[name].byHand !== 'perRun'));
}

export function namesIssuer(given: FlagValues): boolean {
  return given['issuer-secret'] !== undefined || given.provided === true || given['own-ca'] === true;
}

/** A flag decides, then the record, then the release's command line. */
function chooseIssuer(given: FlagValues, found: FlagValues, recorded: IssuerChoice | undefined): FlagValues {
  const asRecorded = recorded && ISSUERS[recorded.type].flags(recorded);
  const isRuledOut = asRecorded?.provided === true && given.provided === false;
  const source = namesIssuer(given) ? given : asRecorded && !isRuledOut ? asRecorded : found;
  return {
    'issuer-secret': source['issuer-secret'],
    provided: given.provided ?? source.provided,
    'own-ca': given['own-ca'],
  };
}

/** What the CA Secret records. */
interface Recorded {
  issuer?: IssuerChoice;
  /** Digests of the CA rotation tokens that were acted on. */
  tokens?: string[];
}

/** The release's flags, less those that ask for something that this issuer cannot do, or that was done already. */
function stillApplying(found: FlagValues, given: FlagValues, issuer: FlagValues, recorded: Recorded): FlagValues {
  const isOwnCa = issuer['issuer-secret'] === undefined && issuer.provided !== true;
  const caToken = isOwnCa ? found['ca-rotation-token'] : undefined;
  const tokens = [given['ca-rotation-token'] ?? caToken ?? []].flat().map(String);
  const isActedOn = tokens.some(
    (token) => [caToken].flat().includes(token) && isNewToken(token, recorded.tokens ?? []),
  );
  return {
    ...releaseFlagsOf(found),
    'ca-rotation-token': caToken,
    'cert-rotation-token': issuer.provided === true ? undefined : found['cert-rotation-token'],
    leaked: isActedOn ? found.leaked : undefined,
  };
}

/** Each given flag replaces the found one, or adds to it where `byHand` says so. */
export function inherit(given: FlagValues, found: FlagValues, recorded: Recorded): FlagValues {
  const issuer = chooseIssuer(given, found, recorded.issuer);
  const values = stillApplying(found, given, issuer, recorded);
  for (const [name, value] of Object.entries(given)) {
    if (value !== undefined) values[name] = FLAGS[name]?.byHand === 'adds' ? [values[name] ?? [], value].flat() : value;
  }
  return { ...values, ...issuer };
}
