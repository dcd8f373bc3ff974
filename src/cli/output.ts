import { dump } from 'js-yaml';
import { findingRows, planTables, stepRows } from '../inspect/plan-rows.ts';
import { InputError } from '../lib/errors.ts';
import { oneLine, withEscapes } from '../lib/terminal-safe.ts';
import { withoutKeys } from '../lib/without-keys.ts';
import { isFailure, type Finding } from '../plan/model/finding.ts';
import type { RunResult } from '../run/run.ts';
import type { FlagReader } from '../settings/reader.ts';
import { EXIT, type Invocation, type Print } from './command.ts';

/** What came of a command's work on one release. */
export interface Result {
  code: number;
  data: object;
  /** Empty when the log has said it all. */
  text: string;
}

function toJson(data: object): string {
  const safe = (_key: string, value: unknown): unknown => (typeof value === 'string' ? withoutKeys(value) : value);
  return withEscapes(JSON.stringify(data, safe, 2));
}

function toYaml(data: object): string {
  const json = toJson(data);
  const yaml = dump(JSON.parse(json), { lineWidth: -1 }).trimEnd();
  // The library leaves some unsafe characters as they are. JSON is YAML too.
  return withEscapes(yaml) === yaml ? yaml : json;
}

export function printerFor(format: string | undefined): Print {
  return (data, text) => {
    const output = format === 'json' ? toJson(data) : format === 'yaml' ? toYaml(data) : text();
    if (output) process.stdout.write(`${output}\n`);
  };
}

export const wantsData = (flags: FlagReader): boolean => ['json', 'yaml'].includes(flags.optional('output') ?? '');

function exitCodeOf(findings: Finding[]): number {
  if (findings.some(({ level }) => level === 'invalid')) return EXIT.wrongInput;
  return findings.some(isFailure) ? EXIT.failed : EXIT.ok;
}

export const exitCodeOfError = (error: unknown): number =>
  error instanceof InputError ? EXIT.wrongInput : EXIT.failed;

/** The result of a run, or of a dry run. `lastLine` is what a run says that has written, and has not failed. */
export function resultOfRun({ flags, log }: Invocation, run: RunResult, lastLine = 'Done.'): Result {
  const dryRun = flags.isOn('dry-run');
  const [steps, findings] = [stepRows(run.steps), findingRows(run.findings)];
  const code = exitCodeOf(run.findings);
  const data = { ok: code === EXIT.ok, dryRun, steps, findings };
  if (dryRun) {
    const failure = run.findings.findLast(isFailure);
    const done = steps.length > 0 ? 'This was a dry run.' : 'Nothing to do.';
    const end = failure ? oneLine(`This was a dry run. It found an error: ${failure.message}`) : done;
    return { code, data, text: [...planTables(steps, findings), end].join('\n\n') };
  }
  // A real run has logged each step as it went.
  if (code === EXIT.ok) log.info(steps.length > 0 ? lastLine : 'Nothing to do.');
  return { code, data, text: '' };
}
