// Manifests that need cert-manager in, manifests that need only webhook-certs out:
//   1. split the stream into documents, and read the objects in them (yaml/, manifests.ts);
//   2. decide what goes, and derive our chart's values for each Certificate (plan.ts);
//   3. have Helm render the chart with them (helm/);
//   4. cut what goes out of the text, and add what Helm rendered (output.ts).
import { dump } from 'js-yaml';
import { InputError } from '../errors.ts';
import { withoutFields } from './cert-manager/ignore.ts';
import { Helm, type Overrides } from './helm/helm.ts';
import { describe, readManifests, type Warn } from './manifests.ts';
import { assemble, checkDistinct } from './output.ts';
import { checkSharedCas, planConversion, type Replacement } from './plan.ts';
import { joinDocuments, splitDocuments, toUtf8 } from './yaml/stream.ts';

export interface Options extends Overrides {
  namespace: string | undefined;
  ignoredFields: string[];
  printValues: boolean;
  warn: Warn;
  stop: AbortSignal;
}

export interface Result {
  output: Buffer;
  /** The Certificates that were replaced, for people. */
  converted: string[];
}

const HELMS_AT_ONCE = 4;

/** An error names the Certificate that it is about. */
async function forEach<T>(replacements: Replacement[], action: (replacement: Replacement) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0; start < replacements.length; start += HELMS_AT_ONCE) {
    const batch = replacements.slice(start, start + HELMS_AT_ONCE);
    for (const [index, outcome] of (await Promise.allSettled(batch.map(action))).entries()) {
      const certificate = batch[index]?.leaf.manifest;
      if (outcome.status === 'fulfilled') results.push(outcome.value);
      else if (!(outcome.reason instanceof InputError) || !certificate) throw outcome.reason;
      else throw new InputError(`${describe(certificate)}: ${outcome.reason.message}`);
    }
  }
  return results;
}

function valuesAsYaml(replacements: Replacement[]): Buffer {
  const documents = replacements.map(
    ({ leaf, values }) => `# In place of ${describe(leaf.manifest)}\n${dump(values, { lineWidth: -1, noRefs: true })}`,
  );
  return Buffer.from(documents.join('---\n'));
}

export async function convertManifests(bytes: Buffer, options: Options): Promise<Result> {
  const { namespace, printValues, warn, stop, settings } = options;
  const files = options.files.map(({ path, content }) => ({ path, content: toUtf8(content, path) }));
  const utf8 = toUtf8(bytes, 'The input');
  const documents = splitDocuments(utf8);
  const manifests = withoutFields(readManifests(documents, warn), options.ignoredFields);
  const conversion = planConversion(manifests, namespace, warn);
  const converted = conversion.replacements.map(({ leaf }) => describe(leaf.manifest));
  if (converted.length === 0) return { output: printValues ? Buffer.alloc(0) : utf8, converted };

  using helm = new Helm({ files, settings }, stop);
  const replacements = await forEach(conversion.replacements, async (each) => ({
    ...each,
    values: await helm.merge(each),
  }));
  checkSharedCas(replacements);
  // Also for --print-values, so that it prints none that the chart would refuse.
  const ours = (await forEach(replacements, (replacement) => helm.render(replacement))).flatMap(splitDocuments);
  if (printValues) return { output: valuesAsYaml(replacements), converted };

  checkDistinct(manifests, readManifests(ours, warn));
  return { output: joinDocuments(assemble(documents, manifests, conversion, ours)), converted };
}
