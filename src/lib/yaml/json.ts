// JSON is nearly YAML. This covers the rest: values that follow each other with no separator, and a few escapes.

const QUOTE = '"';
const BLANK = /\s*/y;

/** The index after the object that opens at `start`, or -1. */
export function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === QUOTE) isInString = !isInString;
    else if (isInString) index += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return index + 1;
  }
  return -1;
}

export function skipBlank(text: string, from: number): number {
  BLANK.lastIndex = from;
  BLANK.test(text);
  return BLANK.lastIndex;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Cuts a text that is nothing but JSON objects, such as jq prints, after each. Undefined for any other text. */
export function splitJson(text: string): string[] | undefined {
  const objects: string[] = [];
  for (let start = 0; start < text.length;) {
    const opening = skipBlank(text, start);
    const closing = text[opening] === '{' ? endOfObject(text, opening) : -1;
    if (closing < 0 || !isJson(text.slice(opening, closing))) return undefined;
    const end = skipBlank(text, closing);
    objects.push(text.slice(start, end));
    start = end;
  }
  return objects.length > 0 ? objects : undefined;
}

const DIFFERENT_IN_YAML = /\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\[\\/]|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/gi;

/** The same JSON, spelled so that Go's YAML reader takes it for what a JSON reader would. */
export function jsonAsYaml(json: string): string {
  const respelled = json.replace(DIFFERENT_IN_YAML, (found) => {
    if (found === '\\\\') return found;
    if (found.startsWith('\\')) return (JSON.parse(`"${found}"`) as string).toWellFormed();
    return `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
  // Outside a flow collection, YAML allows no tab at the start of a line.
  return respelled.replace(/^\s+/, (blank) => blank.replaceAll('\t', ' '));
}
