// The values of one release, from those that each of its certificates would have alone.
import { unique } from '../../lib/lists.ts';
import { asList, asMap, dig, isEmpty, isMap, type Value, type ValueMap } from '../../lib/yaml/value.ts';
import { KEY_ROLES, USUAL_KEYS, type KeyRole } from '../../settings/settings.ts';
import type { Input } from '../input.ts';
import { hasTargets, targetsIn, withTargets } from '../named-targets.ts';
import { releaseName } from '../names.ts';
import { isProvided, servicesIn, type Group, type ChartRelease, type Replacement } from '../replacement.ts';
import { withRestarts } from '../restart.ts';
import { isProbed, sharesCalledService, withServicesShared } from './services.ts';
import { ITEM_KEYS, withSetByName } from './set-by-name.ts';

/** Lays these keys over one part of the values. Undefined removes a key, and a part that is then empty goes too. */
function withPart(values: ValueMap, part: string, keys: ValueMap): ValueMap {
  // Anything but a map is left for the chart to refuse.
  if (!isMap(values[part] ?? {})) return values;
  const entries = Object.entries({ ...asMap(values[part]), ...keys }).filter(([, value]) => value !== undefined);
  if (entries.length > 0) return { ...values, [part]: Object.fromEntries(entries) };
  return Object.fromEntries(Object.entries(values).filter(([key]) => key !== part));
}

/** The pods expect cert-manager's keys, also in a Secret that another tool has left with keys of its own. */
function withCertManagersKeys(values: ValueMap): ValueMap {
  if (isProvided(values)) return values;
  const given = asMap(dig(values, 'secret', 'extraKeys'));
  const keysOf = (role: KeyRole): Value[] => unique([USUAL_KEYS[role], ...[given[role] ?? []].flat()]);
  const usual = Object.fromEntries(KEY_ROLES.map((role) => [role, keysOf(role)]));
  return withPart(values, 'secret', { extraKeys: { ...given, ...usual } });
}

/** The first one's values, with what the others need of the runner. */
function runnerValues(members: Group): ValueMap {
  const [first, ...others] = members;
  const listed = (...path: string[]): Value[] =>
    unique(members.flatMap(({ values }) => [dig(values, ...path) ?? []].flat())).filter((each) => each !== '');
  const allTargets = members.flatMap(({ values }) => targetsIn(values));
  let values = withTargets(first.values, allTargets);
  for (const other of others) {
    for (const part of ['podLabels', 'watch'])
      values = withPart(values, part, { ...asMap(other.values[part]), ...asMap(values[part]) });
    if (isProbed(other)) values = withPart(values, 'reload', { probe: dig(other.values, 'reload', 'probe') });
  }
  if (others.some((each) => sharesCalledService(each, members))) values = withPart(values, 'reload', { probe: false });

  // No certificate outlives its CA.
  const longest = members.reduce((a, b) => (b.leaf.spec.validity > a.leaf.spec.validity ? b : a));
  values = withPart(values, 'ca', asMap(longest.values.ca));
  const [urls, formers] = [listed('targets', 'urls'), listed('secret', 'certManagerCertificate')];
  if (urls.length > 0) values = withPart(values, 'targets', { urls });
  if (formers.length > 0)
    values = withPart(values, 'secret', { certManagerCertificate: formers.length > 1 ? formers : formers[0] });
  return withSetByName(values, members);
}

/** With no Service, a workload is rolled for every new certificate. A list that was given for all does not mean that. */
function withoutBlindRestarts({ values, setByName }: Replacement): ValueMap {
  if (servicesIn(values).length > 0) return values;
  return withPart(values, 'reload', { restart: dig(setByName, 'reload', 'restart') });
}

/** `base`, with the keys that a certificate has for itself taken from `own`. */
function withCertificateOf(own: ValueMap, base: ValueMap): ValueMap {
  const parts = Object.entries(ITEM_KEYS).reduce(
    (values, [part, keys]) => withPart(values, part, Object.fromEntries(keys.map((key) => [key, dig(own, part, key)]))),
    base,
  );
  return { ...parts, certificate: own.certificate };
}

/** Helm takes null for "unset", but not within a list. */
function withoutNulls(values: ValueMap): ValueMap {
  const entries = Object.entries(values).filter(([, value]) => (value ?? null) !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, isMap(value) ? withoutNulls(value) : value]));
}

/** `hasOthers` says whether the input has more than one Certificate. */
export function releaseOf(members: Group, hasOthers: boolean, input: Input): ChartRelease {
  const runner = runnerValues(members);
  const [first = {}, ...others] = withServicesShared(members, runner).map((member) => {
    const own = withCertificateOf(hasOthers ? withoutBlindRestarts(member) : member.values, runner);
    return withCertManagersKeys(withRestarts({ ...member, values: own }, input));
  });
  // The chart wants a Service beside a target, even one that calls a URL or a wildcard's name.
  const lacksService = hasTargets(members[0]) && isEmpty(dig(first, 'service', 'name'));
  const values = lacksService ? withPart(first, 'service', { name: releaseName(members[0].leaf) }) : first;
  const items = others.map((own) => withoutNulls(withCertificateOf(own, {})));
  const additionalCertificates = [...items, ...asList(values.additionalCertificates)];
  return {
    members,
    values: { ...values, ...(items.length > 0 && { additionalCertificates }) },
    usesHooks: members.every(({ usesHooks }) => usesHooks),
  };
}
