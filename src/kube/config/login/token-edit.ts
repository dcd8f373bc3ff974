// Puts a token into a kubeconfig's text. An edit counts only if kubectl would read the result as before, but for that token.
import { isDeepStrictEqual } from 'node:util';
import type { Collection, Member, Node } from '../../../lib/yaml/tree.ts';
import { firstDocument, meaningOf, withoutAliases } from '../kubeconfig-text.ts';

interface Document {
  users?: ({ name?: string; user?: { 'auth-provider'?: { config?: Record<string, unknown> } } } | null)[];
}

/** All that OAuth allows in a token. In double quotes, it reads the same in every version of YAML. */
const PRINTABLE = /^[ -~]*$/;
const NEEDS_NO_QUOTES = /^[a-z][\w.-]{8,}$/i;

function* membersUnder(node: Node | undefined): Generator<[Collection, Member]> {
  if (!node || node.kind === 'scalar') return;
  for (const member of node.members) {
    yield [node, member];
    yield* membersUnder(member.value);
  }
}

function replaced(text: string, key: Node, { value: old, end }: Member, value: string): string {
  const isPlain = old.kind === 'scalar' && old.isPlain && old.text.length > 0 && old.text !== 'null';
  const written = isPlain && NEEDS_NO_QUOTES.test(value) ? value : JSON.stringify(value);
  // A block scalar takes in the line break after it.
  const lineBreak = /\r?\n *$/.exec(text.slice(key.end, end))?.[0] ?? '';
  return `${text.slice(0, key.end)}: ${written}${lineBreak}${text.slice(end)}`;
}

function insertedBefore(text: string, { isFlow }: Collection, { start }: Member, field: string, value: string): string {
  const indent = /\r?\n *$/.exec(text.slice(0, start))?.[0] ?? '\n';
  const member = isFlow ? `"${field}": ${JSON.stringify(value)}, ` : `${field}: ${JSON.stringify(value)}${indent}`;
  return text.slice(0, start) + member + text.slice(start);
}

/** Each place that may be the right one: where the field is, and beside each refresh token. */
function* edits(whole: string, field: string, value: string): Generator<string> {
  const { tree, rest } = firstDocument(whole);
  for (const [mapping, member] of membersUnder(tree.root)) {
    const { key } = member;
    if (key?.kind !== 'scalar') continue;
    if (key.text === field) yield replaced(tree.text, key, member, value) + rest;
    const isLacking = !mapping.members.some((each) => each.key?.kind === 'scalar' && each.key.text === field);
    if (key.text === 'refresh-token' && isLacking)
      yield insertedBefore(tree.text, mapping, member, field, value) + rest;
  }
}

/** With a copy in place of each alias, so that a change in one place shows in no other. */
const copyOf = (text: string): Document => JSON.parse(JSON.stringify(meaningOf(text))) as Document;

function means(text: string, wanted: Document): boolean {
  try {
    return isDeepStrictEqual(copyOf(text), wanted);
  } catch {
    return false;
  }
}

export function withToken(text: string, user: string, field: string, value: string): string {
  const wanted = copyOf(text);
  const config = wanted.users?.find((each) => each?.name === user)?.user?.['auth-provider']?.config;
  if (!config || !PRINTABLE.test(value)) throw new Error('The user is gone, or the token is none.');
  config[field] = value;
  // Where users share their settings through an alias, each needs a copy of its own first.
  for (const layout of [text, withoutAliases(text)])
    for (const edited of edits(layout, field, value)) if (means(edited, wanted)) return edited;
  throw new Error('No edit is certain to keep what the file means.');
}
