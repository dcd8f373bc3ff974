import { unique } from '../../lib/lists.ts';
import { ago, table } from '../../lib/table.ts';
import { oneLine } from '../../lib/terminal-safe.ts';
import { formatDuration } from '../../lib/time.ts';
import type { ReleaseRow } from './rows.ts';

interface Style {
  withNamespace: boolean;
  isWide: boolean;
  now: number;
}

type Column = [title: string, cell: (row: ReleaseRow) => string];

const DRIFT = { none: 'no', drifted: 'yes', unknown: 'unknown' };

/** The CA that signs. Where that is unknown, the one that lasts longest. */
function mainCa({ cas }: ReleaseRow): ReleaseRow['cas'][number] | undefined {
  const byEnd = cas.toSorted((a, b) => Date.parse(b.notAfter) - Date.parse(a.notAfter));
  return cas.find(({ stage }) => stage === 'signing') ?? byEnd[0];
}

/** Among the Secrets' certificates, and one that a pod still serves. */
function firstToExpire({
  certificate,
  additionalCertificates,
  staleCertificate,
}: ReleaseRow): { notAfter: string } | undefined {
  const all = [certificate, ...additionalCertificates, staleCertificate].filter((each) => each !== null);
  return all.sort((a, b) => Date.parse(a.notAfter) - Date.parse(b.notAfter))[0];
}

function urgentNotes({ name, rivals, staleCertificate }: ReleaseRow): string[] {
  return [...rivals, ...(staleCertificate ? [staleCertificate.advice] : [])].map((note) => oneLine(`${name}: ${note}`));
}

function columnsFor(releases: ReleaseRow[], { withNamespace, isWide, now }: Style): Column[] {
  const expiry = (end?: { notAfter: string } | null): string => {
    if (!end) return 'unknown';
    const left = Date.parse(end.notAfter) - now;
    return left < 0 ? 'expired' : isWide ? end.notAfter : `in ${formatDuration(left)}`;
  };
  const lastSuccess = ({ renewal }: ReleaseRow): string =>
    renewal.lastSuccess === undefined ? 'none' : isWide ? renewal.lastSuccess : ago(renewal.lastSuccess, now);
  const namesRepeat = unique(releases.map(({ namespace, name }) => `${namespace}/${name}`)).length < releases.length;
  const columns: (Column | false)[] = [
    withNamespace && ['NAMESPACE', ({ namespace }) => namespace],
    ['NAME', ({ name }) => name],
    (isWide || namesRepeat) && ['SECRET', ({ secret }) => secret],
    ['EXPIRES', (row) => expiry(firstToExpire(row))],
    ['CA-EXPIRES', (row) => expiry(mainCa(row))],
    [
      'CA-STAGE',
      ({ cas }) => unique(cas.map(({ stage, leaked }) => (leaked ? 'LEAKED' : stage))).join(',') || 'unknown',
    ],
    ['LAST-SUCCESS', lastSuccess],
    ['RENEWAL', ({ renewal }) => renewal.state],
    ['DRIFT', ({ drift }) => DRIFT[drift]],
    isWide && ['SERVICE', ({ service }) => service ?? 'unknown'],
    isWide && ['NOTES', ({ notes }) => notes.join(' ')],
  ];
  return columns.filter((column) => column !== false);
}

export function listText(releases: ReleaseRow[], style: Style): string {
  const columns = columnsFor(releases, style);
  const rows = releases.map((row) => columns.map(([, cell]) => cell(row)));
  // No column shows these, and only the wide table has the notes.
  const notes = style.isWide ? [] : releases.flatMap(urgentNotes);
  return [table([columns.map(([title]) => title), ...rows]), ...notes].join('\n\n');
}
