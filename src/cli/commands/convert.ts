import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import type { GivenFile } from '../../convert/added.ts';
import { convertManifests } from '../../convert/convert.ts';
import type { Setting } from '../../convert/helm/helm.ts';
import { REFUSAL_REASONS, Report } from '../../convert/report.ts';
import { InputError } from '../../lib/errors.ts';
import { dnsLabel, type Format } from '../../settings/reader.ts';
import { EXIT, type Command } from '../command.ts';
import { readAll } from '../read-input.ts';

const FIELD = /^spec(\.[^.]+)+$/;

const fieldOrReason: Format = {
  test: (value) => FIELD.test(value) || REFUSAL_REASONS.some((reason) => reason === value),
  expected: `a field such as spec.privateKey.rotationPolicy, or one of ${REFUSAL_REASONS.join(', ')}`,
};

/** Reads KEY=VALUE or CERTIFICATE:KEY=VALUE. */
function toSetting(flag: string): Setting {
  const [, certificate, text = flag] = /^([a-z0-9.-]*[a-z0-9]):(.*)$/s.exec(flag) ?? [];
  return { certificate, text };
}

async function readFiles(flag: string, paths: string[]): Promise<GivenFile[]> {
  const files = [];
  for (const path of paths) files.push({ path, content: await readAll(createReadStream(path), `${flag} ${path}`) });
  return files;
}

export const convert: Command = {
  name: 'convert',
  summary: "Replace cert-manager's objects in the manifests on stdin with those of webhook-certs",
  examples: [
    ['--set image.registry=REGISTRY < install.yaml', 'Manifests for kubectl'],
    ['--add certificate.yaml < install.yaml', 'For a chart that leaves the Certificate to you'],
    ['--print-values --print-patches < install.yaml', 'What Flux needs'],
  ],
  flags: {
    namespace: {
      describe: 'Namespace of the objects that name none; derived from them by default',
      short: 'n',
      type: 'string',
    },
    set: {
      describe: 'KEY=VALUE for the webhook-certs chart, as in Helm; CERTIFICATE:KEY=VALUE for just one (repeats)',
      type: 'string',
      repeats: true,
    },
    values: { describe: 'A file of values for the webhook-certs chart (repeats)', type: 'string', repeats: true },
    add: {
      describe: 'A file of Certificates and Issuers to read as if the chart had rendered them (repeats)',
      type: 'string',
      repeats: true,
    },
    ignore: {
      describe: 'A field to do without, such as spec.uris, or the reason code of a refusal to go on after (repeats)',
      type: 'string',
      repeats: true,
    },
    'replace-issuer': {
      describe: 'Treat the Certificates of this issuer, which is not in the input, as self-signed (repeats)',
      type: 'string',
      repeats: true,
    },
    'print-patches': {
      describe: 'Print Kustomize patches that remove what convert would remove, and no manifests',
      type: 'boolean',
      default: false,
    },
    'print-values': { describe: 'Print the values, and no manifests', type: 'boolean', default: false },
  },
  async run({ flags, log, stop }) {
    const namespace = flags.optional('namespace', dnsLabel);
    const settings = flags.all('set', { test: (value) => /^[^=]+=/.test(value), expected: 'KEY=VALUE' }).map(toSetting);
    const ignored = flags.all('ignore', fieldOrReason);
    const files = await readFiles('--values', flags.all('values'));
    const added = await readFiles('--add', flags.all('add'));
    if (process.stdin.isTTY)
      throw new InputError('convert reads manifests on stdin, as in: webhook-certs convert < install.yaml');
    const input = await readAll(addAbortSignal(stop, process.stdin), 'The input');

    const { output, converted } = await convertManifests(input, {
      namespace,
      files,
      added,
      settings,
      ignoredFields: ignored.filter((each) => FIELD.test(each)),
      replacedIssuers: flags.all('replace-issuer'),
      printValues: flags.isOn('print-values'),
      printPatches: flags.isOn('print-patches'),
      report: new Report(log, ignored),
      stop,
    });
    process.stdout.write(output);
    if (converted.length === 0) log.info('Nothing to convert.');
    for (const certificate of converted) log.debug(`Converted ${certificate}.`);
    return EXIT.ok;
  },
};
