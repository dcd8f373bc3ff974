// The record as it should be: what it remembers of the release, and the life of its CAs.
import { unique } from '../lib/lists.ts';
import { CLOCK_NOISE, MINUTE } from '../lib/time.ts';
import { targetName } from '../settings/names.ts';
import { KEY_ROLES, USUAL_KEYS, type KeyRole } from '../settings/settings.ts';
import { advanceCas, ARRIVALS } from './ca/life.ts';
import type { Note } from './model/finding.ts';
import { emptyRecord, hasIssuer, isSameRecord, issuerFields, type CaRecord } from './model/record.ts';
import { OPTIONAL } from './optional/points.ts';
import { applyRules, type RecordRule } from './rules.ts';
import type { Situation } from './situation.ts';
import type { Step } from './steps.ts';
import { hasLeft } from './targets/ownership.ts';

/** Longer than an upgrade takes to replace the CronJob and the watch. */
export const HANDOVER = 15 * MINUTE;

/** Those of the first certificate. A run that is not told of another certificate changes no CA, and needs none of its. */
const recordTargets: RecordRule = (record, { observed, settings, role, certificates }) => {
  const owned = certificates[0]?.owned ?? [];
  const left = observed.targets
    .filter((target) => hasLeft(target, settings, observed))
    .map(({ ref }) => targetName(ref));
  // Only a Job's first write adds targets that do not exist yet, so that a mistyped name leaves no trace.
  const addsAll = !observed.record && !role.isByHand;
  const inUse = observed.targets.filter(
    (target) =>
      target.named &&
      (addsAll ||
        (!observed.record && target.state === 'failed') ||
        !!target.registration ||
        owned.some((each) => each.target === target)),
  );
  const recorded = new Set(record.targets.map(targetName));
  const added = inUse.map(({ ref }) => ref).filter((ref) => !recorded.has(targetName(ref)));
  const messages = [
    ...(added.length > 0 && observed.record ? [`Remember ${added.map(targetName).join(', ')}`] : []),
    ...left.filter((name) => recorded.has(name)).map((name) => `Forget ${name}, which has left this release`),
  ];
  const targets = [...record.targets.filter((ref) => !left.includes(targetName(ref))), ...added];
  const hadTargets = (targets.length === 0 && (record.targets.length > 0 || record.hadTargets)) || undefined;
  return {
    record: { ...record, targets, hadTargets },
    notes: messages.map((message) => ({ reason: 'Recorded', message })),
  };
};

/** Only adds, since the old revision's runs and the new one's overlap. A host that no entry calls has no effect. */
const recordUrlHosts: RecordRule = (record, { observed, settings }) => {
  const added = settings.urlHosts.filter((host) => record.urlHosts?.includes(host) === false);
  if (added.length === 0) return { record, notes: [] };
  const urlHosts = [...(record.urlHosts ?? []), ...added];
  const notes: Note[] = observed.record ? [{ reason: 'Recorded', message: `Remember ${added.join(', ')}` }] : [];
  return { record: { ...record, urlHosts }, notes };
};

const recordLayout: RecordRule = (record, { observed, settings }) => {
  const asked = Object.values(settings.extraKeys).flat();
  const extra = (role: KeyRole): string[] => {
    // A key that the settings give a part loses whichever part it had.
    const recorded = [...record.secretKeys[role], ...(observed.certificates[0]?.serving?.layout[role] ?? [])];
    const keys = [...recorded.filter((key) => !asked.includes(key)), ...settings.extraKeys[role]];
    return unique(keys.filter((key) => key !== USUAL_KEYS[role])).sort();
  };
  const secretKeys = { certificate: extra('certificate'), privateKey: extra('privateKey'), ca: extra('ca') };
  const changed =
    observed.record && KEY_ROLES.some((role) => secretKeys[role].join() !== record.secretKeys[role].join());
  return {
    record: { ...record, secretKeys },
    notes: changed ? [{ reason: 'Recorded', message: 'Remember the key names' }] : [],
  };
};

