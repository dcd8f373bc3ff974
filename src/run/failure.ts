// An error that ends a run. Helm, Argo CD and Flux delete a failed hook with its log, so an Event keeps the cause.
import { setTimeout as sleep } from 'node:timers/promises';
import type { SecretRef } from '../cluster/secrets/secret.ts';
import type { Client } from '../kube/client.ts';
import { DeniedError, hasStatus, OtherNamespaceError } from '../kube/errors.ts';
import { InputError, messageOf, OverreachError, StoppedError } from '../lib/errors.ts';
import type { Log } from '../lib/log.ts';
import { SECOND } from '../lib/time.ts';
import type { Reason } from '../plan/model/finding.ts';
import { createEvent } from './events.ts';
import { servingRef, type Release } from './release.ts';

const PATIENCE = 5 * SECOND;

/** Where a failure is recorded. */
export interface FailureSite {
  client: Client;
  secret: SecretRef;
  /** One of the chart's Jobs, which always run in the namespace that they work in. */
  isJob: boolean;
}

export function failureSiteOf({ client, settings }: Release): FailureSite {
  return { client, secret: servingRef(settings), isJob: !settings.role.isByHand };
}

export function reasonOf(error: unknown): Reason {
  if (error instanceof InputError) return 'WrongInput';
  if (error instanceof DeniedError) return 'Denied';
  return hasStatus(error, 403) ? 'Forbidden' : 'Failed';
}

/** Kustomize moves a Job and its rights, but not the namespace in its arguments. */
function explain(error: unknown, { secret, isJob }: FailureSite): { cause: unknown; namespace: string } {
  if (!isJob || !(error instanceof OtherNamespaceError)) return { cause: error, namespace: secret.namespace };
  const cause = new InputError(
    `This runs in namespace ${error.home}, but was rendered for ${secret.namespace}, where it has no rights. Its manifests ` +
      `were moved after rendering, as by Kustomize. Render them with --namespace ${error.home}, or set namespaceOverride.`,
  );
  return { cause, namespace: error.home };
}

/** Records the Event if the API server takes it soon. Returns the error to report, which may be a clearer one. */
export async function recordFailure(error: unknown, site: FailureSite, now: number, log: Log): Promise<unknown> {
  // Credentials that were refused would be refused again, and a signal is no fault of the release.
  if (hasStatus(error, 401) || error instanceof StoppedError || error instanceof OverreachError) return error;
  const { client, secret } = site;
  const { cause, namespace } = explain(error, site);
  const note = { type: 'Warning', reason: reasonOf(cause), message: messageOf(cause) } as const;
  client.options.deadline.allowReport();
  const recorded = createEvent(client, { ...secret, namespace }, note, now).catch((failure: unknown) => {
    log.debug(`No Event was recorded: ${messageOf(failure)}`);
  });
  await Promise.race([recorded, sleep(PATIENCE, undefined, { ref: false })]);
  return cause;
}
