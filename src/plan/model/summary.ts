// What a run publishes about its release, for those who may not read Secrets.
import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { TARGET_KINDS } from '../../cluster/targets/kinds.ts';

const time = v.pipe(v.string(), v.isoTimestamp());

const SCHEMA = v.object({
  certificate: v.optional(v.object({ fingerprint: v.string(), notAfter: time })),
  additionalCertificates: v.optional(
    v.array(v.object({ secret: v.string(), fingerprint: v.string(), notAfter: time })),
  ),
  /** The CAs that every bundle should hold. */
  cas: v.array(
    v.object({ fingerprint: v.string(), notAfter: time, stage: v.string(), leaked: v.optional(v.boolean()) }),
  ),
  /** Those in this cluster. */
  targets: v.array(v.object({ kind: v.picklist(TARGET_KINDS), name: v.string() })),
  /** Of the replaced certificates that pods have failed to let go of, the first to expire. */
  staleCertificate: v.optional(v.object({ fingerprint: v.string(), notAfter: time, restartAfter: v.optional(time) })),
  /** A Job's status tells how it ended, but a Deployment's does not, so `watch` says that here. */
  watch: v.optional(v.object({ succeededAt: v.optional(time), failure: v.optional(v.string()) })),
});

export type Summary = v.InferOutput<typeof SCHEMA>;

export type StaleCertificate = NonNullable<Summary['staleCertificate']>;

export function staleAdvice({ notAfter, restartAfter }: StaleCertificate): string {
  const fix = restartAfter ? `Restart the pod, or a run will after ${restartAfter}.` : 'Restart the pod.';
  return `When last seen, a pod still served a replaced certificate, which expires at ${notAfter}. ${fix}`;
}

/** The annotation's key. It names the Secret by a hash, since releases may share a ServiceAccount. */
export function summaryKey(secret: string): string {
  return `webhook-certs/summary-${createHash('sha256').update(secret).digest('hex').slice(0, 8)}`;
}

/** Undefined for a missing or damaged one, which the next run replaces. */
export function readSummary(annotations: Record<string, string> | undefined, secret: string): Summary | undefined {
  try {
    return v.parse(SCHEMA, JSON.parse(annotations?.[summaryKey(secret)] ?? ''));
  } catch {
    return undefined;
  }
}