/** Runs of two revisions overlap, so only one that speaks for the applied revision, or comes long after, forgets a Secret. */
const recordCertificates: RecordRule = (record, { observed, settings, role, unknownSecrets, now }) => {
  const { secret, service } = settings;
  const isApplied = role.followsHelm === true || role.replacesHooks === true;
  const keeper = !observed.record || (record.keeper && isApplied) ? { secret, service } : record.keeper;
  const { secrets: recorded = [], changedAt = 0 } = record.additional ?? {};
  const left = isApplied || (role.isRoutine && Math.abs(now - changedAt) > HANDOVER) ? unknownSecrets : [];
  const added = settings.additional.map((each) => each.secret).filter((name) => !recorded.includes(name));
  if (left.length + added.length === 0) return { record: { ...record, keeper }, notes: [] };
  const secrets = [...recorded.filter((name) => !left.includes(name)), ...added];
  const messages = [
    ...(observed.record ? added.map((name) => `Remember Secret/${name}`) : []),
    ...left.map((name) => `Forget Secret/${name}, which has left this release. It stays, and is no longer renewed`),
  ];
  return {
    record: { ...record, keeper, additional: secrets.length > 0 ? { secrets, changedAt: now } : undefined },
    notes: messages.map((message) => ({ reason: 'Recorded', message })),
  };
};

const recordIssuer: RecordRule = (record, { settings: { issuer }, now }) =>
  hasIssuer(record, issuer)
    ? { record, notes: [] }
    : {
        record: { ...record, ...issuerFields(issuer), issuerChangedAt: now },
        notes: [{ reason: 'Recorded', message: `Change the issuer from ${record.issuer} to ${issuer.type}` }],
      };

/** Moves times that a fast clock stored back to now, so that nothing waits for them. */
const correctFutureTimes: RecordRule = (record, { now }) => {
  const excess = (time: number | undefined): number =>
    time !== undefined && time > now + CLOCK_NOISE ? time - now : 0;
  const earlier = (time: number | undefined, by: number): number | undefined => time && time - by;
  const times = [record.issuerChangedAt, ...record.trusted.flatMap((ca) => [ca.publishedAt, ca.retiredAt])];
  if (!times.some(excess)) return { record, notes: [] };
  const trusted = record.trusted.map((ca) => ({
    ...ca,
    publishedAt: earlier(ca.publishedAt, excess(ca.publishedAt)),
    retiredAt: earlier(ca.retiredAt, excess(ca.retiredAt)),
    dropAfter: earlier(ca.dropAfter, excess(ca.retiredAt)),
  }));
  return {
    record: { ...record, trusted, issuerChangedAt: earlier(record.issuerChangedAt, excess(record.issuerChangedAt)) },
    notes: [{ reason: 'Recorded', message: 'Correct stored times that lie in the future' }],
  };
};

const BOOKKEEPING = [recordTargets, recordUrlHosts, recordLayout, recordCertificates, recordIssuer, OPTIONAL.remember];

/** Returns the record as it should be, and the write that gets it there. */
export function planRecord(situation: Situation): { record: CaRecord; step?: Step } {
  const { observed, settings } = situation;
  const { record: stored, recordDamage } = observed;
  const damage: Note[] = recordDamage ? [{ reason: 'Unreadable', message: `Rebuild: ${recordDamage}` }] : [];
  const start = { record: stored ?? emptyRecord(settings.issuer), notes: damage };
  const learned = applyRules([correctFutureTimes, ...ARRIVALS, ...BOOKKEEPING], start, situation);
  const { record, notes, newCa } = OPTIONAL.delayPublishing(advanceCas(learned, situation), situation);
  if (stored && !recordDamage && !newCa && isSameRecord(stored, record)) return { record };
  const said: Note[] = notes.length > 0 ? notes : [{ reason: 'Recorded', message: 'Bring the record up to date' }];
  return { record, step: { action: 'StoreTrust', object: `Secret/${settings.caSecret}`, record, newCa, notes: said } };
}
