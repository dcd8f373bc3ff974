// A stream of manifests as documents. They stay bytes, so that one which is not edited goes out as it came in.
import { decodeText } from '../decode-text.ts';
import { InputError } from '../errors.ts';
import { jsonAsYaml, splitJson } from './json.ts';
import { splitList } from './list.ts';

export interface Document {
  /** The `---` line above it, or nothing. */
  separator: Buffer;
  body: Buffer;
  /** The line of the input at which `body` starts. */
  line: number;
}

/** In bytes. Parsing a document takes some 30 times its size, so a larger List is taken apart first. */
const LARGE_LIST = 4 * 2 ** 20;

/** With what may stand before one: the byte order mark of a file that was appended, or a directive. */
const SEPARATORS = /(?<=^|\n)(?:\xef\xbb\xbf|%YAML [^\n]*\n)?---(?:[ \t\r]*(?:#[^\n]*)?(?:\n|$)|[ \t]+)/g;

/** Helm 4.2.1 prints this before the manifests of an OCI chart, with a paragraph more if the tag has an underscore. */
const PULL_NOTICES =
  /(?<=^|\n)(?:Pulled: \S+\r?\nDigest: \w+:\w+(?:\r?\n|$)(?:\S+ contains an underscore\.\s+OCI (?:.*\r?\n){4})?)+(?=---|$)/g;

const NOTHING = Buffer.alloc(0);
const NEWLINE = Buffer.from('\n');
const SEPARATOR = Buffer.from('---\n');

export function toUtf8(bytes: Buffer, source: string): Buffer {
  const text = decodeText(bytes);
  if (text.includes('\0')) throw new InputError(`${source} is not text: give UTF-8, or UTF-16 with a byte order mark.`);
  // Lines that end in a carriage return alone would hide the separators.
  return Buffer.from(text.includes('\n') ? text : text.replaceAll('\r', '\n'));
}

export function withoutPullNotices(utf8: Buffer): Buffer {
  return utf8.includes('Pulled: ') ? Buffer.from(utf8.toString('latin1').replace(PULL_NOTICES, ''), 'latin1') : utf8;
}

export function countLines(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

function withJsonSplit(document: Document, bodyAsLatin1: string): Document[] {
  const objects = /^\s*\{/.test(bodyAsLatin1) ? splitJson(document.body.toString()) : undefined;
  if (!objects) return [document];
  let line = document.line;
  return objects.map((json, index) => {
    const part = { separator: index === 0 ? document.separator : NOTHING, body: Buffer.from(jsonAsYaml(json)), line };
    line += countLines(json);
    return part;
  });
}

/** kubectl treats the items of a List as it does documents. */
function itemsOf(document: Document, bodyAsLatin1: string): Document[] | undefined {
  let [line, position] = [document.line, 0];
  return splitList(bodyAsLatin1)?.flatMap(({ start, text }) => {
    line += countLines(bodyAsLatin1.slice(position, start));
    position = start;
    return withJsonSplit({ separator: NOTHING, body: Buffer.from(text, 'latin1'), line }, text);
  });
}

/** Like kubectl, it cuts at every line that starts with `---`: no scalar can hold such a line. */
export function splitDocuments(utf8: Buffer): Document[] {
  // One character for each byte, so that an index in the text is an index in the bytes.
  const text = utf8.toString('latin1');
  const separators = [...text.matchAll(SEPARATORS)];
  const cuts = [{ index: 0, 0: '' }, ...separators];
  let line = 1;
  return cuts.flatMap(({ index, 0: separator }, position) => {
    const [start, end] = [index + separator.length, cuts[position + 1]?.index ?? text.length];
    const bytes = withoutPullNotices(utf8.subarray(start, end));
    const firstLine = line + countLines(separator);
    line = firstLine + countLines(text.slice(start, end));
    if (separator === '' && bytes.length === 0) return [];
    const isUsual = separator.startsWith('---') && separator.endsWith('\n');
    const document = { separator: isUsual ? utf8.subarray(index, start) : NOTHING, body: bytes, line: firstLine };
    const body = bytes.toString('latin1');
    return (body.length > LARGE_LIST && itemsOf(document, body)) || withJsonSplit(document, body);
  });
}

/** It always starts with `---`, since kubectl reads a stream that starts with `{` as JSON throughout. */
export function joinDocuments(documents: Document[]): Buffer {
  return Buffer.concat(
    documents.flatMap(({ separator, body }) => [
      separator.length > 0 ? separator : SEPARATOR,
      body,
      body.length === 0 || body.at(-1) === NEWLINE[0] ? NOTHING : NEWLINE,
    ]),
  );
}
