// Manifests that need cert-manager in, manifests that need only webhook-certs out:
//   1. split the stream into documents, and read the objects in them (../lib/yaml/, manifests.ts);
//   2. decide what goes, and derive our chart's values for each Certificate (plan.ts, cert-manager/, checks/);
//   3. have Helm lay the user's values over them, and render the chart (helm/);
//   4. cut what goes out of the text, and add what Helm rendered (output.ts).
import { isUtf8 } from 'node:buffer';
import { dump } from 'js-yaml';
import { InputError } from '../lib/errors.ts';
import { MINUTE } from '../lib/time.ts';
import { takingTurns } from '../lib/turns.ts';
import {
  countLines,
  joinDocuments,
  splitDocuments,
  toUtf8,
  withoutPullNotices,
  type Document,
} from '../lib/yaml/stream.ts';
import type { ValueMap } from '../lib/yaml/value.ts';
import { readAdded, type GivenFile } from './added.ts';
import { Helm, type Overrides } from './helm/helm.ts';
import { describe, readManifests } from './manifests.ts';
import { withoutTargets } from './named-targets.ts';
import { assemble, checkDistinct } from './output.ts';
import { patchesFor } from './patches.ts';
import { completeReplacements, planConversion, type Choices, type Conversion } from './plan.ts';
import type { Replacement } from './replacement.ts';
import type { Report } from './report.ts';

export interface Options extends Choices, Overrides {
  added: GivenFile[];
  printValues: boolean;
  printPatches: boolean;
  report: Report;
  stop: AbortSignal;
}

export interface Converted {
  output: Buffer;
  /** The Certificates that were replaced, for people. */
  converted: string[];
}

const HELMS_AT_ONCE = 4;

/** An error names the Certificate that it is about. */
async function forEach<T>(replacements: Replacement[], action: (replacement: Replacement) => Promise<T>): Promise<T[]> {
  const inTurn = takingTurns(HELMS_AT_ONCE, MINUTE);
  const results = replacements.map((replacement) =>
    inTurn(async () => {
      try {
        return await action(replacement);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(`${describe(replacement.leaf.manifest)}: ${error.message}`);
      }
    }),
  );
  // Every Helm ends before its folder goes, and the error is that of the first Certificate.
  await Promise.allSettled(results);
  return Promise.all(results);
}

const asYaml = (value: ValueMap): string => dump(value, { lineWidth: -1, noRefs: true });

function printed(conversion: Conversion, replacements: Replacement[], { printValues, printPatches }: Options): Buffer {
  const values = replacements.map(({ leaf, values }) => `# In place of ${describe(leaf.manifest)}\n${asYaml(values)}`);
  const documents = [...(printValues ? values : []), ...(printPatches ? [asYaml(patchesFor(conversion))] : [])];
  return Buffer.from(documents.join('---\n'));
}

/** Decoding puts U+FFFD in the place of each byte that is not UTF-8. */
function encodingFault(bytes: Buffer, utf8: Buffer, source: string): string | undefined {
  const position = utf8.indexOf('\ufffd');
  if (position < 0 || isUtf8(bytes)) return undefined;
  return `Line ${countLines(utf8.toString('latin1', 0, position)) + 1} of ${source} is not UTF-8. Save it as UTF-8.`;
}

function decodeFile({ path, content }: GivenFile): GivenFile {
  const utf8 = toUtf8(content, path);
  const fault = encodingFault(content, utf8, path);
  if (fault) throw new InputError(fault);
  return { path, content: utf8 };
}

function checkSettings({ settings }: Overrides, { replacements }: Conversion): void {
  const names = replacements.map(({ leaf }) => leaf.manifest.name);
  const wrong = settings.find(({ certificate }) => certificate !== undefined && !names.includes(certificate));
  if (!wrong?.certificate) return;
  throw new InputError(`--set ${wrong.certificate}:… names no converted Certificate: give one of ${names.join(', ')}.`);
}

/** The replacements with their final values, and the objects that our chart renders for them. */
async function render(conversion: Conversion, options: Options): Promise<[Replacement[], Document[]]> {
  const { report, files, settings, stop } = options;
  checkSettings(options, conversion);
  using helm = new Helm({ files: files.map(decodeFile), settings }, stop);
  const merged = await forEach(conversion.replacements, async (replacement) => ({
    ...replacement,
    values: await helm.merge(replacement, withoutTargets(replacement.values)),
  }));
  const replacements = completeReplacements(merged, conversion.input, report);
  const rendered = await forEach(replacements, (replacement) => helm.render(replacement, report.asAnnotations()));
  return [replacements, rendered.flatMap(splitDocuments)];
}

export async function convertManifests(bytes: Buffer, options: Options): Promise<Converted> {
  const { report, printValues, printPatches } = options;
  const utf8 = toUtf8(bytes, 'The input');
  const fault = encodingFault(bytes, utf8, 'the input');
  if (fault) report.warn('UnreadInput', `${fault} As in kubectl, such a character becomes U+FFFD.`);
  const documents = splitDocuments(utf8);
  const theirs = readManifests(documents, report);
  const added = options.added.flatMap((file) => readAdded(decodeFile(file), report));
  const conversion = planConversion([...theirs, ...added], options, report);
  const converted = conversion.replacements.map(({ leaf }) => describe(leaf.manifest));

  // Also for --print-values, so that it prints none that the chart would refuse.
  const [replacements, ours] = converted.length > 0 ? await render(conversion, options) : [[], []];
  if (printValues || printPatches) return { output: printed(conversion, replacements, options), converted };
  if (ours.length + conversion.removals.size === 0) return { output: withoutPullNotices(utf8), converted };

  checkDistinct(theirs, readManifests(ours, report));
  return { output: joinDocuments(assemble(documents, theirs, conversion, ours)), converted };
}
