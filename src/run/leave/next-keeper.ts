// What fills a Secret in the next manifests. No I/O.
import { Parser } from 'yargs/helpers';
import type { Secret, SecretRef } from '../../cluster/secrets/secret.ts';
import type { PodSpec } from '../../settings/release/runners.ts';
import type { SecretKeys } from '../../settings/settings.ts';
import { decoding, type NextManifests, type Rendered } from './next-manifests.ts';

export type NextKeeper =
  { is: 'helm'; rendered: Secret } | { is: 'cert-manager' } | { is: 'certgen'; keys: SecretKeys };

const CERTGEN_DEFAULTS = { 'cert-name': 'cert', 'key-name': 'key', 'ca-name': 'ca' };

/** The keys that a Job of kube-webhook-certgen would give this Secret. */
function certgenKeys({ spec }: Rendered, secret: string): SecretKeys[] {
  const { containers = [] } = (spec?.template as { spec?: PodSpec } | undefined)?.spec ?? {};
  return containers.flatMap(({ args = [] }) => {
    const flags = Parser(args.map(String), {
      string: ['secret-name', ...Object.keys(CERTGEN_DEFAULTS)],
      default: CERTGEN_DEFAULTS,
    });
    if (!flags._.includes('create') || flags['secret-name'] !== secret) return [];
    return [
      {
        certificate: [String(flags['cert-name'])],
        privateKey: [String(flags['key-name'])],
        ca: [String(flags['ca-name'])],
      },
    ];
  });
}

export function nextKeeperOf(
  { objects, secrets }: NextManifests,
  { namespace, name }: SecretRef,
): NextKeeper | undefined {
  const rendered = secrets.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
  if (rendered) return { is: 'helm', rendered };
  const beside = objects.filter(({ metadata }) => (metadata.namespace ?? namespace) === namespace);
  if (beside.some(({ kind, spec }) => kind === 'Certificate' && spec?.secretName === name))
    return { is: 'cert-manager' };
  const [keys] = beside
    .filter(({ kind }) => kind === 'Job')
    .flatMap((job) => decoding(job, () => certgenKeys(job, name)));
  return keys && { is: 'certgen', keys };
}
