// What the chart's pods may do, which is all that the input tells of what an operator makes while it runs.
import { KINDS, type TargetKind } from '../cluster/targets/kinds.ts';
import { asList, asMap, asText, dig, isEmpty, type Value } from '../lib/yaml/value.ts';
import { CERT_MANAGER_GROUPS, type Input } from './input.ts';
import type { Manifest } from './manifests.ts';

/** Any one of each list is enough. */
export interface Permission {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

export const CREATE_CERTIFICATES: Permission = {
  apiGroups: CERT_MANAGER_GROUPS,
  resources: ['certificates', 'certificaterequests'],
  verbs: ['create'],
};

export function rightOnTargets(kinds: TargetKind[], verbs: string[]): Permission {
  const rows = kinds.map((kind) => KINDS[kind]);
  return {
    apiGroups: rows.map(({ apiVersion }) => apiVersion.replace(/\/.*/, '')),
    resources: rows.map(({ resource }) => resource),
    verbs,
  };
}

const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };

/** A role that adds to `edit` or `admin` is for people, and that of an earlier conversion is for our Jobs. */
function isForTheChartsPods({ group, content }: Manifest): boolean {
  const labels = asMap(dig(content, 'metadata', 'labels'));
  return (
    group === 'rbac.authorization.k8s.io' &&
    labels['app.kubernetes.io/name'] !== 'webhook-certs' &&
    !Object.keys(labels).some((key) => /^rbac\.authorization\.k8s\.io\/aggregate-to-(admin|edit|view)$/.test(key))
  );
}

function rulesOf({ content }: Manifest): Value[] {
  return dig(content, 'roleRef', 'name') === 'cluster-admin' ? [EVERYTHING] : asList(content.rules);
}

const lists = (rule: Value, key: string, wanted: string[]): boolean =>
  asList(dig(rule, key)).some((each) => wanted.includes(asText(each)));

function grants(rule: Value, right: Permission): boolean {
  // Kubernetes cannot limit `create` by name, so such a rule does not grant it.
  const verbs = right.verbs.filter((verb) => verb !== 'create' || isEmpty(dig(rule, 'resourceNames')));
  const parts = Object.entries({ ...right, verbs });
  return parts.every(([key, wanted]) => wanted.length > 0 && lists(rule, key, [...wanted, '*']));
}

function rolesWithRule({ manifests }: Input, isMatch: (rule: Value) => boolean): Manifest[] {
  return manifests.filter((each) => isForTheChartsPods(each) && rulesOf(each).some(isMatch));
}

/** The roles that grant it, and the bindings to cluster-admin. */
export const rolesWith = (right: Permission, input: Input): Manifest[] =>
  rolesWithRule(input, (rule) => grants(rule, right));

/** Only those that name its API group, which shows that they are meant for it. */
export const rolesMeantFor = (right: Permission, input: Input): Manifest[] =>
  rolesWithRule(input, (rule) => grants(rule, right) && lists(rule, 'apiGroups', right.apiGroups));

/** Only those that name its resource too. */
export const rolesNaming = (right: Permission, input: Input): Manifest[] =>
  rolesWithRule(input, (rule) => grants(rule, right) && lists(rule, 'resources', right.resources));

export const mayWriteTargets = (kind: TargetKind, input: Input): boolean =>
  rolesWith(rightOnTargets([kind], ['patch', 'update']), input).length > 0;

export const rolesOnCertManager = (input: Input): Manifest[] =>
  rolesWithRule(input, (rule) => lists(rule, 'apiGroups', CERT_MANAGER_GROUPS));
