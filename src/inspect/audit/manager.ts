// Which tool keeps an entry's caBundle, by the target's annotations and by the field manager that owns it.
import { ownersOf } from '../../cluster/managed-fields.ts';
import { injectorOf } from '../../cluster/targets/injectors.ts';
import { FIELD_MANAGER, type Metadata } from '../../kube/objects.ts';

export type Manager = 'webhook-certs' | 'cert-manager' | 'certgen' | 'helm' | 'openshift' | 'unknown';

export interface Management {
  manager: Manager;
  /** The annotation that asks for the caBundle to be injected, and its value. */
  injection?: { annotation: string; source: string };
  /** The Helm release that rendered the target. */
  helmRelease?: { name: string; namespace: string };
}

/** Of several owners the first counts: Helm also owns a value that it rendered and another tool then kept. */
const FIELD_MANAGERS: [RegExp, Manager][] = [
  [/cainjector$/, 'cert-manager'],
  [/^service-ca(-operator)?$/, 'openshift'],
  [/^kube-webhook-certgen$/, 'certgen'],
  [/^helm(-controller|\.exe|\d)?$/, 'helm'],
];

function managerOf(owners: string[], injector: string | undefined): Manager {
  if (owners.some((owner) => owner.startsWith(FIELD_MANAGER))) return 'webhook-certs';
  if (injector) return injector.startsWith('cert-manager.io/') ? 'cert-manager' : 'openshift';
  return FIELD_MANAGERS.find(([pattern]) => owners.some((owner) => pattern.test(owner)))?.[1] ?? 'unknown';
}

export function managementOf(entry: string, metadata: Metadata): Management {
  const { annotations = {} } = metadata;
  const owners = ownersOf(metadata, 'caBundle', entry);
  const annotation = injectorOf(annotations);
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } = annotations;
  return {
    manager: managerOf(owners, annotation),
    injection: annotation ? { annotation, source: annotations[annotation] ?? '' } : undefined,
    helmRelease: name && namespace ? { name, namespace } : undefined,
  };
}
