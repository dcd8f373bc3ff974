// What Helm has to do with a serving Secret. Its annotations do not tell, since we set them too. No I/O.
import { mark, type Metadata } from '../../kube/objects.ts';
import type { ServingSecret } from '../../plan/model/observed.ts';
import { helmReleaseOf } from '../helm-marks.ts';
import { helmWriteTime } from '../managed-fields.ts';

/**
 * `manifest:DIGEST` or `hook:DIGEST`. It takes over from Helm's claim on the certificate, which a run drops so that the
 * next claim shows a new write. The digest ties it to that certificate. webhook/former-secret.yaml reads it too.
 */
export const FROM_HELM_ANNOTATION = mark('from-helm');

export interface StoredCertificate {
  key: string;
  /** The SHA-256 of its base64. */
  digest: string;
}

export function fromHelm(
  metadata: Metadata,
  { key, digest }: StoredCertificate,
  isMarked: boolean,
): Pick<ServingSecret, 'helmWroteAt' | 'isRenderedByHelm' | 'isInHelmsHistory'> & { provenance?: string } {
  const helmWroteAt = helmWriteTime(metadata, key, isMarked);
  const marked = metadata.annotations?.[FROM_HELM_ANNOTATION];
  // Helm does not annotate a hook.
  const written = `${helmReleaseOf(metadata) ? 'manifest' : 'hook'}:${digest}`;
  const provenance = helmWroteAt === undefined ? (marked?.endsWith(`:${digest}`) ? marked : undefined) : written;
  return {
    helmWroteAt,
    provenance,
    isRenderedByHelm: provenance?.startsWith('manifest:') === true,
    isInHelmsHistory: provenance !== undefined,
  };
}
