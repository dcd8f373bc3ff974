import { unique } from '../../lib/lists.ts';
import { ago, table } from '../../lib/table.ts';
import { oneLine } from '../../lib/terminal-safe.ts';
import { formatDuration } from '../../lib/time.ts';
import { planTables } from '../plan-rows.ts';
import type { CertificateRow, StatusReport } from './report.ts';

const FILL_STATES = { off: 'off', inEffect: 'in effect', notInEffect: 'not in effect', unknown: 'unknown' };

function renewalCells({ state, renewers }: StatusReport['renewal'], now: number): string[][] {
  if (state === 'missing') return [['none', '-', 'missing', '-']];
  if (state === 'off') return [['Helm upgrades only', '-', 'off', '-']];
  return renewers.map(({ kind, name, schedule = 'continuous', state, lastSuccess }) => [
    `${kind}/${name}`,
    schedule,
    state,
    lastSuccess ? `${lastSuccess} (${ago(lastSuccess, now)})` : 'none yet',
  ]);
}

function lastLine({ healthy, unverified }: StatusReport): string {
  if (!healthy) return 'Not healthy.';
  return unverified.length === 0
    ? 'Healthy.'
    : oneLine(`Nothing was found wrong, but not all is verified. ${unverified.join(' ')}`);
}

export function statusText(report: StatusReport, now: number): string {
  const { certificate, additionalCertificates, cas, targets, pods, renewal, admissionPolicies, steps, findings } =
    report;
  const { fill } = admissionPolicies;
  const missing = findings.find(({ reason }) => reason === 'NoSuchRelease');
  if (missing) return oneLine(missing.message);
  const short = (fingerprint: string): string => fingerprint.slice(0, 12);
  const expiry = ({ notAfter }: Pick<CertificateRow, 'notAfter'>): string => {
    const left = Date.parse(notAfter) - now;
    return `${notAfter} (${left < 0 ? 'expired' : `in ${formatDuration(left)}`})`;
  };
  const served = ({ fingerprint, notAfter, current, error = '' }: StatusReport['pods'][number]): string => {
    if (!fingerprint || !notAfter) return `unknown (${error})`;
    return current ? short(fingerprint) : `${short(fingerprint)}, replaced, until ${expiry({ notAfter })}`;
  };
  const section = (header: string[], rows: string[][]): string[] => (rows.length > 0 ? [table([header, ...rows])] : []);
  const targetCells = targets.map(({ kind, name, cluster, state, entries }) => [
    `${kind}/${name}${cluster ? ` (${cluster})` : ''}`,
    state,
    unique(
      entries.flatMap((entry) => (entry.cas.length > 0 ? entry.cas.map(short) : ['no CA, so every call fails'])),
    ).join(', '),
  ]);
  return [
    ...section(
      ['CERTIFICATE', 'SHA-256', 'EXPIRES', 'NAMES'],
      [
        ...[{ secret: 'serving', certificate }, ...additionalCertificates].flatMap(({ secret, certificate: each }) =>
          each ? [[secret, short(each.fingerprint), expiry(each), each.names.join(', ') || each.subject]] : [],
        ),
        ...cas.map((ca) => [`CA, ${ca.stage}`, short(ca.fingerprint), expiry(ca), ca.subject]),
      ],
    ),
    ...section(['TARGET', 'STATE', 'TRUSTS'], targetCells),
    ...section(
      ['POD', 'SECRET', 'READY', 'SERVES'],
      pods.map((pod) => [pod.name, pod.secret, String(pod.ready), served(pod)]),
    ),
    ...section(['RENEWAL', 'SCHEDULE', 'STATE', 'LAST SUCCESS'], renewalCells(renewal, now)),
    ...section(['POLICY', 'STATE', 'DETAIL'], [['fill', FILL_STATES[fill.state], fill.message]]),
    ...(steps.length > 0 ? ['Run reconcile to make these changes:'] : []),
    ...planTables(steps, findings),
    lastLine(report),
  ].join('\n\n');
}
