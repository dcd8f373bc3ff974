// A self-signed certificate is its own CA, so some charts hand its tls.crt to the other side to trust. Ours is signed
// by a CA, and a TLS library does not take such a certificate for one.
import { dig } from '../../lib/yaml/value.ts';
import { isSelfSigned, type Leaf } from '../cert-manager/issuers.ts';
import { isOnlyForClients } from '../cert-manager/spec.ts';
import type { Input } from '../input.ts';
import { describe, valuesIn } from '../manifests.ts';
import type { Report } from '../report.ts';
import { podsIn } from '../workloads.ts';
import { containersOf, type Container } from './secret-files.ts';

const WORD_FOR_TRUST = /^(cas?|ca(certs?|file|path|bundle)|(client|root|peer)cas?|roots|trust(ed|store)?|anchors?)$/;

/** Such as --client-ca-file, rootCAs or ca.crt. */
function speaksOfTrust(name: string): boolean {
  const words = name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/);
  return name === 'SSL_CERT_FILE' || words.some((word) => WORD_FOR_TRUST.test(word.toLowerCase()));
}

/** What shows that the container trusts tls.crt, if anything does. */
function signOfTrust({ uses, settings }: Container, { spec }: Leaf): string | undefined {
  const usesOf = (key: string): typeof uses => uses.filter((use) => use.key === key);
  const certificates = usesOf('tls.crt');
  const name = certificates.flatMap((use) => [use.name, ...use.settings]).find(speaksOfTrust);
  if (name) return `as ${name}`;
  // Who presents a certificate needs its key too. A container that is told of no key may find it by itself.
  const [told] = certificates.flatMap((use) => use.settings);
  const lacksKey = usesOf('tls.key').every((use) => use.settings.length === 0);
  if (told !== undefined && lacksKey && (isOnlyForClients(spec) || settings.includes('tls.key')))
    return `as ${told}, without its key`;
  return certificates.length > 0 && certificates.length === uses.length ? 'alone, without its key' : undefined;
}

export function checkPinned(leaf: Leaf, input: Input, report: Report): void {
  if (!isSelfSigned(leaf)) return;
  const { secretName } = leaf.spec;
  const why = `${describe(leaf.manifest)} is self-signed, but ours has a CA`;
  for (const pods of podsIn(input, leaf.namespace))
    for (const container of containersOf(pods, secretName, ['tls.crt', 'tls.key', 'ca.crt'], input)) {
      const sign = signOfTrust(container, leaf);
      if (!sign) continue;
      report.refuse(
        'PinnedCertificate',
        `${describe(pods.manifest)}: ${container.place} takes tls.crt of Secret ${secretName} ${sign}, so it trusts ` +
          `that very certificate. ${why}, and the handshake would fail. In the chart's values, have it trust ca.crt, ` +
          'or switch this Certificate off and create that Secret yourself.',
      );
    }
  // Go's client does take a server's own certificate, and most programs that read a custom resource are in Go.
  for (const manifest of input.manifests.filter(({ document }) => document.body.includes('tls.crt')))
    for (const [field, value] of valuesIn(manifest.content))
      if (dig(value, 'key') === 'tls.crt' && dig(value, 'name') === secretName && speaksOfTrust(field))
        report.warn('PinnedCertificate', `${describe(manifest)}: ${field} trusts tls.crt. ${why}: use ca.crt.`);
}
