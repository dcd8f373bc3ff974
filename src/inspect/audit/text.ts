// The text of `audit`: a table, then the findings, then a count.
import { styleText } from 'node:util';
import { KINDS } from '../../cluster/targets/kinds.ts';
import { someOf, unique } from '../../lib/lists.ts';
import { table } from '../../lib/table.ts';
import { oneLine } from '../../lib/terminal-safe.ts';
import { formatDuration, formatTime } from '../../lib/time.ts';
import { VERDICTS, worstOf, type Level, type Verdict } from '../../plan/model/finding.ts';
import type { Audit, AuditedEntry, Reported } from './result.ts';

interface Style {
  isWide: boolean;
  /** The terminal's, or Infinity. */
  width: number;
  now: number;
}

/** The entries of one target that share a verdict. */
type Row = Pick<AuditedEntry, 'kind' | 'name' | 'verdict'> & { entries: AuditedEntry[] };

const COLOURS = { error: 'red', unknown: 'magenta', warning: 'yellow', ok: 'green' } as const;
/** What a narrow terminal does without, in this order, before names are shortened. */
const DISPENSABLE = ['MANAGER', 'ENTRIES', 'EXPIRES'];
const SHORTEST_NAME = 12;
const MOST_IMPACTS = 3;

/** `styleText` leaves it plain unless stdout is a terminal, and heeds NO_COLOR. */
const paint = (level: Level | Verdict, text: string = level): string => styleText(COLOURS[worstOf([level])], text);

const reasonOf = ({ reason, ignored }: Reported): string => (ignored ? `${reason} (ignored)` : reason);
const ignoredLast = (a: Reported, b: Reported): number => Number(a.ignored) - Number(b.ignored);

function rowsOf(all: AuditedEntry[]): Row[] {
  const groups = Map.groupBy(all, ({ kind, name, verdict }) => `${kind} ${verdict} ${name}`);
  return [...groups.values()].flatMap((entries) => (entries[0] ? [{ ...entries[0], entries }] : []));
}

function cellsOf({ kind, name, verdict, entries }: Row, { isWide, now }: Style): Record<string, string> {
  const all = (field: 'entry' | 'server' | 'manager' | 'failurePolicy'): string =>
    unique(entries.map((entry) => entry[field])).join(',');
  const end = Math.min(...entries.flatMap(({ expires }) => expires ?? []));
  const left = end < now ? 'expired' : `in ${formatDuration(end - now)}`;
  const reasons = unique(entries.flatMap(({ findings }) => findings.toSorted(ignoredLast).map(reasonOf)));
  return {
    VERDICT: verdict,
    KIND: KINDS[kind].shortName,
    NAME: name,
    ENTRIES: isWide ? all('entry') : String(entries.length),
    ...(isWide && { SERVER: all('server'), POLICY: all('failurePolicy') }),
    MANAGER: all('manager'),
    EXPIRES: end === Infinity ? '-' : isWide ? formatTime(end) : left,
    REASON: (isWide ? reasons.join(',') : reasons[0]) || '-',
  };
}

/** Names differ at their start or at their end. */
function shorten(name: string, length: number): string {
  if (name.length <= length) return name;
  const half = (length - 1) / 2;
  return `${name.slice(0, Math.ceil(half))}…${name.slice(-Math.floor(half))}`;
}

function fittedLines(cells: Record<string, string>[], width: number): string[] {
  let titles = Object.keys(cells[0] ?? {});
  const linesOf = (rows: typeof cells): string[] =>
    table([titles, ...rows.map((row) => titles.map((title) => row[title] ?? ''))]).split('\n');
  const excess = (): number => Math.max(...linesOf(cells).map(({ length }) => length)) - width;
  for (const dispensable of DISPENSABLE) if (excess() > 0) titles = titles.filter((title) => title !== dispensable);
  const longestName = Math.max(...cells.map(({ NAME = '' }) => NAME.length));
  const length = Math.max(SHORTEST_NAME, longestName - Math.max(0, excess()));
  return linesOf(cells.map((row) => ({ ...row, NAME: shorten(row.NAME ?? '', length) })));
}

