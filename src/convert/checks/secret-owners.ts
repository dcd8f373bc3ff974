// A name in the user's values applies to every release, and two that keep one Secret would undo each other's work.
import { InputError } from '../../lib/errors.ts';
import { unique } from '../../lib/lists.ts';
import { asList, asText, dig } from '../../lib/yaml/value.ts';
import { describe } from '../manifests.ts';
import type { ChartRelease } from '../replacement.ts';

function secretsOf({ values }: ChartRelease): string[] {
  const certificates = [values, ...asList(values.additionalCertificates)];
  const names = [dig(values, 'secret', 'caName'), ...certificates.map((each) => dig(each, 'secret', 'name'))];
  return unique(names.map(asText).filter(Boolean)).map((name) => `${asText(values.namespaceOverride)}/${name}`);
}

export function checkSecretOwners(releases: ChartRelease[]): void {
  const kept = releases.flatMap((release) => secretsOf(release).map((secret) => ({ secret, ...release.members[0] })));
  for (const [secret, [first, second]] of Map.groupBy(kept, (each) => each.secret)) {
    if (!first || !second) continue;
    throw new InputError(
      `The runners of ${describe(first.leaf.manifest)} and ${describe(second.leaf.manifest)} would both keep Secret ` +
        `${secret}. Give that name for only one, as in --set ${first.leaf.manifest.name}:KEY=VALUE.`,
    );
  }
}
