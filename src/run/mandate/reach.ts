// What a run reads and writes, each with the flags that send it there. No I/O.
import { KINDS, targetPath } from '../../cluster/targets/kinds.ts';
import { namespaced } from '../../kube/objects.ts';
import { resourceAt, type Resource } from '../../kube/rights.ts';
import { unique } from '../../lib/lists.ts';
import type { TargetWish } from '../../plan/model/observed.ts';
import type { CaRecord } from '../../plan/model/record.ts';
import { ADDITIONAL_FLAG } from '../../settings/additional.ts';
import type { FlagReader } from '../../settings/reader.ts';
import type { Settings, TargetRef, WorkloadRef } from '../../settings/settings.ts';

export interface Need {
  /** As a person would type them. */
  flags: string[];
  resource: Resource;
  verbs: string[];
}

/** What the record in the CA Secret and the ConfigMap of `--register-from` add to the settings. */
export interface Additions {
  record?: Pick<CaRecord, 'targets' | 'bundleSecret'>;
  registered?: { local: TargetRef[]; remote: TargetRef[] };
}

/** Quoted for a shell, since whoever wrote the value may count on its being pasted. */
export function flagText(name: string, value: string): string {
  return `--${name}=${/^[\w./:=,-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`}`;
}

/** The person's own flags, written as a `Need` writes them. */
export function typedFlags({ given }: FlagReader, namespace: string): string[] {
  return Object.entries(given).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value !== 'string') return value === true ? [`--${name}`] : [];
      // The CA Secret's usual name follows from the serving Secret's.
      if (name === 'secret') return [flagText(name, value), flagText('ca-secret', `${value}-ca`)];
      const isShort = name === 'remote-kubeconfig-secret' && !value.includes('/');
      return [flagText(name, isShort ? `${namespace}/${value}` : value)];
    }),
  );
}

export const targetFlag = ({ kind, name }: TargetRef, isRemote = false): string =>
  flagText(`${isRemote ? 'remote-' : ''}${KINDS[kind].flag}`, name);

const need = (flags: string[], path: string, ...verbs: string[]): Need => ({
  flags,
  resource: resourceAt(path),
  verbs,
});

export const targetNeed = (ref: TargetRef): Need => need([targetFlag(ref)], targetPath(ref), 'get', 'patch');

export function registeredIn(targets: readonly TargetWish[]): Additions['registered'] {
  const refs = targets.filter(({ registration }) => registration).map(({ ref }) => ref);
  return { local: refs.filter(({ cluster }) => !cluster), remote: refs.filter(({ cluster }) => cluster) };
}

const without = (refs: TargetRef[], others: TargetRef[]): TargetRef[] =>
  refs.filter(({ kind, name }) => !others.some((other) => other.kind === kind && other.name === name));

function inNamespace(settings: Settings, { record }: Additions): Need[] {
  const { namespace, secret, caSecret, issuer, summaryAccount, registerFrom, restart, nudge, additional } = settings;
  const named = (flag: string, resource: string, name: string | undefined, ...verbs: string[]): Need[] =>
    name ? [need([flagText(flag, name)], namespaced(namespace, resource, name), ...verbs)] : [];
  const restartNeed = (flag: string, { kind, name }: WorkloadRef): Need =>
    need([flag], namespaced(namespace, `${kind}s`, name, 'apis/apps/v1'), 'get', 'patch');
  const recordedBundle = record?.bundleSecret?.inUse ? record.bundleSecret.name : undefined;
  return [
    ...named('secret', 'secrets', secret, 'get', ...(issuer.type === 'provided' ? [] : ['update'])),
    ...named('ca-secret', 'secrets', caSecret, 'get', 'update'),
    ...named('issuer-secret', 'secrets', issuer.secret, 'get'),
    ...named('bundle-secret', 'secrets', settings.bundleSecret ?? recordedBundle, 'get', 'update'),
    ...named('summary-account', 'serviceaccounts', summaryAccount, 'get', 'patch'),
    ...named('register-from', 'configmaps', registerFrom, 'get', 'delete'),
    ...restart.map((workload) => restartNeed(flagText('restart', `${workload.kind}/${workload.name}`), workload)),
    ...additional.flatMap((each) => {
      const flag = flagText(ADDITIONAL_FLAG, each.addedBy ?? '');
      const ofSecret = need([flag], namespaced(namespace, 'secrets', each.secret), 'get', 'update');
      return [ofSecret, ...each.restart.map((workload) => restartNeed(flag, workload))];
    }),
    ...(nudge ? [need(['--nudge'], namespaced(namespace, 'pods'), 'patch')] : []),
  ];
}

function onTargets({ targets, registerFrom = '' }: Settings, { record, registered }: Additions): Need[] {
  const local = registered?.local ?? [];
  const remembered = record?.targets.filter(({ cluster }) => !cluster) ?? [];
  return [
    ...[...targets, ...without(remembered, [...targets, ...local])].map(targetNeed),
    ...local.map((ref) =>
      need([flagText('register-from', registerFrom)], targetPath(ref), 'get', 'patch', 'create', 'delete'),
    ),
  ];
}

function onSelected({ namespace, remote: { selector, namespaceSelector } }: Settings): Need[] {
  if (!selector) return [];
  const flags = [flagText('remote-selector', selector)];
  if (!namespaceSelector) return [need(flags, namespaced(namespace, 'secrets'), 'list')];
  flags.push(flagText('remote-namespace-selector', namespaceSelector));
  return [need(flags, '/api/v1/secrets', 'list'), need(flags, '/api/v1/namespaces', 'list')];
}

/** Whoever may read a kubeconfig may do all that it allows, so that is the right for a target in another cluster. */
function onOtherClusters(settings: Settings, { record, registered }: Additions): Need[] {
  const { remote, registerFrom = '' } = settings;
  const remembered = record?.targets.filter(({ cluster }) => cluster) ?? [];
  // A selector finds its remembered clusters again.
  const clusters = [...remote.kubeconfigSecrets, ...(remote.selector ? [] : remembered.map(({ cluster }) => cluster))];
  const kubeconfigs = unique(clusters).map((cluster = '') => {
    const [namespace = '', name] = cluster.split('/');
    return need([flagText('remote-kubeconfig-secret', cluster)], namespaced(namespace, 'secrets', name), 'get');
  });
  const refs = [...remote.targets, ...without(remembered, registered?.remote ?? [])];
  const uses = [
    ...unique(refs.map((ref) => targetFlag(ref, true))),
    ...(registered?.remote.length ? [flagText('register-from', registerFrom)] : []),
  ];
  return [...kubeconfigs, ...onSelected(settings)].flatMap((source) => [
    source,
    ...uses.map((flag) => ({ ...source, flags: [...source.flags, flag] })),
  ]);
}

export function reachOf(settings: Settings, additions: Additions = {}): Need[] {
  return [inNamespace, onTargets, onOtherClusters].flatMap((part) => part(settings, additions));
}
