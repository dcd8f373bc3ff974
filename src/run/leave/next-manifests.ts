// The manifests that a release is leaving for, and whether they can take its webhook over. No I/O.
import { YAMLException } from 'js-yaml';
import { optionalCertificates } from '../../cluster/secrets/key-pair.ts';
import { fromManifest } from '../../cluster/secrets/rendered-secret.ts';
import { secretName, type Secret } from '../../cluster/secrets/secret.ts';
import { layoutOf, readServedChain } from '../../cluster/secrets/serving-secret.ts';
import { entriesOf } from '../../cluster/targets/decode.ts';
import { KINDS, TARGET_KINDS } from '../../cluster/targets/kinds.ts';
import { isRecord, type KubeObject } from '../../kube/objects.ts';
import { InputError } from '../../lib/errors.ts';
import { splitDocuments, type Document } from '../../lib/yaml/stream.ts';
import { parseTree } from '../../lib/yaml/tree.ts';
import { toValue, type Value } from '../../lib/yaml/value.ts';
import type { Certificate, Chain } from '../../pki/certificate.ts';
import { isSelfSigned, isUnder } from '../../pki/chain.ts';
import { whyRefused } from '../../pki/verify.ts';
import type { Entry } from '../../plan/model/entry.ts';
import type { Situation } from '../../plan/situation.ts';
import { isOfOurChart } from './our-objects.ts';

export interface NextManifests {
  /** Each with its namespace, and with `stringData` moved into `data`. */
  secrets: Secret[];
  entries: Entry[];
}

/** The certificate that the next manifests give the webhook. */
export interface NextCertificate {
  secret: Secret;
  chain: Chain;
  /** Those that verify it. */
  cas: Certificate[];
}

type Rendered = KubeObject & { kind: string };

function objectsIn(document: unknown): Rendered[] {
  if (!isRecord(document) || typeof document.kind !== 'string') return [];
  if (Array.isArray(document.items)) return document.items.flatMap(objectsIn);
  return isRecord(document.metadata) ? [document as unknown as Rendered] : [];
}

function readDocument({ body, line }: Document): Value {
  try {
    return toValue(parseTree(body.toString()));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Without the library's excerpt, which could show a key.
    throw new InputError(`Line ${line + (error.mark?.line ?? 0)} of the input is not valid YAML: ${error.reason}.`);
  }
}

const parse = (text: string): Rendered[] => splitDocuments(Buffer.from(text)).map(readDocument).flatMap(objectsIn);

export const secretsIn = (manifest: string, namespace: string): Secret[] =>
  parse(manifest).flatMap((object) => (object.kind === 'Secret' ? [fromManifest(object, namespace)] : []));

export function readNextManifests(text: string, namespace: string): NextManifests {
  const objects = parse(text);
  if (objects.length === 0)
    throw new InputError('The input has no manifests. Pipe in those of "helm get manifest" or "helm template".');
  const ours = objects.find(isOfOurChart);
  if (ours) {
    throw new InputError(
      `These manifests still have webhook-certs, such as ${ours.kind} ${ours.metadata.name}. Give those of a revision or chart without it.`,
    );
  }
  const ofKind = (kind: string): Rendered[] => objects.filter((each) => each.kind === kind);
  return {
    secrets: secretsIn(text, namespace),
    entries: TARGET_KINDS.flatMap((kind) => ofKind(KINDS[kind].kind).flatMap((each) => entriesOf(kind, each, ''))),
  };
}

function readChain(secret: Secret): Chain {
  try {
    return readServedChain(secret);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`In the input: ${error.message}`) : error;
  }
}

/** Throws unless both the live entries and the next ones would accept that certificate. */
export function nextCertificate(next: NextManifests, { settings, owned, now }: Situation): NextCertificate {
  const { namespace, secret: name } = settings;
  const secret = next.secrets.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
  if (!secret) {
    throw new InputError(
      `These manifests do not render Secret ${namespace}/${name}, so there is nothing to hand it over to. ` +
        `Give those of a revision or chart that does, rendered with -n ${namespace}.`,
    );
  }
  const chain = readChain(secret);
  const live = owned.flatMap(({ entries }) => entries);
  const rendered = next.entries.filter((entry) => entry.caBundle && live.some(({ host }) => host === entry.host));
  const offered = [
    ...[...rendered, ...live].flatMap(({ cas }) => cas),
    ...optionalCertificates(secret, layoutOf(secret).ca),
    ...chain.filter(isSelfSigned),
  ];
  const cas = offered.filter((ca) => isUnder(chain, ca));
  for (const entry of [...rendered, ...live.map((each) => ({ ...each, cas }))]) {
    const why = whyRefused(chain, entry.cas, entry.host, now);
    if (!why) continue;
    throw new InputError(
      `The API server would refuse the certificate of ${secretName(secret)} in these manifests, at ${entry.name}: ` +
        `${why}. Give manifests with a certificate that it accepts.`,
    );
  }
  return { secret, chain, cas };
}
