// The Secret of an additional certificate may have had a runner of its own until now. Helm deletes that runner, but
// "kubectl apply" does not, and two would fight over the Secret and drop each other's CA.
import { mark, type Metadata } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import type { Settings } from '../../settings/settings.ts';
import { helmReleaseOf } from '../helm-marks.ts';
import { FENCED_VERSION, FORMAT_VERSION, VERSION_ANNOTATION } from './secret.ts';

/** A digest of the certificate and the CAs, as the run of an additional certificate left them. */
const ADDITIONAL_ANNOTATION = mark('additional');

export const isFenced = ({ annotations }: Metadata): boolean => annotations?.[VERSION_ANNOTATION] === FENCED_VERSION;

export const wasAdditional = ({ annotations = {} }: Metadata): boolean => ADDITIONAL_ANNOTATION in annotations;

export function mayHaveOtherKeeper({ annotations = {} }: Metadata, digest: string): boolean {
  return VERSION_ANNOTATION in annotations && annotations[ADDITIONAL_ANNOTATION] !== digest;
}

/** Throws for a run that would keep a fenced Secret as its first. */
export function checkNotFenced(metadata: Metadata, { addedBy, namespace, secret }: Settings): void {
  if (addedBy || !isFenced(metadata)) return;
  throw new InputError(
    `Secret ${namespace}/${secret} has become an additional certificate of another release. Delete the runner that it had before. ` +
      `Or, to take it back: kubectl -n ${namespace} annotate secret ${secret} --overwrite ${VERSION_ANNOTATION}=${FORMAT_VERSION}`,
  );
}

/** `before` is the Secret that this write replaces. Every version refuses to keep a fenced one by itself. */
export function additionalMarks(
  digest: string,
  before: { metadata: Metadata; digest: string } | undefined,
  { addedBy }: Settings,
): Record<string, string | undefined> {
  if (!addedBy) return { [ADDITIONAL_ANNOTATION]: undefined };
  const hasSurvivor = before && mayHaveOtherKeeper(before.metadata, before.digest) && !helmReleaseOf(before.metadata);
  const fence = hasSurvivor || (before && isFenced(before.metadata));
  return { [ADDITIONAL_ANNOTATION]: digest, [VERSION_ANNOTATION]: fence ? FENCED_VERSION : FORMAT_VERSION };
}
