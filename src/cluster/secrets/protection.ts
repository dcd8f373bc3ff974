// The marks that keep a Secret's earlier owners from deleting or rewriting it.
import { helmReleaseOf, RESOURCE_POLICY } from '../helm-marks.ts';
import { hasOurFormat, type Secret, type SecretContent } from './secret.ts';

/** Helm and Argo CD delete a Secret that leaves their manifest, unless the live object says otherwise. */
function protections({ metadata }: Pick<Secret, 'metadata'>): Record<string, string> {
  const { annotations = {}, labels = {} } = metadata;
  const options = annotations['argocd.argoproj.io/sync-options']?.split(',') ?? [];
  const isArgos = 'argocd.argoproj.io/tracking-id' in annotations || 'app.kubernetes.io/instance' in labels;
  return {
    ...(helmReleaseOf(metadata) && { [RESOURCE_POLICY]: 'keep' }),
    ...(isArgos && {
      'argocd.argoproj.io/sync-options': [...options.filter((each) => !each.startsWith('Prune=')), 'Prune=false'].join(
        ',',
      ),
    }),
  };
}

export function isProtected(secret: Secret): boolean {
  const { annotations = {}, ownerReferences = [] } = secret.metadata;
  const isKept = Object.entries(protections(secret)).every(([key, value]) => annotations[key] === value);
  return hasOurFormat(secret) && isKept && ownerReferences.length === 0 && certManagerKeys(secret).length === 0;
}

function certManagerKeys({ metadata }: Secret): string[] {
  return Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith('cert-manager.io/'));
}

/** What to set and remove on a Secret that is also given the user's annotations. */
export function protectingAnnotations(secret: Secret, users: Record<string, string>): SecretContent['annotations'] {
  const metadata = { ...secret.metadata, annotations: { ...secret.metadata.annotations, ...users } };
  const released = Object.fromEntries(certManagerKeys(secret).map((key) => [key, undefined]));
  return { ...protections({ metadata }), ...released };
}
