import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** As kubectl reads a file: UTF-8, or UTF-16 with a byte order mark, which is what Windows PowerShell writes. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}
