import { dump } from 'js-yaml';
import { InputError } from '../lib/errors.ts';
import { isFailure, type Finding, type Note, type Step } from '../plan/steps.ts';
import type { RunResult } from '../run/run.ts';
import type { FlagReader } from '../settings/reader.ts';
import { oneLine, withEscapes } from '../lib/terminal-safe.ts';
import { withoutKeys } from '../lib/without-keys.ts';
import { EXIT, type Invocation, type Print } from './command.ts';
import { table } from '../lib/table.ts';

export type StepRow = Pick<Step, 'action' | 'object'> & Note;
/** Its reason may also be a route's, or one that `convert` left. */
export type FindingRow = Pick<Finding, 'level' | 'message'> & { reason: string };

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

export function stepRows(steps: Step[]): StepRow[] {
  return steps.flatMap(({ action, object, notes }) =>
    notes.map(({ reason, message }) => ({ action, object, reason, message })),
  );
}

export function findingRows(findings: FindingRow[]): FindingRow[] {
  return findings.map(({ level, reason, message }) => ({ level, reason, message }));
}

export function planTables(steps: StepRow[], findings: FindingRow[]): string[] {
  const stepCells = steps.map(({ action, object, reason, message }) => [action, object, reason, message]);
  const findingCells = findings.map(({ level, reason, message }) => [level, reason, message]);
  return [
    ...(steps.length > 0 ? [table([['STEP', 'OBJECT', 'REASON', 'DETAIL'], ...stepCells])] : []),
    ...(findings.length > 0 ? [table([['FINDING', 'REASON', 'DETAIL'], ...findingCells])] : []),
  ];
}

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