function tableOf(rows: Row[], style: Style): string {
  const cells = rows.map((row) => cellsOf(row, style));
  const [header = '', ...lines] = fittedLines(cells, style.isWide ? Infinity : style.width);
  const painted = rows.map(({ verdict }, index) => lines[index]?.replace(verdict, paint(verdict)));
  return [header, ...painted].join('\n');
}

/** A quoted command stays on one line where it can, so that it can be copied. */
function wrap(text: string, indent: string, width: number): string {
  const words = (oneLine(text).match(/"[^"]*"\S*|\S+/g) ?? []).flatMap((word) =>
    indent.length + word.length > width ? word.split(' ') : [word],
  );
  const lines: string[] = [];
  for (const word of words) {
    const joined = `${lines.at(-1) ?? ''} ${word}`;
    if (lines.length > 0 && joined.length <= width) lines[lines.length - 1] = joined;
    else lines.push(indent + word);
  }
  return lines.join('\n');
}

/** Never wrapped, and joined so that a shell stops at the first that fails. */
function commandsText(commands: string[]): string[] {
  const lines = commands.join(' &&\n').split('\n');
  return commands.length > 0 ? ['    Run:', ...lines.map((line) => `      ${line}`)] : [];
}

function findingText(finding: Reported, details: string[], width: number): string {
  const { level, reason, message, fix, commands, ignored } = finding;
  if (ignored) return wrap(`ignored ${reason}: ${message}`, '  ', width);
  const first = wrap(`${level} ${reason}: ${message}`, '  ', width).replace(level, paint(level));
  const rest = [...details, `Fix: ${fix}`].map((text) => wrap(text, '    ', width));
  return [first, ...rest, ...commandsText(commands)].join('\n');
}

function findingsOfRow({ kind, name, entries }: Row, width: number): string[] {
  const all = entries.flatMap((entry) => entry.findings.map((finding) => ({ ...finding, entry })));
  const alike = [...Map.groupBy(all, ({ message, fix, ignored }) => [message, fix, ignored].join()).values()];
  const texts = alike.flatMap((group) => {
    const names = unique(group.map(({ entry }) => entry.entry));
    const impacts = unique(group.map(({ impact }) => impact));
    const more = impacts.length > MOST_IMPACTS ? ['The other entries cover more.'] : [];
    const which = `${names.length > 1 ? 'Entries' : 'Entry'} ${someOf(names)}, calling ${someOf(unique(group.map(({ entry }) => entry.server)))}.`;
    const details = [which, [...impacts.slice(0, MOST_IMPACTS), ...more].join(' ')];
    const commands = unique(group.flatMap((finding) => finding.commands));
    return group[0] ? [findingText({ ...group[0], commands }, details, width)] : [];
  });
  const heading = styleText('bold', wrap(`${KINDS[kind].kind} ${name}`, '', width));
  return texts.length > 0 ? [[heading, ...texts].join('\n')] : [];
}

function countOf({ entries, unread }: Audit): string {
  const counts = VERDICTS.flatMap((verdict) => {
    const count = entries.filter((entry) => entry.verdict === verdict).length;
    return count > 0 ? [paint(verdict, `${count} ${verdict}`)] : [];
  });
  const total = `${entries.length} ${entries.length === 1 ? 'entry' : 'entries'}`;
  const gap = unread.some(({ ignored }) => !ignored) ? `\nWhat could not be read is ${paint('unknown')}.` : '';
  return `${entries.length > 0 ? `${total}: ${counts.join(', ')}` : 'No entry was found. With -n, only those count that call a Service in that namespace'}.${gap}`;
}

const section = (title: string, texts: string[]): string[] =>
  texts.length > 0 ? [[styleText('bold', title), ...texts].join('\n')] : [];

export function auditText(audit: Audit, style: Style): string {
  const rows = rowsOf(audit.entries);
  const unread = audit.unread.map((finding) => findingText(finding, [], style.width));
  const untested = audit.untested.map((sentence) => wrap(sentence, '  ', style.width));
  return [
    ...(rows.length > 0 ? [tableOf(rows, style)] : []),
    ...rows.flatMap((row) => findingsOfRow(row, style.width)),
    ...section('Not read', unread),
    ...section('Not tested', untested),
    countOf(audit),
  ].join('\n\n');
}
