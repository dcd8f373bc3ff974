// The trust record as it should be: what it remembers of the release, and the life of its CAs.
import { unique } from '../lib/lists.ts';
import { CLOCK_NOISE } from '../lib/time.ts';
import { targetName } from '../settings/names.ts';
import { KEY_ROLES, USUAL_KEYS, type KeyRole } from '../settings/settings.ts';
import { advanceCas, ARRIVALS } from './ca/life.ts';
import type { Note } from './model/finding.ts';
import { emptyTrustState, hasIssuer, isSameState, issuerFields, type TrustState } from './model/trust.ts';
import { OPTIONAL } from './optional/points.ts';
import { applyRules, type TrustRule } from './rules.ts';
import type { Situation } from './situation.ts';
import type { Step } from './steps.ts';
import { hasLeft } from './targets/ownership.ts';

const recordTargets: TrustRule = (state, { observed, settings, role, owned }) => {
  const left = observed.targets
    .filter((target) => hasLeft(target, settings, observed))
    .map(({ ref }) => targetName(ref));
  // Only a Job's first write adds targets that do not exist yet, so that a mistyped name leaves no trace.
  const addsAll = !observed.trust && !role.isByHand;
  const inUse = observed.targets.filter(
    (target) =>
      target.named &&
      (addsAll ||
        (!observed.trust && target.state === 'failed') ||
        !!target.registration ||
        owned.some((each) => each.target === target)),
  );
  const recorded = new Set(state.targets.map(targetName));
  const added = inUse.map(({ ref }) => ref).filter((ref) => !recorded.has(targetName(ref)));
  const messages = [
    ...(added.length > 0 && observed.trust ? [`Remember ${added.map(targetName).join(', ')}`] : []),
    ...left.filter((name) => recorded.has(name)).map((name) => `Forget ${name}, which has left this release`),
  ];
  const targets = [...state.targets.filter((ref) => !left.includes(targetName(ref))), ...added];
  const hadTargets = (targets.length === 0 && (state.targets.length > 0 || state.hadTargets)) || undefined;
  return {
    state: { ...state, targets, hadTargets },
    notes: messages.map((message) => ({ reason: 'Recorded', message })),
  };
};

/** Only adds, since the old revision's runs and the new one's overlap. A host that no entry calls has no effect. */
const recordUrlHosts: TrustRule = (state, { observed, settings }) => {
  const added = settings.urlHosts.filter((host) => state.urlHosts?.includes(host) === false);
  if (added.length === 0) return { state, notes: [] };
  const urlHosts = [...(state.urlHosts ?? []), ...added];
  const notes: Note[] = observed.trust ? [{ reason: 'Recorded', message: `Remember ${added.join(', ')}` }] : [];
  return { state: { ...state, urlHosts }, notes };
};

const recordLayout: TrustRule = (state, { observed, settings }) => {
  const asked = Object.values(settings.extraKeys).flat();
  const extra = (role: KeyRole): string[] => {
    // A key that the settings give a part loses whichever part it had.
    const recorded = [...state.secretKeys[role], ...(observed.serving?.layout[role] ?? [])];
    const keys = [...recorded.filter((key) => !asked.includes(key)), ...settings.extraKeys[role]];
    return unique(keys.filter((key) => key !== USUAL_KEYS[role])).sort();
  };
  const secretKeys = { certificate: extra('certificate'), privateKey: extra('privateKey'), ca: extra('ca') };
  const changed = observed.trust && KEY_ROLES.some((role) => secretKeys[role].join() !== state.secretKeys[role].join());
  return {
    state: { ...state, secretKeys },
    notes: changed ? [{ reason: 'Recorded', message: 'Remember the key names' }] : [],
  };
};

const recordIssuer: TrustRule = (state, { settings: { issuer }, now }) =>
  hasIssuer(state, issuer)
    ? { state, notes: [] }
    : {
        state: { ...state, ...issuerFields(issuer), issuerChangedAt: now },
        notes: [{ reason: 'Recorded', message: `Change the issuer from ${state.issuer} to ${issuer.type}` }],
      };

/** Moves times that a fast clock stored back to now, so that nothing waits for them. */
const correctFutureTimes: TrustRule = (state, { now }) => {
  const excess = (time: number | undefined): number =>
    time !== undefined && time > now + CLOCK_NOISE ? time - now : 0;
  const earlier = (time: number | undefined, by: number): number | undefined => time && time - by;
  const times = [state.issuerChangedAt, ...state.trusted.flatMap((ca) => [ca.publishedAt, ca.retiredAt])];
  if (!times.some(excess)) return { state, notes: [] };
  const trusted = state.trusted.map((ca) => ({
    ...ca,
    publishedAt: earlier(ca.publishedAt, excess(ca.publishedAt)),
    retiredAt: earlier(ca.retiredAt, excess(ca.retiredAt)),
    dropAfter: earlier(ca.dropAfter, excess(ca.retiredAt)),
  }));
  return {
    state: { ...state, trusted, issuerChangedAt: earlier(state.issuerChangedAt, excess(state.issuerChangedAt)) },
    notes: [{ reason: 'Recorded', message: 'Correct stored times that lie in the future' }],
  };
};

const BOOKKEEPING = [recordTargets, recordUrlHosts, recordLayout, recordIssuer, OPTIONAL.remember];

/** Returns the record as it should be, and the write that gets it there. */
export function planRecord(situation: Situation): { state: TrustState; step?: Step } {
  const { observed, settings } = situation;
  const { trust, trustDamage } = observed;
  const damage: Note[] = trustDamage ? [{ reason: 'Unreadable', message: `Rebuild: ${trustDamage}` }] : [];
  const start = { state: trust ?? emptyTrustState(settings.issuer), notes: damage };
  const learned = applyRules([correctFutureTimes, ...ARRIVALS, ...BOOKKEEPING], start, situation);
  const { state, notes, newCa } = OPTIONAL.delayPublishing(advanceCas(learned, situation), situation);
  if (trust && !trustDamage && !newCa && isSameState(trust, state)) return { state };
  const said: Note[] = notes.length > 0 ? notes : [{ reason: 'Recorded', message: 'Bring the record up to date' }];
  return { state, step: { action: 'StoreTrust', object: `Secret/${settings.caSecret}`, state, newCa, notes: said } };
}
