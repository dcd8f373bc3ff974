// The bundle Secret, which the fill policy copies into entries that are written without a caBundle. It counts as one
// more target: it is written before the others, and a CA is not published until it is in there.
import { isSame } from '../../pki/certificate.ts';
import type { Settings } from '../../settings/settings.ts';
import { encodeBundle, listIds } from '../ca/bundle.ts';
import { stageOf } from '../ca/stage.ts';
import type { Finding } from '../model/finding.ts';
import { trustedCas, type TrustedCa, type CaRecord } from '../model/record.ts';
import type { RecordChange, RecordRule } from '../rules.ts';
import type { Situation } from '../situation.ts';
import type { Outcome } from '../steps.ts';

/** The Secret to keep, if any. A run by hand may not have found the release's flags, so it also asks the record. */
export function bundleSecretName(settings: Settings, record: CaRecord | undefined): string | undefined {
  const recorded = settings.role.isByHand ? record?.bundleSecret : undefined;
  return settings.bundleSecret ?? (recorded?.inUse ? recorded.name : undefined);
}

/** Runs of two revisions overlap, so only one that speaks for the applied revision changes what is recorded. */
function mayRecord({ bundleSecret: recorded }: CaRecord, { settings, role }: Situation): boolean {
  if (role.followsHelm || role.replacesHooks) return true;
  return settings.bundleSecret !== undefined && (!recorded || role.isByHand === true);
}

export const recordBundleSecret: RecordRule = (record, situation) => {
  const { settings, observed } = situation;
  const { bundleSecret: recorded } = record;
  const name = settings.bundleSecret ?? recorded?.name;
  const inUse = settings.bundleSecret !== undefined;
  const isNews = name !== recorded?.name || inUse !== recorded?.inUse;
  if (name === undefined || !isNews || !mayRecord(record, situation)) return { record, notes: [] };
  const message = inUse ? `Remember Secret/${name}` : `Stop keeping Secret/${name}, which no policy reads any more`;
  return {
    record: { ...record, bundleSecret: { name, inUse } },
    notes: observed.record ? [{ reason: 'Recorded', message }] : [],
  };
};

/** Keeps a CA pending while the bundle Secret lacks it, so that the settle time counts from that write too. */
export function awaitBundleSecret<C extends RecordChange>(change: C, situation: Situation): C {
  const { record, notes } = change;
  const { bundleSecret } = situation.observed;
  if (!bundleSecret || bundleSecret.forbidden) return change;
  const isEarly = (ca: TrustedCa): boolean =>
    stageOf(ca, record, situation).is === 'published' && !bundleSecret.cas.some((each) => isSame(each, ca.certificate));
  if (!record.trusted.some(isEarly)) return change;
  const trusted = record.trusted.map((ca) =>
    isEarly(ca) ? { ...ca, publishedAt: undefined, partlyPublished: undefined } : ca,
  );
  return { ...change, record: { ...record, trusted }, notes: notes.filter(({ reason }) => reason !== 'Published') };
}

export function planBundleSecret(record: CaRecord, { observed: { bundleSecret } }: Situation): Outcome {
  if (!bundleSecret || bundleSecret.forbidden) return {};
  const bundle = encodeBundle(trustedCas(record));
  if (bundleSecret.caBundle === bundle.caBundle) return {};
  const { name } = bundleSecret;
  const notes = [
    { reason: 'BundleDrift' as const, message: `Give the fill policy the bundle of CA ${listIds(bundle.cas)}` },
  ];
  return { steps: [{ action: 'StoreBundle', object: `Secret/${name}`, name, ...bundle, notes }] };
}

export function bundleSecretFindings({ observed: { bundleSecret } }: Situation): Finding[] {
  if (!bundleSecret?.forbidden) return [];
  return [{ level: 'error', reason: 'Forbidden', message: `Secret/${bundleSecret.name}: ${bundleSecret.forbidden}` }];
}
