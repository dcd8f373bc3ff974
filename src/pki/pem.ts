import { decodeText } from '../lib/decode-text.ts';

/** Says what is wrong with a PEM text, in words that follow "key tls.crt …". It never quotes the text. */
export class PemError extends Error {}

export interface PemBlock {
  label: string;
  body: string;
}

/** Room for every public root CA, and a quarter of what a Secret can hold. */
export const MAX_PEM_BYTES = 256 * 1024;

const MARKER = /-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----/g;

function explainNoBlocks(bytes: Buffer, text: string): string {
  const trimmed = text.trim();
  if (trimmed === '') return 'is empty: put the PEM text there';
  if (Buffer.from(trimmed, 'base64').includes('-----BEGIN ')) {
    return 'is base64-encoded twice: encode it once under "data", or not at all under "stringData"';
  }
  if (bytes[0] === 0x30 && (bytes[1] ?? 0) >= 0x77 && text.includes('\u0002')) {
    return 'is binary (DER or PKCS#12), not PEM: convert it with openssl';
  }
  if (/^[^\n]{0,255}\.(pem|crt|cer|key)$|^(~|\.{0,2}|[A-Z]:)[/\\][^\n]{1,255}$/i.test(trimmed)) {
    return 'holds a file path, not the file: use --from-file instead of --from-literal';
  }
  return 'holds no PEM block: it must have a "-----BEGIN" line and an "-----END" line';
}

function scan(text: string): { blocks: PemBlock[]; cutOff: boolean } {
  const blocks: PemBlock[] = [];
  let open: { label: string; start: number } | undefined;
  let markers = 0;
  for (const { 0: whole, 1: side, 2: label = '', index } of text.matchAll(MARKER)) {
    markers += 1;
    if (side === 'END' && open?.label === label) blocks.push({ label, body: text.slice(open.start, index) });
    open = side === 'BEGIN' ? { label, start: index + whole.length } : undefined;
  }
  const begun = text.split('-----BEGIN').length - 1;
  const endsInMarker = /(^|\s)-{2,5}(B|BE|BEG|BEGI)?$/.test(text.slice(-12));
  return { blocks, cutOff: markers !== 2 * blocks.length || begun !== blocks.length || endsInMarker };
}

/** Every block of a text, whatever its line ends, indentation and the words between blocks. */
export function readBlocks(bytes: Buffer): PemBlock[] {
  if (bytes.length > MAX_PEM_BYTES) {
    throw new PemError(
      `is ${bytes.length} bytes, over the limit of ${MAX_PEM_BYTES}: keep only the chain that is needed`,
    );
  }
  const text = decodeText(bytes);
  const { blocks, cutOff } = scan(text);
  if (cutOff) throw new PemError('has a cut-off PEM block: copy it again, from its BEGIN line to its END line');
  if (blocks.length === 0) throw new PemError(explainNoBlocks(bytes, text));
  return blocks;
}

/** The whole blocks of a text that we only look at, such as a serving Secret's ca.crt. */
export function wholeBlocks(bytes: Buffer): PemBlock[] {
  return scan(decodeText(bytes)).blocks;
}

const STRICT_BLOCK =
  /(?<![^\n])-----BEGIN CERTIFICATE-----[ \t]*\r?\n([A-Za-z0-9+/= \t\r\n]*)\n-----END CERTIFICATE-----[ \t]*(?=\r?\n|$)/g;

/**
 * The contents of the CERTIFICATE blocks as Go finds them: both markers on lines of their own and not indented,
 * no headers, and padded base64.
 */
export function bundleBlocks(bytes: Buffer): Buffer[] {
  return [...bytes.toString('latin1').matchAll(STRICT_BLOCK)]
    .map(([, body = '']) => body.replace(/\s/g, ''))
    .filter((base64) => base64.length % 4 === 0 && /^[^=]+={0,2}$/.test(base64))
    .map((base64) => Buffer.from(base64, 'base64'));
}

export function decodeBlock({ body }: PemBlock): Buffer {
  // Line ends arrive as the two characters "\n" from JSON and from environment files.
  const base64 = body.replace(/\\[nr]|\s/g, '');
  if (!/^[A-Za-z0-9+/]+={0,2}$/.test(base64)) {
    throw new PemError('has a PEM block with characters that are not base64: copy it again as plain text');
  }
  return Buffer.from(base64, 'base64');
}
