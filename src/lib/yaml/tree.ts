// One YAML document as a tree that knows where each of its nodes is in the text.
import { COLLECTION_STYLE, EVENT_ID, getScalarValue, SCALAR_STYLE, YAMLException } from 'js-yaml';
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from 'js-yaml';
import { parseAsGoDoes } from './mend.ts';

interface Range {
  start: number;
  end: number;
}

export interface Scalar extends Range {
  kind: 'scalar';
  text: string;
  /** Unquoted, so that its spelling decides its type. */
  isPlain: boolean;
  tag: string;
}

export interface Collection extends Range {
  kind: 'mapping' | 'sequence';
  isFlow: boolean;
  members: Member[];
}

/** An item, or a key with its value. */
export interface Member extends Range {
  key?: Node;
  value: Node;
}

/** An alias is a copy of its anchor's node, with a range of its own. */
export type Node = Scalar | Collection;

export interface Tree {
  /** What the ranges refer to. It differs from the input only by spaces that mean nothing. */
  text: string;
  root: Node | undefined;
  hasAliases: boolean;
}

/** More than the largest object that etcd stores could have. It stops aliases that multiply without end. */
const LARGEST_EXPANSION = 1_000_000;

/** How many nodes there are once every alias and merge is written out. A long text counts as several. */
function expandedSize(node: Node | undefined, cache: Map<Member[], number>): number {
  if (!node) return 0;
  if (node.kind === 'scalar') return 1 + node.text.length / 64;
  const size =
    cache.get(node.members) ??
    node.members.reduce((sum, { key, value }) => sum + expandedSize(key, cache) + expandedSize(value, cache), 1);
  cache.set(node.members, size);
  return size;
}

// The parser tells where scalars are, but not where the punctuation between them is.
const UP_TO_BRACKET = /(?:[\s,?]|#[^\n]*\n)*[\]}]/y;
const UP_TO_DASH = /(?:\s|#[^\n]*\n)*-/y;
const UP_TO_COLON = /(?:\s|#[^\n]*\n)*:/y;

class TreeBuilder {
  readonly #text: string;
  readonly #events: Event[];
  readonly #anchors = new Map<string, Node>();
  readonly #hasAliases: boolean;
  #index = 1;
  /** The end of the last thing that was read. */
  #position = 0;

  constructor(text: string, events: Event[]) {
    this.#text = text;
    this.#events = events;
    this.#hasAliases = events.some(({ type }) => type === EVENT_ID.ALIAS);
  }

  build(): Tree {
    const root = this.#isAtEnd() ? undefined : this.#node();
    // Past the end of the first document. Kubernetes would ignore a second one without a word.
    const rest = this.#events.slice(this.#index);
    if (rest.some(({ type }) => type === EVENT_ID.MAPPING || type === EVENT_ID.SEQUENCE))
      YAMLException.throwAt(this.#text, this.#position, 'the next document needs a line "---" of its own above it');
    if (this.#hasAliases && expandedSize(root, new Map()) > LARGEST_EXPANSION)
      YAMLException.throwAt(this.#text, 0, 'the aliases of this document expand to more than a million values');
    return { text: this.#text, root, hasAliases: this.#hasAliases };
  }

  #isAtEnd(): boolean {
    return (this.#events[this.#index]?.type ?? EVENT_ID.POP) === EVENT_ID.POP;
  }

  #skip(pattern: RegExp): void {
    pattern.lastIndex = this.#position;
    if (pattern.test(this.#text)) this.#position = pattern.lastIndex;
  }

  #node(): Node {
    const event = this.#events[this.#index++] as ScalarEvent | MappingEvent | SequenceEvent | AliasEvent;
    const anchor = event.anchorStart < 0 ? undefined : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const node = this.#anchors.get(anchor ?? '');
      if (!node) return YAMLException.throwAt(this.#text, event.anchorStart, 'this alias has no anchor before it');
      this.#position = event.anchorEnd;
      return { ...node, start: event.anchorStart - 1, end: event.anchorEnd };
    }
    this.#position = Math.max(this.#position, event.anchorEnd, event.tagEnd);
    const node = event.type === EVENT_ID.SCALAR ? this.#scalar(event) : this.#collection(event);
    if (event.anchorStart > 0) node.start = Math.min(node.start, event.anchorStart - 1);
    if (event.tagStart >= 0) node.start = Math.min(node.start, event.tagStart);
    if (anchor !== undefined) this.#anchors.set(anchor, node);
    return node;
  }

  #scalar(event: ScalarEvent): Scalar {
    const { style, valueStart, valueEnd, tagStart, tagEnd } = event;
    const quotes = style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
    const start = valueStart < 0 ? this.#position : valueStart - quotes;
    this.#position = Math.max(this.#position, valueEnd + quotes);
    return {
      kind: 'scalar',
      start,
      end: this.#position,
      text: getScalarValue(this.#text, event),
      isPlain: style === SCALAR_STYLE.PLAIN,
      tag: tagStart < 0 ? '' : this.#text.slice(tagStart, tagEnd),
    };
  }

  #collection({ type, style, start }: MappingEvent | SequenceEvent): Collection {
    const kind = type === EVENT_ID.MAPPING ? 'mapping' : 'sequence';
    const isFlow = style === COLLECTION_STYLE.FLOW;
    // The pair in `[key: value]` is a mapping without brackets.
    const hasBrackets = isFlow && this.#text[start] === (kind === 'mapping' ? '{' : '[');
    this.#position = hasBrackets ? start + 1 : start;
    const members: Member[] = [];
    while (!this.#isAtEnd()) {
      members.push(kind === 'mapping' ? this.#pair() : this.#item(isFlow));
    }
    this.#index++;
    if (hasBrackets) this.#skip(UP_TO_BRACKET);
    return { kind, start, end: this.#position, isFlow, members };
  }

  #pair(): Member {
    const key = this.#node();
    this.#skip(UP_TO_COLON);
    const value = this.#node();
    return { start: key.start, end: value.end, key, value };
  }

  #item(isFlow: boolean): Member {
    if (!isFlow) this.#skip(UP_TO_DASH);
    const dash = this.#position - 1;
    const value = this.#node();
    return { start: isFlow ? value.start : dash, end: value.end, value };
  }
}

/** Throws a YAMLException. */
export function parseTree(source: string): Tree {
  const { text, events } = parseAsGoDoes(source);
  return new TreeBuilder(text, events).build();
}
