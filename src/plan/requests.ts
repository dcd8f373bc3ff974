import { createHash } from 'node:crypto';
import { HOUR, SECOND } from '../lib/time.ts';
import type { IssueRequest } from '../pki/issue.ts';
import type { KeyAlgorithm } from '../settings/settings.ts';

/** Allows for an API server whose clock is behind ours. */
const BACKDATE = HOUR;
const TOKENS_KEPT = 100;

const wholeSeconds = (time: number): number => Math.floor(time / SECOND) * SECOND;

export function issueRequest(algorithm: KeyAlgorithm | undefined, now: number, notAfter: number): IssueRequest {
  return {
    algorithm: algorithm ?? 'ecdsa-p256',
    notBefore: wholeSeconds(now - BACKDATE),
    notAfter: wholeSeconds(notAfter),
  };
}

const digest = (token: string): string => createHash('sha256').update(token).digest('hex').slice(0, 16);

export function isNewToken(token: string | undefined, seen: readonly string[]): token is string {
  return token !== undefined && !seen.includes(digest(token));
}

export function withToken(token: string | undefined, seen: string[]): string[] {
  return isNewToken(token, seen) ? [...seen, digest(token)].slice(-TOKENS_KEPT) : seen;
}
