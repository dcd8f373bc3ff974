// The files of --add: the Certificates and Issuers that a chart leaves its user to write.
import { InputError } from '../lib/errors.ts';
import { splitDocuments } from '../lib/yaml/stream.ts';
import { isCertManagers } from './input.ts';
import { describe, readManifests, type Manifest } from './manifests.ts';
import type { Report } from './report.ts';

export interface GivenFile {
  path: string;
  content: Buffer;
}

const KINDS = ['Certificate', 'Issuer', 'ClusterIssuer'];

/** Takes a file in UTF-8. */
export function readAdded({ path, content }: GivenFile, report: Report): Manifest[] {
  const flag = `--add ${path}`;
  const manifests = readManifests(splitDocuments(content), report, flag);
  if (manifests.length === 0) throw new InputError(`${flag} is empty. Write a Certificate and its Issuer into it.`);
  const other = manifests.find((each) => !isCertManagers(each) || !KINDS.includes(each.kind));
  if (other)
    throw new InputError(
      `Line ${other.document.line} of ${flag} starts ${other.kind ? describe(other) : 'an object with no kind'}, ` +
        'which is no Certificate or Issuer of cert-manager.io. Correct it, or take it out and apply it yourself.',
    );
  return manifests.map((manifest) => ({ ...manifest, addedBy: flag }));
}
