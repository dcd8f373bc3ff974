// Which tool keeps an entry's caBundle, by the target's annotations, the field manager that owns it, and its CAs.
import { ownersOf } from '../../cluster/managed-fields.ts';
import { injectorOf } from '../../cluster/targets/injectors.ts';
import { isOurManager, type Metadata } from '../../kube/objects.ts';
import { isUnderOurCa } from '../../pki/issue.ts';
import type { Entry } from '../../plan/model/entry.ts';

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

function managerOf({ cas }: Entry, owners: string[], injector: string | undefined): Manager {
  if (owners.some(isOurManager)) return 'webhook-certs';
  if (injector) return injector.startsWith('cert-manager.io/') ? 'cert-manager' : 'openshift';
  const known = FIELD_MANAGERS.find(([pattern]) => owners.some((owner) => pattern.test(owner)))?.[1];
  // What the fill policy writes has no owner.
  return known ?? (cas.some((ca) => isUnderOurCa([ca])) ? 'webhook-certs' : 'unknown');
}

export function managementOf(entry: Entry, metadata: Metadata): Management {
  const { annotations = {} } = metadata;
  const owners = ownersOf(metadata, 'caBundle', entry.name);
  const annotation = injectorOf(annotations);
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } = annotations;
  return {
    manager: managerOf(entry, owners, annotation),
    injection: annotation ? { annotation, source: annotations[annotation] ?? '' } : undefined,
    helmRelease: name && namespace ? { name, namespace } : undefined,
  };
}
