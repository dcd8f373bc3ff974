// The manifests and files that a person hands to a command.
import type { Readable } from 'node:stream';
import { codeOf, InputError, messageOf } from '../lib/errors.ts';

const MOST_MEBIBYTES = 64;

export async function readAll(stream: Readable, source: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MOST_MEBIBYTES * 2 ** 20) break;
      chunks.push(chunk);
    }
  } catch (error) {
    if (codeOf(error) === 'ABORT_ERR') throw error;
    throw new InputError(`${source} cannot be read: ${messageOf(error)}.`);
  }
  if (size <= MOST_MEBIBYTES * 2 ** 20) return Buffer.concat(chunks);
  throw new InputError(`${source} is over the limit of ${MOST_MEBIBYTES} MiB. Give one chart at a time.`);
}
