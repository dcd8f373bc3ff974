import { createReadStream } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import { convertManifests } from '../../convert/convert.ts';
import { codeOf, InputError, messageOf } from '../../errors.ts';
import { dnsLabel } from '../../settings/reader.ts';
import { EXIT, type Command } from '../command.ts';

const MOST_MEBIBYTES = 64;

async function readAll(stream: Readable, source: string): Promise<Buffer> {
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
  throw new InputError(`${source} is over the limit of ${MOST_MEBIBYTES} MiB. Convert one chart at a time.`);
}

/** Fails, and does not crash, when the reader has gone. */
function write(output: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.on('error', reject).write(output, (error) => (error ? reject(error) : resolve()));
  });
}

export const convert: Command = {
  name: 'convert',
  summary: "Replace cert-manager's objects in the manifests on stdin with those of webhook-certs",
  flags: {
    namespace: {
      describe: 'Namespace of the objects that name none; derived from them by default',
      short: 'n',
      type: 'string',
    },
    set: { describe: 'KEY=VALUE for the webhook-certs chart, as in Helm (repeats)', type: 'string', repeats: true },
    values: { describe: 'A file of values for the webhook-certs chart (repeats)', type: 'string', repeats: true },
    ignore: {
      describe: 'A field of the Certificates or Issuers to do without, such as spec.uris (repeats)',
      type: 'string',
      repeats: true,
    },
    'print-values': { describe: 'Print the values, and no manifests', type: 'boolean', default: false },
  },
  async run({ flags, log, stop }) {
    const namespace = flags.optional('namespace', dnsLabel);
    const settings = flags.all('set', { test: (value) => /^[^=]+=/.test(value), expected: 'KEY=VALUE' });
    const ignoredFields = flags.all('ignore', {
      test: (value) => /^spec(\.[^.]+)+$/.test(value),
      expected: 'a field such as spec.privateKey.rotationPolicy',
    });
    const files = [];
    for (const path of flags.all('values'))
      files.push({ path, content: await readAll(createReadStream(path), `--values ${path}`) });
    if (process.stdin.isTTY)
      throw new InputError('convert reads manifests on stdin, as in: webhook-certs convert < install.yaml');
    const input = await readAll(addAbortSignal(stop, process.stdin), 'The input');

    const { output, converted } = await convertManifests(input, {
      namespace,
      files,
      settings,
      ignoredFields,
      printValues: flags.isOn('print-values'),
      warn: (message) => log.warn(message),
      stop,
    });
    await write(output);
    if (converted.length === 0) log.info('Nothing to convert.');
    for (const certificate of converted) log.debug(`Converted ${certificate}.`);
    return EXIT.ok;
  },
};
