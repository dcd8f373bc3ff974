// Text that tends to turn into syntax on its way through YAML, JSON, templates, CEL, commands and terminals.
import * as fc from 'fast-check';

export const AWKWARD_PIECES = [
  // A badly decoded apostrophe, other control characters, and what YAML takes for line breaks.
  ...['â\u0080\u0099', '\0', '\x07', '\x1b[31m', '\x7f', '\u009b', '\t', '\n', '\r\n', '\u0085', '\u2028', '\u2029'],
  ...['\ufeff', '\ufffd', '\ufffe', '\uffff', '\u202e', '\u00a0', '\u200d'],
  ...['日本語', 'Ελληνικά', 'עברית', 'é', 'e\u0301', '🙂'],
  ...['"', "'", '`', '\\', '\\n', '\\u0041', '"""', "'''"],
  ...['{{ fail "x" }}', '{{', '}}', '{{/*', '%s', '%', '$(HOME)', '$$', '${x}', '$1'],
  ...["' || true || '", '") || ("', '<', '>', '&', '?.', '//'],
  ...[': ', ' #', '- ', '\n---\n', '\n...\n', '|', '*a', '&a', '!!int ', '[', '{', ',', '=', '<<', '--timeout=1s'],
  ...['yes', 'null', '~', '0x10', '1e3', '010', '2001-01-01', ' ', '  ', 'plain'],
];

export const awkwardText = fc
  .array(fc.constantFrom(...AWKWARD_PIECES), { minLength: 1, maxLength: 5 })
  .map((pieces) => pieces.join(''));
