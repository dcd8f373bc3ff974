// A kubeconfig's text, and what it means to kubectl.
import { YAMLException } from 'js-yaml';
import { removeFrom } from '../../lib/yaml/edit.ts';
import { parseTree, type Tree } from '../../lib/yaml/tree.ts';
import { toValue } from '../../lib/yaml/value.ts';

export type { Collection, Member, Node, Tree } from '../../lib/yaml/tree.ts';

/** From the first line that holds a value, up to the next separator. */
const FIRST_DOCUMENT = /^(?!---\s*(?:#|$)|%)[ \t]*[^\s#].*?(?=^---(?:\s|$))/ms;

/** kubectl reads the first document, and ignores the `rest`. */
export function firstDocument(text: string): { tree: Tree; rest: string } {
  const match = FIRST_DOCUMENT.exec(text);
  const end = match ? match.index + match[0].length : text.length;
  try {
    return { tree: parseTree(text.slice(0, end)), rest: text.slice(end) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The library's message goes on to quote the lines around it, which may hold a credential.
    throw new Error(`line ${(error.mark?.line ?? 0) + 1} is not valid YAML: ${error.reason}`, { cause: error });
  }
}

export function meaningOf(text: string): unknown {
  return toValue(firstDocument(text).tree) ?? {};
}

/** Each alias gives way to a copy of what it stands for. */
export function withoutAliases(text: string): string {
  const { tree, rest } = firstDocument(text);
  return removeFrom(tree, []) + rest;
}
