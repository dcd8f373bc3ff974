import { unique } from '../lib/lists.ts';
import { asList, asText, dig, type ValueMap } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { UnnamedTarget } from './cert-manager/embedded.ts';
import type { Leaf } from './cert-manager/issuers.ts';

/** What takes the place of one Certificate. */
export interface Replacement {
  leaf: Leaf;
  calls: InjectedCall[];
  unnamed: UnnamedTarget[];
  /** Of a release that would keep only this certificate. */
  values: ValueMap;
  /** What `--set CERTIFICATE:…` gives, apart from all other values. */
  setByName: ValueMap;
  usesHooks: boolean;
}

/** Those that one release keeps. The first gives it its name and its CA Secret. */
export type Group = [Replacement, ...Replacement[]];

/** One release of our chart. */
export interface ChartRelease {
  members: Group;
  values: ValueMap;
  usesHooks: boolean;
}

export const issuerTypeIn = (values: ValueMap): string => asText(dig(values, 'issuer', 'type')) || 'own';

/** The user fills its Secret. */
export const isProvided = (values: ValueMap): boolean => ['provided', 'static'].includes(issuerTypeIn(values));

export function servicesIn(values: ValueMap): string[] {
  const names = [dig(values, 'service', 'name'), ...asList(dig(values, 'service', 'additionalNames'))];
  return unique(names.map(asText).filter(Boolean));
}
