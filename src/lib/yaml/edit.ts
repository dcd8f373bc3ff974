// Cuts keys and items out of a document's text. The rest keeps its spelling, and so its meaning.
import { COLLECTION_STYLE, eventsToAst, FAILSAFE_SCHEMA, parseEvents, present, SCALAR_STYLE } from 'js-yaml';
import type { Node as AstNode } from 'js-yaml';
import { PARSER_OPTIONS } from './mend.ts';
import { parseTree, type Collection, type Member, type Node, type Tree } from './tree.ts';
import { keyOf, mergedBy } from './value.ts';

export type Path = readonly (string | number)[];

interface Cut {
  start: number;
  end: number;
  replacement: string;
}

/** Otherwise a cut would also change the places that share an anchor. Scalars keep their spelling. */
function withoutAliases({ text }: Tree): string {
  const anchors = new Map<string, AstNode>();
  const expand = (node: AstNode): AstNode => {
    if (node.kind === 'alias') return anchors.get(node.anchor) ?? node;
    const { anchor } = node;
    delete node.anchor;
    if (node.kind !== 'scalar') node.style = COLLECTION_STYLE.BLOCK;
    // It would be written as an empty string.
    else if (node.value === '' && node.style === SCALAR_STYLE.PLAIN && !node.tagged) node.value = 'null';
    if (node.kind === 'sequence') node.items = node.items.map(expand);
    if (node.kind === 'mapping')
      node.items = node.items.map(({ key, value }) => ({ key: expand(key), value: expand(value) }));
    if (anchor !== undefined) anchors.set(anchor, node);
    return node;
  };
  const [document] = eventsToAst(parseEvents(text, PARSER_OPTIONS), { source: text, schema: FAILSAFE_SCHEMA });
  const contents = document?.contents ? expand(document.contents) : null;
  const comments = /^(?:\s*#.*\n)*/.exec(text)?.[0] ?? '';
  return comments + present([{ contents, directives: [] }], { schema: FAILSAFE_SCHEMA, lineWidth: -1 });
}

/** Also those that a repeated key or a merge hides, since they would come to light. */
function membersAt(node: Node, [step, ...rest]: Path): [Collection, Member][] {
  if (node.kind === 'scalar') return [];
  const found = (member: Member): [Collection, Member][] =>
    rest.length === 0 ? [[node, member]] : membersAt(member.value, rest);
  if (typeof step === 'number') return node.members.slice(step, step + 1).flatMap(found);
  return node.members.flatMap(
    (member) =>
      mergedBy(member.key, member.value)?.flatMap((merged) => membersAt(merged, [step ?? '', ...rest])) ??
      (keyOf(member.key) === step ? found(member) : []),
  );
}

const lineStart = (text: string, position: number): number => text.lastIndexOf('\n', position - 1) + 1;
/** After the line break. A block scalar ends there already. */
const lineEnd = (text: string, position: number): number => text.indexOf('\n', position - 1) + 1 || text.length;

/** Where a member begins: at the `?` of an explicit key, if it has one. */
function startOf(text: string, { start }: Member): number {
  let before = start - 1;
  while (text[before] === ' ') before--;
  return text[before] === '?' ? before : start;
}

function blockCut(text: string, member: Member, next: Member | undefined): Cut {
  const start = startOf(text, member);
  const line = lineStart(text, start);
  // After "- ", the next member moves up into this one's place.
  if (next && text.slice(line, start).trim() !== '') return { start, end: startOf(text, next), replacement: '' };
  return { start: line, end: lineEnd(text, member.end), replacement: '' };
}

function cutsIn(text: string, collection: Collection, removed: Set<Member>): Cut[] {
  const { members, isFlow, kind, end } = collection;
  const lastKept = members.findLast((member) => !removed.has(member));
  const empty = kind === 'mapping' ? '{}' : '[]';
  if (!lastKept && isFlow) return [{ start: collection.start, end, replacement: empty }];
  // The space is for a sequence that was not indented under its key.
  if (!lastKept) return [{ start: collection.start, end: lineEnd(text, end), replacement: ` ${empty}\n` }];

  const cuts: Cut[] = [];
  let next: Member | undefined;
  for (const member of members.toReversed()) {
    if (!removed.has(member)) next = member;
    else if (!isFlow) cuts.push(blockCut(text, member, next));
    else if (next) cuts.push({ start: startOf(text, member), end: startOf(text, next), replacement: '' });
    // Go would read `key:}` as the key "key:".
    else cuts.push({ start: lastKept.end, end: end - 1, replacement: text[lastKept.end - 1] === ':' ? ' ' : '' });
  }
  return cuts;
}

/** A block scalar would take the comment lines that come to stand after it for its own text. */
function withFollowingComments(text: string, cut: Cut): Cut {
  if (cut.replacement !== '' || text[cut.end - 1] !== '\n') return cut;
  const comments = /(?:[ \t]*(?:#.*)?\r?\n)*/y;
  comments.lastIndex = cut.end;
  comments.test(text);
  return { ...cut, end: comments.lastIndex };
}

export function removeFrom(parsed: Tree, paths: Path[]): string {
  const { text, root } = parsed.hasAliases ? parseTree(withoutAliases(parsed)) : parsed;
  const removed = new Map<Collection, Set<Member>>();
  for (const [collection, member] of paths.flatMap((path) => (root ? membersAt(root, path) : [])))
    removed.set(collection, (removed.get(collection) ?? new Set<Member>()).add(member));
  const cuts = [...removed].flatMap(([collection, members]) => cutsIn(text, collection, members));

  let [result, position] = ['', 0];
  for (const cut of cuts.sort((a, b) => a.start - b.start)) {
    const { start, end, replacement } = withFollowingComments(text, cut);
    if (start >= position) result += text.slice(position, start) + replacement;
    position = Math.max(position, end);
  }
  return result + text.slice(position);
}
