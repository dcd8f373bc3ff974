import type { Settings } from '../../settings/settings.ts';
import { secretName, type Secret } from './secret.ts';

/**
 * Deleting a serving Secret does not help: the kubelet keeps its copy of an immutable one for as long as any pod of the
 * node mounts that name, and so gives the old files even to new pods.
 */
export function whyImmutable(secret: Secret, { secret: first, additional, caSecret }: Settings): string {
  const { namespace = '', name } = secret.metadata;
  const start = `${secretName(secret)} is immutable, so it cannot be renewed.`;
  if (name === first || additional.some((each) => each.secret === name)) {
    return (
      `${start} Upgrade the release with a new secret.name, and with secret.caName ${caSecret}. If the name must stay, ` +
      'delete the Secret, run reconcile, and stop every pod that mounts it before any starts again.'
    );
  }
  const kubectl = `kubectl -n ${namespace}`;
  return (
    `${start} Create it anew: ${kubectl} get secret ${name} -o yaml | ` +
    `kubectl patch --local -f - --type merge -p '{"immutable": false}' -o yaml | ${kubectl} replace --force -f -`
  );
}
