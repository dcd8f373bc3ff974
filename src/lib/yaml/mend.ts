// Go's reader allows a few things that ours refuses: a comment with no space before it, a tab before or inside
// brackets, and too little indentation inside quotes or brackets. Spaces mend each, and change no meaning.
import { parseEvents, YAMLException, type Event } from 'js-yaml';

export const PARSER_OPTIONS = { maxDepth: 1000 };

const MOST_CHARACTERS_TO_RETRY = 100_000_000;

const REST_OF_SINGLE_QUOTES = /(?:[^']+|'')*/y;
const REST_OF_DOUBLE_QUOTES = /(?:[^"\\]+|\\[^])*/y;
/** A bracket, or what may hide one: quotes at the start of a value, and a comment. */
const BRACKET_TOKEN = /[[\]{}]|(?=["'])(?<=[[{,:?]\s*)(?:"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*')|(?<=\s)#.*/g;

const lineStartOf = (text: string, position: number): number => text.lastIndexOf('\n', position - 1) + 1;

function endOfMatch(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  pattern.test(text);
  return pattern.lastIndex;
}

function endOfBrackets(text: string, start: number): number {
  let depth = 1;
  BRACKET_TOKEN.lastIndex = start;
  for (const { 0: token, index } of text.matchAll(BRACKET_TOKEN)) {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (depth === 0 || token.includes('\n')) return index;
  }
  return start;
}

/** Where the quotes or brackets end that are open at the start of a line. The parser tells which they are. */
function endOfWhatIsOpen(text: string, lineStart: number): number {
  try {
    parseEvents(text.slice(0, lineStart) + ' '.repeat(PARSER_OPTIONS.maxDepth), PARSER_OPTIONS);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.endsWith('single quoted scalar')) return endOfMatch(REST_OF_SINGLE_QUOTES, text, lineStart);
    if (error.reason.endsWith('double quoted scalar')) return endOfMatch(REST_OF_DOUBLE_QUOTES, text, lineStart);
    if (error.reason.endsWith('flow collection')) return endOfBrackets(text, lineStart);
  }
  return lineStart;
}

/** All lines at once, since each try parses the document anew. */
function withIndentation(text: string, lineStart: number): string {
  const end = endOfWhatIsOpen(text, lineStart);
  const previousLine = text.slice(lineStartOf(text, lineStart - 1), lineStart);
  const spaces = ' '.repeat(previousLine.search(/[^ -]/) + 1 || 1);
  return (
    text.slice(0, lineStart) + spaces + text.slice(lineStart, end).replaceAll('\n', `\n${spaces}`) + text.slice(end)
  );
}

function mended(text: string, { reason, mark }: YAMLException): string | undefined {
  const position = mark?.position ?? 0;
  if (text[position] === '#' && /\S/.test(text[position - 1] ?? ''))
    return `${text.slice(0, position)} ${text.slice(position)}`;
  if (reason !== 'deficient indentation' || position >= text.length) return undefined;
  const lineStart = lineStartOf(text, position);
  const line = text.slice(lineStart, position);
  // Only the tabs between tokens, with at most an anchor, a tag and opening brackets after them.
  const withoutTabs = line.replace(/\t(?=[ \t]*(?:[&!][\w!-]+[ \t]+)*[[{ \t]*$)/g, ' ');
  if (withoutTabs !== line) return text.slice(0, lineStart) + withoutTabs + text.slice(position);
  return withIndentation(text, lineStart);
}

/** Throws the YAMLException of the original text. */
export function parseAsGoDoes(original: string): { text: string; events: Event[] } {
  let text = original;
  let firstError: YAMLException | undefined;
  for (let parsed = 0; ; parsed += text.length) {
    try {
      return { text, events: parseEvents(text, PARSER_OPTIONS) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      firstError ??= error;
      const next = parsed < MOST_CHARACTERS_TO_RETRY ? mended(text, error) : undefined;
      if (next === undefined) throw firstError;
      text = next;
    }
  }
}
