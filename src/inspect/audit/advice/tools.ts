// Command lines that go to the cluster which was audited.
import { KINDS } from '../../../cluster/targets/kinds.ts';
import { PROGRAM } from '../../../lib/program-name.ts';
import { commandLine } from '../../../lib/shell.ts';
import { withEscapes } from '../../../lib/terminal-safe.ts';
import type { TargetEntry } from '../../../plan/model/entry.ts';
import type { TargetRef } from '../../../settings/settings.ts';

/** As the command line chose it. */
export interface ChosenCluster {
  kubeconfig?: string;
  context?: string;
}

/** Each quotes its words. */
export type Tools = Record<'kubectl' | 'cmctl' | 'ours', (...words: string[]) => string>;

export interface PatchOperation {
  op: 'add' | 'test';
  path: string;
  value: unknown;
}

export function toolsFor({ kubeconfig, context }: ChosenCluster): Tools {
  const flags = Object.entries({ kubeconfig, context }).flatMap(([flag, value]) =>
    value ? [`--${flag}=${value}`] : [],
  );
  return {
    kubectl: (...words) => commandLine(['kubectl', ...flags, ...words]),
    cmctl: (...words) => commandLine(['cmctl', ...words, ...flags]),
    ours: (...words) => `${PROGRAM} ${commandLine([...words, ...flags])}`,
  };
}

/** With its kind in front, no name can pass for a flag. */
export const objectOf = ({ kind, name }: TargetRef): string => `${KINDS[kind].kind.toLowerCase()}/${name}`;

export const json = (value: unknown): string => withEscapes(JSON.stringify(value));

/** The JSON pointer to a webhook, around its clientConfig. */
export const webhookPointer = ({ pointer }: TargetEntry): string => pointer.replace(/\/clientConfig$/, '');

/** A webhook is patched by its place in a list, which may have changed since the audit. */
export function stillInPlace(entry: TargetEntry): PatchOperation[] {
  return entry.scope ? [{ op: 'test', path: `${webhookPointer(entry)}/name`, value: entry.name }] : [];
}

export function patchEntry({ kubectl }: Tools, entry: TargetEntry, operations: PatchOperation[]): string {
  return kubectl('patch', objectOf(entry.target), '--type=json', '-p', json([...stillInPlace(entry), ...operations]));
}
