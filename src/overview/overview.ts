// One row for each release, from what is not secret.
import { InputError } from '../errors.ts';
import type { Client } from '../kube/client.ts';
import { readSummary, type Summary } from '../model/summary.ts';
import { findSources, whyForbidden, type Found } from '../releases/find.ts';
import { groupReleases, type Installed } from '../releases/installed.ts';
import { judgeRenewal, type Renewal } from '../releases/renewal.ts';
import type { Flag } from '../settings/flags.ts';
import { targetName } from '../settings/names.ts';
import { readSettings } from '../settings/parse.ts';
import { defaultsOf, FlagReader } from '../settings/reader.ts';
import type { Settings, TargetRef } from '../settings/settings.ts';
import { formatTime } from '../time.ts';
import { callsRelease, driftOf, type Drift, type OurEntries } from './drift.ts';
import { accountKey, readAccounts, readTargets } from './read.ts';

/** A row of `list --output json`. Fields may be added, but never changed or removed. */
export interface ReleaseRow {
  namespace: string;
  name: string;
  secret: string;
  service: string | null;
  /** Null without a summary. */
  certificate: NonNullable<Summary['certificate']> | null;
  /** Without a summary, those of the live bundles, with the stage `unknown`. */
  cas: Summary['cas'];
  renewal: Renewal;
  drift: Drift['state'];
  /** What is wrong, and why something is unknown. */
  notes: string[];
}

interface Described extends Installed {
  /** Unset when this version cannot read the release's flags. */
  settings?: Settings;
  summary?: Summary;
  notes: string[];
}

function withSettings(release: Installed, defaults: Record<string, unknown>): Described {
  try {
    const settings = readSettings(new FlagReader(release.sources[0].values, defaults), release.namespace);
    return { ...release, settings, notes: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...release, notes: [`Its flags cannot be read: ${error.message}`] };
  }
}

async function withSummaries(client: Client, releases: Described[], namespace?: string): Promise<Described[]> {
  const accountOf = ({ namespace, settings }: Described): { namespace: string; name: string }[] =>
    settings?.summaryAccount ? [{ namespace, name: settings.summaryAccount }] : [];
  const accounts = await readAccounts(client, releases.flatMap(accountOf), namespace);
  return releases.map((release) => {
    const [account] = accountOf(release);
    const annotations = account && accounts.get(accountKey(account));
    const summary = typeof annotations === 'object' ? readSummary(annotations, release.secret) : undefined;
    if (summary || !release.settings) return { ...release, summary };
    const why = !account
      ? 'Its version publishes no summary. Upgrade it, or use status.'
      : annotations === 'forbidden'
        ? `You may not read ServiceAccount ${account.name}, which holds its summary.`
        : `It has published no summary. Its runs need get and patch on ServiceAccount ${account.name}.`;
    return { ...release, notes: [why] };
  });
}

/** Only the summary knows a configuration that the Job registers. */
const targetsOf = ({ settings, summary }: Described): TargetRef[] => [
  ...(settings?.targets ?? []),
  ...(summary?.targets ?? []),
];

function casIn(targets: OurEntries): Summary['cas'] {
  const cas = [...targets.values()]
    .flatMap((entries) => (Array.isArray(entries) ? entries : []))
    .flatMap(({ cas }) => cas);
  const distinct = new Map(cas.map(({ fingerprint, notAfter }) => [fingerprint, formatTime(notAfter)]));
  return [...distinct].map(([fingerprint, notAfter]) => ({ fingerprint, notAfter, stage: 'unknown' }));
}

async function toRow(release: Described, live: OurEntries, { forbidden }: Found, now: number): Promise<ReleaseRow> {
  const { namespace, name, secret, sources, settings, summary } = release;
  const isOurs = settings ? callsRelease(settings) : () => false;
  const targets: OurEntries = new Map(
    targetsOf(release)
      .map(targetName)
      .map((target) => {
        const entries = live.get(target) ?? 'absent';
        return [target, Array.isArray(entries) ? entries.filter(isOurs) : entries];
      }),
  );
  const leaks = (summary?.cas ?? [])
    .filter(({ leaked }) => leaked)
    .map(({ fingerprint }) => `Leaked CA ${fingerprint.slice(0, 12)} is still trusted. Run reconcile.`);
  const drift = driftOf(targets, summary);
  const { renewal, findings } = await judgeRenewal({ sources, forbidden }, summary, now);
  return {
    namespace,
    name,
    secret,
    service: settings?.service ?? null,
    certificate: summary?.certificate ?? null,
    cas: summary?.cas ?? casIn(targets),
    renewal,
    drift: drift.state,
    notes: [...findings.map(({ message }) => message), ...leaks, ...drift.details, ...release.notes],
  };
}

export interface Overview {
  releases: ReleaseRow[];
  /** Set when some releases may be missing from it. */
  incomplete?: string;
}

/** Without a namespace it covers all. */
export async function overview(
  client: Client,
  known: Record<string, Flag>,
  now: () => number,
  namespace?: string,
): Promise<Overview> {
  const found = await findSources(client, known, namespace);
  const incomplete = found.forbidden.length > 0 ? whyForbidden(found, namespace) : undefined;
  if (incomplete && found.sources.length === 0)
    throw new Error(
      `No release can be seen, since ${incomplete}. Ask for that right${namespace ? '' : ', or name a namespace with -n'}.`,
    );
  const defaults = defaultsOf(known);
  const releases = await withSummaries(
    client,
    groupReleases(found.sources).map((each) => withSettings(each, defaults)),
    namespace,
  );
  const live = await readTargets(client, releases.flatMap(targetsOf));
  const rows: ReleaseRow[] = [];
  for (const release of releases) rows.push(await toRow(release, live, found, now()));
  return { releases: rows, incomplete };
}
