// Other people's text, such as an annotation or a certificate's subject, must not forge lines or steer a terminal.
import { withoutKeys } from './without-keys.ts';

/** Control characters, those that reverse the direction of text, and line separators. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const hex = (character: string, digits: number): string => character.charCodeAt(0).toString(16).padStart(digits, '0');

export function oneLine(text: string): string {
  return withoutKeys(text).replace(UNSAFE, (each) => (each > '\xff' ? `\\u${hex(each, 4)}` : `\\x${hex(each, 2)}`));
}

/** For JSON, which means the same afterwards. */
export function withEscapes(document: string): string {
  return document.replace(UNSAFE, (each) => (each === '\n' ? each : `\\u${hex(each, 4)}`));
}
