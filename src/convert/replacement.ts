import type { ValueMap } from '../lib/yaml/value.ts';
import type { InjectedCall } from './cert-manager/calls.ts';
import type { UnnamedTarget } from './cert-manager/embedded.ts';
import type { Leaf } from './cert-manager/issuers.ts';

/** The release of our chart that takes the place of one Certificate. */
export interface Replacement {
  leaf: Leaf;
  name: string;
  calls: InjectedCall[];
  unnamed: UnnamedTarget[];
  values: ValueMap;
  usesHooks: boolean;
}
