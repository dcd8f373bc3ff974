// Manifests that need cert-manager in, manifests that need only webhook-certs out:
//   1. split the stream into documents, and read the objects in them (../lib/yaml/, manifests.ts);
//   2. decide what goes, and derive our chart's values for each Certificate (plan.ts, cert-manager/, checks/);
//   3. have Helm lay the user's values over them (helm/);
//   4. join those that share a CA into one release, and have Helm render each (releases/, helm/);
//   5. cut what goes out of the text, and add what Helm rendered (output.ts).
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
import { planConversion, planReleases, type Choices, type Conversion } from './plan.ts';
import type { ChartRelease, Replacement } from './replacement.ts';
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

const describeAll = (members: Replacement[]): string => members.map(({ leaf }) => describe(leaf.manifest)).join(', ');

/** An error names the Certificates that it is about. */
async function forEach<Item extends Replacement | ChartRelease, T>(
  items: Item[],
  action: (item: Item) => Promise<T>,
): Promise<T[]> {
  const inTurn = takingTurns(HELMS_AT_ONCE, MINUTE);
  const results = items.map((item) =>
    inTurn(async () => {
      try {
        return await action(item);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(`${describeAll('members' in item ? item.members : [item])}: ${error.message}`);
      }
    }),
  );
  // Every Helm ends before its folder goes, and the error is that of the first Certificate.
  await Promise.allSettled(results);
  return Promise.all(results);
}

const asYaml = (value: ValueMap): string => dump(value, { lineWidth: -1, noRefs: true });

function printed(conversion: Conversion, releases: ChartRelease[], { printValues, printPatches }: Options): Buffer {
  const values = releases.map(({ members, values }) => `# In place of ${describeAll(members)}\n${asYaml(values)}`);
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

/** The releases, and the objects that our chart renders for them. */
async function render(conversion: Conversion, options: Options): Promise<[ChartRelease[], Document[]]> {
  const { report, files, settings, stop } = options;
  checkSettings(options, conversion);
  using helm = new Helm({ files: files.map(decodeFile), settings }, stop);
  const merged = await forEach(conversion.replacements, async (replacement) => ({
    ...replacement,
    values: await helm.merge(replacement.leaf, withoutTargets(replacement.values)),
    setByName: await helm.setByName(replacement.leaf),
  }));
  const releases = planReleases(merged, conversion.input, report);
  const rendered = await forEach(releases, (release) => helm.render(release, report.asAnnotations()));
  return [releases, rendered.flatMap(splitDocuments)];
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
  const [releases, ours] = converted.length > 0 ? await render(conversion, options) : [[], []];
  if (printValues || printPatches) return { output: printed(conversion, releases, options), converted };
  if (ours.length + conversion.removals.size === 0) return { output: withoutPullNotices(utf8), converted };

  checkDistinct(theirs, readManifests(ours, report));
  return { output: joinDocuments(assemble(documents, theirs, conversion, ours)), converted };
}
