// Which certificate follows ours, and whether the release can move to it without a refused request.
import { whyImmutable } from '../../cluster/secrets/immutable.ts';
import { toSuccessor, secretOfPair } from '../../cluster/secrets/rendered-secret.ts';
import { secretName, type Secret } from '../../cluster/secrets/secret.ts';
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { DAY, formatTime } from '../../lib/time.ts';
import { isSame, type KeyPair } from '../../pki/certificate.ts';
import { createCa, issueCertificate, isUnderOurCa } from '../../pki/issue.ts';
import { endOfTrust, judgeTrust } from '../../plan/judge/chain.ts';
import type { Entry } from '../../plan/model/entry.ts';
import { trustedCas } from '../../plan/model/record.ts';
import type { Successor } from '../../plan/model/successor.ts';
import { leakedCaOf } from '../../plan/optional/hand-over.ts';
import { issueRequest } from '../../plan/requests.ts';
import { hostsInUse } from '../../plan/serving/names.ts';
import type { CertificateSituation } from '../../plan/situation.ts';
import { certificateNames } from '../../settings/names.ts';
import type { SecretKeys, Settings } from '../../settings/settings.ts';
import { nextKeeperOf } from './next-keeper.ts';
import type { NextManifests } from './next-manifests.ts';
import type { Refusals } from './refusals.ts';

/** As long as certgen's own. */
const LASTING = 36500 * DAY;

export interface Choice {
  manifests: NextManifests;
  /** Helm will write exactly what the manifests hold, and not render them again. */
  isRollback: boolean;
  refusals: Refusals;
  /** Made once, since the pods of a release may verify each other. */
  lastingCa?: Promise<KeyPair>;
}

/** What becomes of one serving Secret. */
export interface Next {
  settings: Settings;
  /** As the next manifests render it, if they do. */
  rendered?: Secret;
  /** Unset where cert-manager will issue it. */
  successor?: Successor;
  /** The successor was made here, since the next chart would keep ours and never renew it. */
  isLasting?: boolean;
}

type Chosen = Omit<Next, 'settings'>;

/** The key of its CA is never stored, and its CA does not go by our name, since nothing of ours will keep it. */
async function lastingSecret(choice: Choice, situation: CertificateSituation): Promise<Secret> {
  const { settings, chain, now } = situation;
  const request = issueRequest(settings.algorithm ?? chain?.[0].algorithm, now, now + LASTING);
  const names = unique([...certificateNames(settings), ...hostsInUse(situation), ...(chain?.[0].names ?? [])]);
  const ca = await (choice.lastingCa ??= createCa(request, 'webhook CA'));
  return secretOfPair(
    await issueCertificate(ca, names, { ...request, ...settings.fields, commonName: names[0] ?? settings.secret }),
    ca.chain[0],
    settings,
  );
}

const renderedEntries = ({ entries }: NextManifests, situation: CertificateSituation): Entry[] =>
  entries.filter(({ caBundle, host }) => caBundle && hostsInUse(situation).includes(host));

function read(
  secret: Secret,
  { manifests }: Choice,
  situation: CertificateSituation,
  keys?: Partial<SecretKeys>,
): Successor {
  const entries = [...renderedEntries(manifests, situation), ...situation.owned.flatMap((each) => each.entries)];
  const offered = [...entries.flatMap(({ cas }) => cas), ...trustedCas(situation.observed.record)];
  try {
    return toSuccessor(secret, offered, situation.settings.extraKeys, keys);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`In the next manifests: ${error.message}`) : error;
  }
}

/** For a chart that takes whatever the Secret holds. */
async function keptOrLasting(
  live: Secret | undefined,
  keys: Partial<SecretKeys>,
  choice: Choice,
  situation: CertificateSituation,
): Promise<Chosen> {
  const {
    observed: { serving },
    chain,
  } = situation;
  const isSound = live && chain && !serving?.fault && !serving?.issuedByUs && !isUnderOurCa(chain);
  const kept = isSound && serving?.cas.length ? read(live, choice, situation, keys) : undefined;
  if (kept && !leakedCaOf(kept, situation.observed.record)) return { successor: kept };
  return { successor: read(await lastingSecret(choice, situation), choice, situation, keys), isLasting: true };
}

async function choose(live: Secret | undefined, choice: Choice, situation: CertificateSituation): Promise<Chosen> {
  const { settings, observed, chain } = situation;
  const { namespace, secret: name } = settings;
  const keeper = nextKeeperOf(choice.manifests, { namespace, name });
  if (keeper?.is === 'cert-manager') return {};
  if (keeper?.is === 'certgen') return keptOrLasting(live, keeper.keys, choice, situation);
  if (!keeper) {
    // Most charts had no such certificate before, so its absence is no sign of the wrong manifests.
    if (!settings.addedBy)
      choice.refusals.refuse(
        'NoSecret',
        `These manifests do not render Secret ${namespace}/${name}, and have no Certificate or certgen Job for it. Give ` +
          `those of a revision or chart that does, rendered with -n ${namespace}. Otherwise it gets a certificate that lasts 100 years.`,
      );
    return keptOrLasting(live, {}, choice, situation);
  }
  const { rendered } = keeper;
  const successor = read(rendered, choice, situation);
  const isOurs =
    isUnderOurCa(successor.chain) || (observed.serving?.issuedByUs && isSame(chain?.[0], successor.chain[0]));
  // The chart has found it with lookup.
  if (isOurs && !choice.isRollback)
    return { rendered, ...(await keptOrLasting(live, successor.keys, choice, situation)) };
  for (const entry of renderedEntries(choice.manifests, situation))
    checkAccepted(successor, entry, rendered, situation);
  return { rendered, successor };
}

function checkAccepted(
  { chain }: Successor,
  { name, cas, host }: Entry,
  secret: Secret,
  { now }: CertificateSituation,
): void {
  const why = judgeTrust(chain, cas, [host], now)?.message;
  if (!why) return;
  throw new InputError(
    `The API server would refuse the certificate of ${secretName(secret)} in these manifests, at ${name}: ` +
      `${why}. Give manifests with a certificate that it accepts.`,
  );
}

function weigh(successor: Successor, { refusals }: Choice, { settings, observed, now }: CertificateSituation): void {
  const wayOn = 'Leave for manifests with a new certificate: pipe in those of "helm template", and upgrade.';
  const leaked = leakedCaOf(successor, observed.record);
  if (leaked)
    refusals.refuse('Leaked', `CA ${leaked} of the next certificate has leaked, and would be trusted again. ${wayOn}`);
  const end = endOfTrust(successor.chain, successor.cas);
  if (end - now <= settings.certificate.renewBefore)
    refusals.refuse(
      'Expiring',
      `The next certificate expires at ${formatTime(end)}, and nothing would renew it. ${wayOn}`,
    );
}

/** Throws unless both the live entries and the next ones would accept it. `live` is the serving Secret. */
export async function nextOf(live: Secret | undefined, choice: Choice, situation: CertificateSituation): Promise<Next> {
  const next = { ...(await choose(live, choice, situation)), settings: situation.settings };
  const { successor, rendered } = next;
  if (!successor) return next;
  for (const entry of situation.owned.flatMap(({ entries }) => entries))
    if (rendered) checkAccepted(successor, { ...entry, cas: successor.cas }, rendered, situation);
  if (live?.immutable && !isSame(situation.chain?.[0], successor.chain[0]))
    throw new InputError(whyImmutable(live, situation.settings));
  weigh(successor, choice, situation);
  return { ...next, successor: { ...successor, mayBeLeaked: choice.refusals.ignores('Leaked') } };
}
