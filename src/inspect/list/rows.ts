// One row for each release, from what is not secret.
import type { Client } from '../../kube/client.ts';
import { InputError } from '../../lib/errors.ts';
import { formatTime } from '../../lib/time.ts';
import { readSummary, staleAdvice, type StaleCertificate, type Summary } from '../../plan/model/summary.ts';
import { RUNNER_FLAGS } from '../../settings/flags.ts';
import { targetName } from '../../settings/names.ts';
import { readSettings } from '../../settings/parse.ts';
import { defaultsOf, FlagReader } from '../../settings/reader.ts';
import type { FoundRelease } from '../../settings/release/found.ts';
import type { Settings, TargetRef } from '../../settings/settings.ts';
import { whyPeersAreApart } from '../peers.ts';
import { judgeRenewal, type Renewal } from '../renewal/renewal.ts';
import { callsRelease, driftOf, type Drift, type OurEntries } from './drift.ts';
import { accountKey, readAccounts, readTargets, type AccountRef, type Read } from './read-many.ts';
import { rivalNotesOf, type Claims } from './rivals.ts';

/** A row of `list --output json`. Fields may be added, but never changed or removed. */
export interface ReleaseRow {
  namespace: string;
  name: string;
  secret: string;
  service: string | null;
  /** Null without a summary. */
  certificate: NonNullable<Summary['certificate']> | null;
  additionalCertificates: NonNullable<Summary['additionalCertificates']>;
  /** A replaced certificate that a pod still served when a run last saw it. Its advice is also among the notes. */
  staleCertificate: (StaleCertificate & { advice: string }) | null;
  /** Without a summary, those of the live bundles, with the stage `unknown`. */
  cas: Summary['cas'];
  renewal: Renewal;
  drift: Drift['state'];
  /** The other releases that keep its Secret or an entry of its targets, and what to do. Also among the notes. */
  rivals: string[];
  /** What is wrong, and why something is unknown. */
  notes: string[];
}

/** What can be learnt of a release without its Secrets. */
interface Details {
  /** Unset when this version cannot read the release's flags. */
  settings?: Settings;
  summary?: Summary;
  whyUnknown?: string;
}

function readFlagsOf({ runners, namespace }: FoundRelease): Details {
  try {
    return { settings: readSettings(new FlagReader(runners[0]?.values ?? {}, defaultsOf(RUNNER_FLAGS)), namespace) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { whyUnknown: `Its flags cannot be read: ${error.message}` };
  }
}

function accountOf({ settings }: Details): AccountRef | undefined {
  return settings?.summaryAccount ? { namespace: settings.namespace, name: settings.summaryAccount } : undefined;
}

function withSummary(details: Details, accounts: Map<string, Read<Record<string, string>>>): Details {
  const { settings } = details;
  const account = accountOf(details);
  if (!settings || !account) return details;
  const annotations = accounts.get(accountKey(account));
  if (annotations === 'forbidden')
    return { settings, whyUnknown: `You may not read ServiceAccount ${account.name}, which holds its summary.` };
  const summary = annotations === 'absent' ? undefined : readSummary(annotations, settings.secret);
  if (summary) return { settings, summary };
  const whyUnknown = `It has published no summary. Its runs need get and patch on ServiceAccount ${account.name}.`;
  return { settings, whyUnknown };
}

/** Only the summary knows a configuration that the Job registers. */
const targetsOf = ({ settings, summary }: Details): TargetRef[] => [
  ...(settings?.targets ?? []),
  ...(summary?.targets ?? []),
];

function ourEntriesOf(details: Details, live: OurEntries): OurEntries {
  const isOurs = details.settings ? callsRelease(details.settings) : () => false;
  const ours: OurEntries = new Map();
  for (const target of targetsOf(details).map(targetName)) {
    const entries = live.get(target) ?? 'absent';
    ours.set(target, Array.isArray(entries) ? entries.filter(isOurs) : entries);
  }
  return ours;
}

function casIn(targets: OurEntries): Summary['cas'] {
  const cas = [...targets.values()]
    .flatMap((entries) => (Array.isArray(entries) ? entries : []))
    .flatMap(({ cas }) => cas);
  const distinct = new Map(cas.map(({ fingerprint, notAfter }) => [fingerprint, formatTime(notAfter)]));
  return [...distinct].map(([fingerprint, notAfter]) => ({ fingerprint, notAfter, stage: 'unknown' }));
}

/** Two releases may share a target, each with entries for its own Service. */
function claimsOf(found: FoundRelease, details: Details, live: OurEntries): Claims {
  const ofTargets = [...ourEntriesOf(details, live)].flatMap(([target, entries]) =>
    Array.isArray(entries) ? entries.map(({ name }) => ({ object: target, part: name })) : [],
  );
  const secrets = [found, ...(details.settings?.additional ?? [])].map(({ secret }) => ({
    object: `Secret ${found.namespace}/${secret}`,
  }));
  return { found, kept: [...secrets, ...ofTargets] };
}

function staleCertificateOf(summary: Summary | undefined, release: string): ReleaseRow['staleCertificate'] {
  const stale = summary?.staleCertificate;
  return stale ? { ...stale, advice: `${staleAdvice(stale)} "webhook-certs status ${release}" names it.` } : null;
}

function leakNotesOf(summary: Summary | undefined): string[] {
  return (summary?.cas ?? [])
    .filter(({ leaked }) => leaked)
    .map(({ fingerprint }) => `Leaked CA ${fingerprint.slice(0, 12)} is still trusted. Run reconcile.`);
}

function toRow(found: FoundRelease, details: Details, live: OurEntries, rivals: string[], now: number): ReleaseRow {
  const { namespace, name, secret } = found;
  const { settings, summary, whyUnknown } = details;
  const targets = ourEntriesOf(details, live);
  const release = `${name} -n ${namespace}`;
  const drift = driftOf(targets, summary, release);
  const staleCertificate = staleCertificateOf(summary, release);
  const { renewal, findings } = judgeRenewal(found, summary, now);
  return {
    namespace,
    name,
    secret,
    service: settings?.service === '' ? null : (settings?.service ?? null),
    certificate: summary?.certificate ?? null,
    additionalCertificates: summary?.additionalCertificates ?? [],
    staleCertificate,
    cas: summary?.cas ?? casIn(targets),
    renewal,
    drift: drift.state,
    rivals,
    notes: [
      ...rivals,
      ...[whyPeersAreApart(found) ?? []].flat(),
      ...(staleCertificate ? [staleCertificate.advice] : []),
      ...findings.map(({ message }) => message),
      ...leakNotesOf(summary),
      ...drift.details,
      ...(whyUnknown ? [whyUnknown] : []),
    ],
  };
}

/** `namespace` is the one that holds them all, if one does. */
export async function readRows(
  client: Client,
  releases: FoundRelease[],
  now: number,
  namespace?: string,
): Promise<ReleaseRow[]> {
  const byFlags = releases.map(readFlagsOf);
  const accountRefs = byFlags.flatMap((each) => accountOf(each) ?? []);
  const accounts = await readAccounts(client, accountRefs, namespace);
  const details = byFlags.map((each) => withSummary(each, accounts));
  const live = await readTargets(client, details.flatMap(targetsOf));
  const rivalNotes = rivalNotesOf(releases.map((found, index) => claimsOf(found, details[index] ?? {}, live)));
  return releases.map((found, index) => toRow(found, details[index] ?? {}, live, rivalNotes[index] ?? [], now));
}
