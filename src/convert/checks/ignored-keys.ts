// `--ignore` lets a keystore or another format go. A pod that reads one would then not start.
import type { Leaf } from '../cert-manager/issuers.ts';
import type { Input } from '../input.ts';
import { describe, WAY_OUT } from '../manifests.ts';
import type { Report } from '../report.ts';
import { podsIn, secretVolumesOf, type PodGroup } from '../workloads.ts';
import { containersOf } from './secret-files.ts';

/** The keys that cert-manager adds to the Secret for each of these fields. */
const KEYS_OF_FIELD = {
  'spec.keystores.pkcs12': ['keystore.p12', 'truststore.p12'],
  'spec.keystores.jks': ['keystore.jks', 'truststore.jks'],
  'spec.additionalOutputFormats': ['key.der', 'tls-combined.pem'],
};

function neededKeys(pods: PodGroup, secret: string, keys: string[], input: Input): string[] {
  const listed = secretVolumesOf(pods)
    .filter((volume) => volume.secret === secret && !volume.isOptional)
    .flatMap(({ items }) => items);
  const read = containersOf(pods, secret, keys, input)
    .flatMap(({ uses }) => uses)
    .filter(({ isRequired, settings }) => isRequired || settings.length > 0);
  return keys.filter((key) => [...listed, ...read].some((use) => use.key === key));
}

export function checkIgnoredKeys(leaf: Leaf, ignored: string[], input: Input, report: Report): void {
  const { secretName } = leaf.spec;
  for (const [field, keys] of Object.entries(KEYS_OF_FIELD)) {
    if (!ignored.some((each) => field.startsWith(each) || each.startsWith(field))) continue;
    for (const pods of podsIn(input, leaf.namespace))
      for (const key of neededKeys(pods, secretName, keys, input))
        report.refuse(
          'MissingKey',
          `${describe(pods.manifest)} needs ${key} of Secret ${secretName}, which only ${field} of ` +
            `${describe(leaf.manifest)} would make. ${WAY_OUT}`,
        );
  }
}
