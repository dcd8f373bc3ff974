// What one server's answer means for an entry. No I/O.
import { formatDuration } from '../../lib/time.ts';
import { allowsHttp2, handshakeLimit, type TargetEntry } from '../model/entry.ts';
import type { Finding } from '../model/finding.ts';
import type { Answer, Fault, Server } from '../model/route.ts';
import { judgeChain, type Moment } from './chain.ts';

const FAULTS: Record<Fault, Pick<Finding, 'reason' | 'fix'>> = {
  closed: {
    reason: 'PortClosed',
    fix: 'Call the port on which the server listens. In a Service, that is the targetPort.',
  },
  localhostOnly: {
    reason: 'PortClosed',
    fix: 'Have the server listen on all addresses, such as 0.0.0.0. If it does, a firewall rejects the control plane.',
  },
  notTls: {
    reason: 'NotTls',
    fix: 'Switch TLS on in the server, or call its TLS port. In a Service, that is the targetPort.',
  },
  noHandshake: {
    reason: 'NotAnswering',
    fix: "Read the server's log. It must have loaded a certificate, and speak TLS 1.3, or 1.2 with ECDHE.",
  },
};

const cannotSee = (answer: Answer | undefined): string =>
  `cannot see what it serves (${answer?.error ?? 'probing is switched off'})`;

export function judgeFault(answer: Answer = {}): Finding | undefined {
  const { fault, error = '', isSilent } = answer;
  if (!fault) return undefined;
  const messages = {
    closed: `its port is closed, so a caller ${cannotSee(answer)}`,
    noHandshake: `the TLS handshake fails: ${error}`,
    localhostOnly: error,
    notTls: error,
  };
  return { level: 'error', message: messages[fault], ...FAULTS[fault], stalls: isSilent };
}

const ONLY_CALLS_TELL = "Only the API server's own calls can show whether it works, and audit reads their counts.";

export function unseenPod(answer: Answer | undefined): Finding {
  const finding = { level: 'unknown', reason: 'PodUnseen' } as const;
  if (answer?.isControlPlanesOwn)
    return { ...finding, message: "it is no pod, and may be the control plane's own", fix: ONLY_CALLS_TELL };
  const fix = answer?.isForbidden
    ? 'Ask for that right, or run this inside the cluster.'
    : "Run this in the pods' network, or where port-forward works.";
  return { ...finding, message: cannotSee(answer), fix };
}

export function unseenHost(answer: Answer | undefined): Finding {
  const finding = { level: 'unknown', reason: 'UrlUnseen' } as const;
  if (answer?.isControlPlanesOwn)
    return { ...finding, message: "it is the control plane's own, on the API server's machine", fix: ONLY_CALLS_TELL };
  const [message, fix] = answer
    ? [cannotSee(answer), 'Run this from a machine that reaches it as the API server does.']
    : ['it is outside the cluster, and was not asked what it serves', 'Run audit with --probe-urls to connect to it.'];
  return { ...finding, message, fix };
}

/** The API server would not get as far as the certificate. */
function judgeManner(entry: TargetEntry, { refusesHttp1, waited = 0 }: Answer): Finding | undefined {
  const finding = { level: 'error', reason: 'NotAnswering' } as const;
  if (refusesHttp1 && !allowsHttp2(entry)) {
    const message = 'it speaks only HTTP/2, and the API server calls a webhook with HTTP/1.1';
    return { ...finding, message, fix: 'Have the server accept HTTP/1.1 too.' };
  }
  const limit = handshakeLimit(entry);
  if (waited <= limit) return undefined;
  const message = `its handshake takes longer than the ${formatDuration(limit)} that this entry allows`;
  const orWait = entry.scope ? ", or raise the entry's timeoutSeconds" : '';
  return { ...finding, message, fix: `Find what slows the server, such as a CPU limit${orWait}.`, stalls: true };
}

/** Undefined if it showed no certificate. */
export function judgeShown(
  entry: TargetEntry,
  answer: Answer | undefined,
  moment: Moment,
): Partial<Server> | undefined {
  if (!answer?.chain) return undefined;
  const judged = judgeChain(entry, answer.chain, moment);
  return { ...judged, finding: judgeManner(entry, answer) ?? judged.finding };
}
