// Nothing tells whether a server reloads its certificate, so a run may restart each one that does not.
import { unique } from '../lib/lists.ts';
import { asMap, dig, type ValueMap } from '../lib/yaml/value.ts';
import { objectName } from '../settings/reader.ts';
import type { Input } from './input.ts';
import { servicesIn, type Replacement } from './replacement.ts';
import { isBehind, usesSecret, workloadsIn, type PodGroup } from './workloads.ts';

/** The lists under the chart's `reload.restart`. */
const RESTART_LISTS = { Deployment: 'deployments', StatefulSet: 'statefulSets', DaemonSet: 'daemonSets' };

function serversOf({ leaf: { namespace, spec }, values }: Replacement, input: Input): PodGroup[] {
  const services = servicesIn(values).map((name) => input.find('Service', namespace, name));
  return workloadsIn(input, namespace).filter(
    (pods) => services.some((service) => isBehind(pods, service)) && usesSecret(pods, spec.secretName),
  );
}

/** A restart takes a run, a right that the chart grants, and a look at the pods. */
function canRestart(values: ValueMap): boolean {
  return (
    dig(values, 'issuer', 'type') !== 'static' &&
    dig(values, 'rbac', 'create') !== false &&
    dig(values, 'reload', 'probe') !== false
  );
}

/** Anything else is left for the chart to refuse. */
const isMapOrUnset = (value: unknown): boolean => typeof (value ?? {}) === 'object' && !Array.isArray(value);

/** Takes a replacement whose values are merged, and fills each list that the user has not set. */
export function withRestarts(replacement: Replacement, input: Input): ValueMap {
  const { values } = replacement;
  const given = dig(values, 'reload', 'restart');
  if (!canRestart(values) || !isMapOrUnset(values.reload) || !isMapOrUnset(given)) return values;
  const servers = serversOf(replacement, input)
    .map(({ manifest }) => manifest)
    .filter(({ group, name }) => group === 'apps' && objectName.test(name));
  const found = Object.entries(RESTART_LISTS).flatMap(([kind, list]): [string, string[]][] => {
    const names = unique(servers.filter((server) => server.kind === kind).map(({ name }) => name));
    return names.length > 0 && (dig(given, list) ?? null) === null ? [[list, names]] : [];
  });
  if (found.length === 0) return values;
  const restart = { ...asMap(given), ...Object.fromEntries(found) };
  return { ...values, reload: { ...asMap(values.reload), restart } };
}
