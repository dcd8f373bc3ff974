// What a tree means to Kubernetes, whose reader (sigs.k8s.io/yaml) follows YAML 1.1 in its own way.
import type { Member, Node, Scalar, Tree } from './tree.ts';

export type Value = null | boolean | number | string | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value | undefined;
}

export const isMap = (value: Value | undefined): value is ValueMap =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The value at a path of keys, if there is one. */
export function dig(value: Value | undefined, ...keys: string[]): Value | undefined {
  return keys.reduce((inner, key) => (isMap(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export const asMap = (value: Value | undefined): ValueMap => (isMap(value) ? value : {});
export const asList = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : []);
export const asText = (value: Value | undefined): string => (typeof value === 'string' ? value : '');

export function isEmpty(value: Value | undefined): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value;
}

const spellings = (value: Value, words: string): [string, Value][] => words.split(' ').map((word) => [word, value]);
const WORDS = new Map([
  ...spellings(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spellings(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spellings(null, ' ~ null Null NULL'),
]);

function toNumber(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  const [, sign, digits = ''] = /^([-+]?)(.*)$/s.exec(text.replaceAll('_', '')) ?? [];
  if (!/^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits)) return undefined;
  const size = /^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits);
  if (!Number.isFinite(size)) return undefined;
  return sign === '-' ? -size : size;
}

function scalarValue({ text, isPlain, tag }: Scalar): Value {
  if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
  const isTyped = tag === '' ? isPlain : /^!!(int|float|bool|null)$/.test(tag);
  if (!isTyped) return text;
  const word = WORDS.get(text);
  return word === undefined ? (toNumber(text) ?? text) : word;
}

export function keyOf(key: Node | undefined): string {
  const value = key?.kind === 'scalar' ? scalarValue(key) : '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The mappings that this member merges into its own, weakest first; undefined for an ordinary member. */
export function mergedBy(key: Node | undefined, value: Node): Node[] | undefined {
  if (key?.kind !== 'scalar' || key.text !== '<<' || !(key.isPlain || key.tag === '!!merge')) return undefined;
  return value.kind === 'sequence' ? value.members.map((member) => member.value).reverse() : [value];
}

/** Whatever comes later wins, be it a repeated key or a merge. */
function mappingValue(members: Member[], valueOf: (node: Node) => Value): ValueMap {
  const pairs: [string, Value | undefined][] = [];
  for (const { key, value } of members) {
    const merged = mergedBy(key, value);
    if (!merged) pairs.push([keyOf(key), valueOf(value)]);
    for (const other of merged ?? []) for (const pair of Object.entries(asMap(valueOf(other)))) pairs.push(pair);
  }
  return Object.fromEntries(pairs);
}

/** Aliases share their anchor's value, so none is built twice. */
export function toValue({ root, hasAliases }: Tree): Value {
  const cache = hasAliases ? new Map<Member[], Value>() : undefined;
  const valueOf = (node: Node): Value => {
    if (node.kind === 'scalar') return scalarValue(node);
    const { kind, members } = node;
    const value =
      cache?.get(members) ??
      (kind === 'sequence' ? members.map((member) => valueOf(member.value)) : mappingValue(members, valueOf));
    cache?.set(members, value);
    return value;
  };
  return root ? valueOf(root) : null;
}
