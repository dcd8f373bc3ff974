// Finds the items of a `kind: List` without parsing them. A List that is written in any unusual way is not split.
import { endOfObject, skipBlank } from './json.ts';

interface Item {
  start: number;
  /** A document by itself. */
  text: string;
}

function isEmptyJsonList(json: string): boolean {
  try {
    const { kind, items } = JSON.parse(json) as { kind?: unknown; items?: unknown };
    return kind === 'List' && Array.isArray(items) && items.length === 0;
  } catch {
    return false;
  }
}

function jsonItems(text: string): Item[] | undefined {
  const opening = /"items"\s*:\s*\[\s*/.exec(text);
  if (!opening) return undefined;
  const first = opening.index + opening[0].length;
  const items: Item[] = [];
  let position = first;
  while (text[position] === '{') {
    const end = endOfObject(text, position);
    if (end < 0) return undefined;
    items.push({ start: position, text: text.slice(position, end) });
    position = skipBlank(text, end);
    if (text[position] === ',') position = skipBlank(text, position + 1);
  }
  return isEmptyJsonList(text.slice(0, first) + text.slice(position)) ? items : undefined;
}

function blockItems(text: string): Item[] | undefined {
  const opening = /^items:[ \r]*\n(?=( *)- )/m.exec(text);
  // An alias may reach from one item into another.
  if (!opening || !/^kind: *["']?List["']?\s*$/m.test(text) || /[-:,[] +&\w/.test(text)) return undefined;
  const first = opening.index + opening[0].length;
  const [block = ''] = text.slice(first).split(/(?<=\n)(?=[a-z.])/, 1);
  let start = first;
  return block.split(new RegExp(`(?<=\\n)(?=${opening[1] ?? ''}-\\s)`)).map((item) => {
    start += item.length;
    return { start: start - item.length, text: item.replace('-', ' ') };
  });
}

export function splitList(text: string): Item[] | undefined {
  return /^\s*\{/.test(text) ? jsonItems(text) : blockItems(text);
}
