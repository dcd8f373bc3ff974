// Which tool keeps an entry's caBundle, as far as its target tells. `keepers.ts` adds what our own runners do. No I/O.
import { ownersOf } from '../../cluster/managed-fields.ts';
import { injectorOf } from '../../cluster/targets/injectors.ts';
import { isOurManager, mark, type Metadata } from '../../kube/objects.ts';
import { isUnderOurCa } from '../../pki/issue.ts';
import type { Entry } from '../../plan/model/entry.ts';
import { isDeployer, knownController, soundsLikeController, type Controller } from './controllers.ts';

export type Manager = 'webhook-certs' | 'cert-manager' | 'certgen' | 'helm' | 'openshift' | 'controller' | 'unknown';

export interface Management {
  manager: Manager;
  /** Set for the manager `controller`. */
  controller?: Controller;
  fieldManager?: string;
  /** The annotation that asks for the caBundle to be injected, and its value. */
  injection?: { annotation: string; source: string };
  /** The Helm release that rendered the target. */
  helmRelease?: { name: string; namespace: string };
  /** `namespace/secret` of the release whose Job registered the target. */
  registeredFor?: string;
}

/** Of several owners the first counts: Helm also owns a value that it rendered and another tool then kept. */
const FIELD_MANAGERS: [RegExp, Manager][] = [
  [/cainjector$/, 'cert-manager'],
  [/^service-ca(-operator)?$/, 'openshift'],
  [/^kube-webhook-certgen$/, 'certgen'],
];
const HELM = /^helm(-controller|\.exe|\d)?$/;

export const renewsItself = (manager: Manager): boolean =>
  ['cert-manager', 'openshift', 'controller'].includes(manager);

export const trustsOurCa = ({ cas }: Entry): boolean => cas.some((ca) => isUnderOurCa([ca]));

/** A program that writes only the caBundle into someone else's entry does so in order to keep it. */
function controllerOf(entry: Entry, metadata: Metadata, owners: string[]): Management | undefined {
  // A claim that an earlier version of ours has left tells nothing.
  const programs = owners.filter((owner) => !isDeployer(owner) && !isOurManager(owner));
  const authors = ownersOf(metadata, entry.service ? 'service' : 'url', entry.name);
  const known = knownController(programs, metadata.labels ?? {});
  const fieldManager = programs.find(
    (name) => known !== undefined || soundsLikeController(name) || !authors.includes(name),
  );
  if (fieldManager) return { manager: 'controller', fieldManager, controller: known ?? { name: fieldManager } };
  const isOthers = owners.some((owner) => HELM.test(owner)) && entry.cas.length > 0;
  return known && !isOthers && !trustsOurCa(entry) ? { manager: 'controller', controller: known } : undefined;
}

function managerOf(entry: Entry, metadata: Metadata, injector: string | undefined): Management {
  if (injector) return { manager: injector.startsWith('cert-manager.io/') ? 'cert-manager' : 'openshift' };
  const owners = ownersOf(metadata, 'caBundle', entry.name);
  const known = FIELD_MANAGERS.find(([pattern]) => owners.some((owner) => pattern.test(owner)))?.[1];
  if (known) return { manager: known };
  const controller = controllerOf(entry, metadata, owners);
  if (controller) return controller;
  if (owners.some((owner) => HELM.test(owner))) return { manager: 'helm' };
  return { manager: trustsOurCa(entry) ? 'webhook-certs' : 'unknown' };
}

export function managementOf(entry: Entry, metadata: Metadata): Management {
  const { annotations = {} } = metadata;
  const annotation = injectorOf(annotations);
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } = annotations;
  return {
    ...managerOf(entry, metadata, annotation),
    injection: annotation ? { annotation, source: annotations[annotation] ?? '' } : undefined,
    helmRelease: name && namespace ? { name, namespace } : undefined,
    registeredFor: annotations[mark('registered-for')],
  };
}
